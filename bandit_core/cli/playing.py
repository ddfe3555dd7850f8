"""Commands that play and review runs."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import click

from bandit_core.analysis.capabilities.tracking import conversation_counts
from bandit_core.analysis.measures import scaled_reward_of
from bandit_core.analysis.verdicts.probe_effects import probe_effects
from bandit_core.cli.shared.help import Command
from bandit_core.cli.shared.options import (
    cap_option,
    json_option,
    key_option,
    pause_option,
    player_options,
    setup_options,
)
from bandit_core.cli.shared.output import (
    Teller,
    open_store,
    print_json,
    print_table,
    progress,
    say,
    wait_for,
)
from bandit_core.errors import InputError
from bandit_core.models.keys import key_for
from bandit_core.play.caps import cap_change, cap_of
from bandit_core.play.check import check
from bandit_core.play.estimate import estimate
from bandit_core.play.start import create_run, play, seed_to_play
from bandit_core.play.worker import Worker
from bandit_core.players.outside_player import setup_record
from bandit_core.players.player import Player, disclosure
from bandit_core.report.text.diagnosis_text import conclusion, effect_rows
from bandit_core.report.text.run_text import cost_text, fallback_warning, run_row
from bandit_core.report.text.server_text import (
    adaptations,
    cap_change_text,
    checked_text,
    waiting_text,
)
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, BatteryRun, Run
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.setup import Setup


@click.command("play", cls=Command)
@setup_options
@player_options
@click.option("--seed", type=int, help="Default: the next one that this player has not played.")
@cap_option
@key_option
@pause_option
@json_option
def play_command(setup: Setup, player: Player, seed: int | None, **how: Any) -> None:
    """Play one episode, and store the run.

    \b
    A classical policy, which is free:
      llm-bandit play --provider comparator --model ucb1
    A hosted model, on a short game, for at most 50 cents:
      llm-bandit play --provider anthropic --model claude-haiku-4-5 \\
        --horizon 30 --budget-usd 0.5
    A model in Ollama that reads your own headlines:
      llm-bandit play --provider ollama --model llama3.2 \\
        --log counts.csv --readers-per-pull 1000 --names shown
    """
    play_new(setup, player, lambda store: seed_to_play(store, setup, player, seed, True), **how)


def play_new(
    setup: Playable,
    player: Player,
    choose_seed: Callable[[Store], int],
    budget_usd: float | None,
    api_key_env: str,
    pause_on_invalid: bool,
    as_json: bool,
) -> None:
    """Create a run, play it with a progress bar, and print its result. Exits 1 if it stops."""
    store = open_store()
    key = key_for(player.server, api_key_env)
    with store.starting():
        seed = choose_seed(store)
        run_id = create_run(store, setup, player, seed, key, budget_usd, key_variable=api_key_env)
        run = store.any_run(run_id)
        Teller().once(disclosure(player))
        if player.server:
            say(cost_text(estimate(store, run.player, setup), cap_of(store, run)), err=True)
        worker = play(store, run_id, key, pause_on_invalid=pause_on_invalid)
    _watch(worker, as_json)


@click.command()
@click.argument("run_id", metavar="RUN", type=int)
@cap_option
@key_option
@pause_option
@json_option
def resume(
    run_id: int, budget_usd: float | None, api_key_env: str, pause_on_invalid: bool, as_json: bool
) -> None:
    """Go on with a stopped run, from the round it reached."""
    store = open_store()
    run = store.any_run(run_id)
    if run.status == "complete":
        _show(store, run, as_json)
        return
    key = key_for(run.player.server, api_key_env or run.key_variable)
    old = cap_of(store, run)
    change = cap_change(old, budget_usd)
    worker = play(store, run_id, key, pause_on_invalid=pause_on_invalid, cap_change=change)
    if change:
        say(f"The cap was changed {cap_change_text(*change)}.", err=True)
    _watch(worker, as_json)


@click.command("check", cls=Command)
@setup_options
@player_options
@cap_option
@key_option
@json_option
def check_command(
    setup: Setup, player: Player, budget_usd: float | None, api_key_env: str, as_json: bool
) -> None:
    """Say whether a player will work on a set-up, from a call or a few. It stores no run."""
    Teller().once(disclosure(player))
    found = check(open_store(), setup, player, key_for(player.server, api_key_env), budget_usd)
    if as_json:
        shown = ("ok", "problems", "seconds_a_round", "usd_a_round", "spent_usd")
        figures = {name: getattr(found, name) for name in shown}
        print_json(
            figures | {"adaptations": adaptations([found.dialect]), "calls": len(found.calls)}
        )
    else:
        say(checked_text(found, setup.horizon))
    sys.exit(0 if found.ok else 1)


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the stored runs."""
    stored = (store := Store()).all_runs()
    for why in store.unreadable():
        say(why, err=True)
    if as_json:
        print_json([run_json(run) for run in stored])
    elif stored:
        print_table([run_row(run) for run in stored])
    else:
        say("There are no runs yet. Start one with `play`.")


