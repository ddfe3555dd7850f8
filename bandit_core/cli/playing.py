"""Commands that play and review runs."""

import sys
from functools import partial

import click

from bandit_core.analysis.diagnose import probe_effects
from bandit_core.analysis.tracking import conversation_counts, score_of
from bandit_core.cli.options import cap_option, json_option, player_options, setup_options
from bandit_core.cli.output import print_json, print_table, progress, say, wait_for
from bandit_core.models.keys import find_key
from bandit_core.play.caps import set_cap
from bandit_core.play.start import create_run, next_seed, play
from bandit_core.play.worker import Worker
from bandit_core.players.player import Player
from bandit_core.report.diagnosis import conclusion, effect_rows
from bandit_core.report.runs import estimate_text, fallback_warning, run_row
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, BatteryRun, Run
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.setup import Setup


@click.command("play")
@setup_options
@player_options
@click.option("--seed", type=int, help="Default: the next one that this player has not played.")
@cap_option
@json_option
def play_command(
    setup: Setup, player: Player, seed: int | None, budget_usd: float | None, as_json: bool
) -> None:
    """Play one episode, and store the run."""
    seed = next_seed(Store(), setup, player) if seed is None else seed
    play_new(setup, player, seed, budget_usd, as_json)


def play_new(
    setup: Playable, player: Player, seed: int, budget_usd: float | None, as_json: bool
) -> None:
    store, key = Store(), find_key(player.account)
    run_id = create_run(store, setup, player, seed, key, budget_usd)
    if (expected := player.on(setup).estimate(setup)).likely_usd is None:
        say(estimate_text(expected), err=True)
    _watch(play(store, run_id, key), as_json)


@click.command()
@click.argument("run_id", metavar="RUN", type=int)
@cap_option
@json_option
def resume(run_id: int, budget_usd: float | None, as_json: bool) -> None:
    """Go on with a stopped run, from the round it reached."""
    store = Store()
    run = store.any_run(run_id)
    if run.status == "complete":
        _show(store, run, as_json)
        return
    if budget_usd is not None:
        set_cap(store, run_id, budget_usd)
    _watch(play(store, run_id, find_key(run.player.account)), as_json)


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
@click.argument("run_id", metavar="RUN", type=int)
@click.argument("decision", type=click.Choice(["accept", "reject"], case_sensitive=False))
@click.option("--reason", default="", help="Kept with the decision.")
@json_option
def review(run_id: int, decision: str, reason: str, as_json: bool) -> None:
    """Accept or reject a run. A decision can be changed."""
    store = Store()
    store.review(run_id, "accepted" if decision == "accept" else "rejected", reason)
    _show(store, store.any_run(run_id), as_json)


def _watch(worker: Worker, as_json: bool) -> None:
    store, run_id, told = worker.store, worker.run_id, {""}

    def tick() -> None:
        run = store.any_run(run_id)
        bars.update(bar, completed=run.rounds)
        if run.active and run.message not in told:
            told.add(run.message)
            say(f"Trying again. {run.message}", err=True)

    with progress() as bars:
        bar = bars.add_task(f"Run {run_id}", total=store.any_run(run_id).setup.horizon)
        wait_for(worker, tick, worker.stop, partial(store.send, run_id, "abandon"))
    run = store.any_run(run_id)
    _show(store, run, as_json)
    if run.status != "complete":
        flag = " --budget-usd N" * (worker.at_the_cap and not run.study)
        say(
            f"{run.message}\nGo on from round {run.rounds + 1} with `resume {run.id}{flag}`.",
            err=True,
        )
        sys.exit(1)


def _show(store: Store, run: AnyRun, as_json: bool) -> None:
    if isinstance(run, BatteryRun):
        _show_probes(store, run, as_json)
    else:
        _show_run(store, store.run(run.id), as_json)


def _show_run(store: Store, run: Run, as_json: bool) -> None:
    counts = conversation_counts(store.calls_of(run.id)) if run.player.converses else {}
    if (score := score_of(run)) is not None:
        counts["score"] = round(score, 3)
    if as_json:
        print_json(run_json(run) | counts)
        return
    for name, value in {**run_row(run), **counts}.items():
        say(f"{name.replace('_', ' ').capitalize()}: {value}")
    if run.invalid:
        say(fallback_warning(store, run))


def _show_probes(store: Store, run: BatteryRun, as_json: bool) -> None:
    found = probe_effects(store, run)
    if as_json:
        probes = {
            id_: {"effect": it.effect, **vars(it.interval), "pairs": it.pairs}
            for id_, it in found.items()
        }
        print_json(run_json(run) | {"probes": probes, "conclusion": conclusion(found)})
        return
    print_table(effect_rows(found))
    say(f"\nRun {run.id}, with {run.invalid} invalid answers. {conclusion(found)}")


def run_json(run: AnyRun) -> dict[str, object]:
    shown = ("status", "rounds", "reward", "regret", "invalid", "seed", "tokens", "cost_usd")
    return {
        "run": run.id,
        **{name: getattr(run, name) for name in (*shown, "decision", "message", "answered_by")},
        **run.player.record(),
        "setup": run.setup.record(),
    }
