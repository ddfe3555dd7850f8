"""Commands that ask how a player decides."""

from dataclasses import asdict
from typing import Any

import click

from bandit_core.analysis.diagnose import behaves_like, explorations
from bandit_core.cli.options import (
    cap_option,
    flag,
    json_option,
    key_option,
    pause_option,
    player_options,
)
from bandit_core.cli.output import print_json, print_table, say
from bandit_core.cli.playing import play_new
from bandit_core.players.player import Player
from bandit_core.prompts.battery import Battery, make_battery
from bandit_core.report.diagnosis import exploration_rows, likeness_rows, likeness_sentence
from bandit_core.report.runs import estimate_text
from bandit_core.settings import settings_of
from bandit_core.store import Store


@click.command()
@click.argument("run_id", metavar="RUN", type=int)
@json_option
def diagnose(run_id: int, as_json: bool) -> None:
    """Which known policy a run behaves like. It makes no call."""
    store = Store()
    run = store.run(run_id)
    found, (seeds, measured) = behaves_like(store, run), explorations(store, run)
    if as_json:
        ranking = [{"id": it.candidate, "gain": it.gain, "lapse": it.lapse} for it in found.ranking]
        print_json(
            {
                "behaves_like": found.behaves_like,
                "tied": found.tied,
                "ranking": ranking,
                "exploration": {name: asdict(it) for name, it in measured.items()},
            }
        )
        return
    say(likeness_sentence(found))
    if found.ranking:
        print_table(likeness_rows(found))
    if measured:
        say(f"\nExploration, over this player's complete seeds ({seeds})")
        print_table(exploration_rows(measured))


@click.command()
@player_options
@click.option("--pairs", **flag(settings_of(Battery)["pairs"]))
@click.option("--seed", default=0, show_default=True, help="Fixes the questions.")
@cap_option
@key_option
@pause_option
@json_option
def probe(player: Player, pairs: int | None, seed: int, **how: Any) -> None:
    """Ask a player pairs of questions that differ in one thing. `resume` goes on with them."""
    battery = make_battery({"pairs": pairs})
    say(estimate_text(player.on(battery).estimate(battery)), err=True)
    play_new(battery, player, seed, **how)
