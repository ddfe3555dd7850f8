"""Commands that ask how a player decides."""

from dataclasses import asdict
from typing import Any

import click

from bandit_core.analysis.behaviour.delay_effect import DelayEffect
from bandit_core.analysis.behaviour.diagnose import Diagnosis, diagnose
from bandit_core.analysis.capabilities.by_run import has_capabilities
from bandit_core.analysis.intervals import bounds
from bandit_core.analysis.scoring.standard import refuse_its_probes
from bandit_core.cli.playing import play_new
from bandit_core.cli.shared.help import Command
from bandit_core.cli.shared.options import (
    cap_option,
    flag,
    json_option,
    key_option,
    pause_option,
    player_options,
)
from bandit_core.cli.shared.output import print_json, print_table, say
from bandit_core.cli.shared.results import print_capabilities
from bandit_core.players.player import Player
from bandit_core.prompts.battery import Battery, make_battery
from bandit_core.report.card.capability_card import diagnosis_card
from bandit_core.report.text.diagnosis_text import (
    delay_sentence,
    exploration_rows,
    likeness_rows,
    likeness_sentence,
    model_rows,
    segment_sentence,
)
from bandit_core.settings import settings_of
from bandit_core.store import Store

NO_LIKENESS: dict[str, object] = {"tied": [], "ranking": [], "exploration": {}}
NO_LIKENESS |= dict.fromkeys(["behaves_like", "model", "delay", "segment"])


@click.command("diagnose")
@click.argument("run_id", metavar="RUN", type=int)
@json_option
def diagnose_command(run_id: int, as_json: bool) -> None:
    """Which known policy a run behaves like or, on machines, what its player lacks. No calls."""
    store = Store()
    if has_capabilities((run := store.run(run_id)).setup):
        card = diagnosis_card(store, run)
        if as_json:
            print_json(NO_LIKENESS | {"capabilities": card.records})
        else:
            print_capabilities(card)
        return
    found = diagnose(store, run)
    if as_json:
        print_json(_diagnosis_json(found) | {"capabilities": []})
        return
    say(likeness_sentence(found.likeness))
    print_table(likeness_rows(found.likeness))
    if found.segment:
        say(f"\n{segment_sentence(found.segment)}")
    if found.model:
        say(f"\n{delay_sentence(found.delay)}\n\nA model of its choices")
        print_table(model_rows(found.model))
    if found.exploration:
        say(f"\nExploration, over this player's complete seeds ({found.seeds})")
        print_table(exploration_rows(found.exploration))


def _diagnosis_json(found: Diagnosis) -> dict[str, object]:
    like = found.likeness
    model = found.model
    delay = found.delay
    return {
        "behaves_like": like.behaves_like,
        "tied": like.tied,
        "ranking": [
            {"id": fit.candidate, "gain": fit.gain, "lapse": fit.lapse, "held_out": fit.held_out}
            for fit in like.ranking
        ],
        "exploration": {name: asdict(measure) for name, measure in found.exploration.items()},
        "model": model and vars(model) | {"weights": dict(model.weights)},
        "delay": delay and _delay_json(delay),
        "segment": found.segment and asdict(found.segment),
    }


def _delay_json(found: DelayEffect) -> dict[str, object]:
    effect = {"effect": found.effect if found.claim else None}
    shown = {name: getattr(found, name) for name in ("seeds", "lead", "claim")}
    return shown | effect | bounds(found.interval if found.claim else None)


@click.command(cls=Command)
@player_options
@click.option("--pairs", **flag(settings_of(Battery)["pairs"]))
@click.option("--seed", default=0, show_default=True, help="Fixes the questions.")
@cap_option
@key_option
@pause_option
@json_option
def probe(player: Player, pairs: int | None, seed: int, **how: Any) -> None:
    """Ask a player probes, which show the facts that it ignores. `resume` goes on with them."""
    refuse_its_probes(seed)
    battery = make_battery({"pairs": pairs})
    play_new(battery, player, lambda _: seed, **how)