@click.command()
@click.argument("run_ids", metavar="[RUN]...", type=int, nargs=-1)
@click.argument("decision", type=click.Choice(["accept", "reject"], case_sensitive=False))
@click.option("--reason", default="", help="Kept with the decision.")
@click.option(
    "--study",
    "studies",
    multiple=True,
    help="Also this study's complete runs that wait for review. It may be repeated.",
)
@json_option
def review(
    run_ids: tuple[int, ...], decision: str, reason: str, studies: tuple[str, ...], as_json: bool
) -> None:
    """Accept or reject runs, all or none. A decision can be changed."""
    if not (run_ids or studies):
        raise InputError("Give the runs' numbers before the decision, or --study and its id.")
    store = open_store()
    of_study = dict.fromkeys(
        run for study in studies for run in store.runs(study=store.studies.get(study).id)
    )
    waiting = (run.id for run in of_study if run.status == "complete" and not run.decision)
    chosen = list(map(store.run, dict.fromkeys([*run_ids, *waiting])))
    store.review_all(chosen, "accepted" if decision == "accept" else "rejected", reason)
    decided = [store.run(run.id) for run in chosen]
    if len(run_ids) == 1 and not studies:
        _show(store, decided[0], as_json)
    elif as_json:
        print_json(list(map(run_json, decided)))
    else:
        kept = sum(bool(run.decision) for run in of_study if run.id not in run_ids)
        rest = f" Runs that keep an earlier decision, until you name them: {kept}."
        say(f"Runs {decision}ed: {len(decided)}.{rest if kept else ''}")


def _watch(worker: Worker, as_json: bool) -> None:
    """Show a run's progress until it ends, and print its result. Exits 1 if it is not complete."""
    store = worker.store
    run_id = worker.run_id
    tell = Teller()

    def tick() -> None:
        run = store.any_run(run_id)
        bars.update(bar, completed=run.rounds)
        if run.active:
            tell.once("" if worker.pause_on_invalid else worker.warning)
            if run.status == "running" and run.message:
                tell.once(f"Trying again. {run.message}")
            tell.now_and_then(waiting_text(run))

    with progress() as bars:
        bar = bars.add_task(f"Run {run_id}", total=store.any_run(run_id).setup.horizon)
        wait_for(worker, tick, worker.stop, partial(store.send, run_id, "abandon"))
    run = store.any_run(run_id)
    if worker.warning not in run.message:
        tell.once(worker.warning)
    _show(store, run, as_json)
    if run.status != "complete" and run.never_answered and not worker.at_the_cap:
        say(f"{run.message}\nIt never got an answer. `resume {run.id}` tries again.", err=True)
        sys.exit(1)
    if run.status != "complete":
        flag = " --budget-usd N" if worker.at_the_cap and not run.study else ""
        say(
            f"{run.message}\nGo on from round {run.rounds + 1} with `resume {run.id}{flag}`.",
            err=True,
        )
        sys.exit(1)


def _show(store: Store, run: AnyRun, as_json: bool) -> None:
    """Print the result of a run, whether of a game or of probes."""
    if isinstance(run, BatteryRun):
        _show_probes(store, run, as_json)
    else:
        _show_run(store, store.run(run.id), as_json)


def _show_run(store: Store, run: Run, as_json: bool) -> None:
    counts = conversation_counts(store.calls_of(run.id)) if run.is_a_conversation else {}
    if (scaled := scaled_reward_of(run)) is not None:
        counts["score" if as_json else "scaled_reward"] = round(
            scaled, 3
        )  # programs read the first
    if as_json:
        print_json(run_json(run) | counts)
        return
    for name, value in {**run_row(run), **counts}.items():
        say(f"{name.replace('_', ' ').capitalize()}: {value}")
    if run.invalid:
        say(fallback_warning(store, run))
    if adapted := adaptations(run.dialects):
        say(f"Adapted to its server: {' '.join(adapted)}")


def _show_probes(store: Store, run: BatteryRun, as_json: bool) -> None:
    if not (found := probe_effects(store, run)):
        if as_json:
            print_json(run_json(run))
        else:
            say(f"Run {run.id} answered {run.rounds} puzzles. `leaderboard` has its test's score.")
        return
    if as_json:
        probes = {
            id_: {"effect": effect.effect, **vars(effect.interval), "pairs": effect.pairs}
            for id_, effect in found.items()
        }
        print_json(run_json(run) | {"probes": probes, "conclusion": conclusion(run.setup, found)})
        return
    print_table(effect_rows(run.setup, found))
    say(f"\nRun {run.id}, with {run.invalid} invalid answers. {conclusion(run.setup, found)}")


def run_json(run: AnyRun) -> dict[str, object]:
    """A run's totals, player and set-up, as `--json` prints them."""
    shown = (
        "status",
        "rounds",
        "reward",
        "regret",
        "invalid",
        "bad_arms",
        "seed",
        "tokens",
        "cost_usd",
    )
    return {
        "run": run.id,
        **{name: getattr(run, name) for name in (*shown, "decision", "message", "answered_by")},
        **run.player.record(),
        "setup": setup_record(run.player, run.setup),
        "adaptations": adaptations(run.dialects),
    }
