"""Commands that ask how a player decides."""

from dataclasses import asdict

import click

from bandit_core.cli.options import cap_option, json_option, player_options
from bandit_core.cli.output import print_json, print_table, say
from bandit_core.cli.playing import play_new
from bandit_core.models.player import Player
from bandit_core.runner.diagnose import behaves_like, explorations
from bandit_core.runner.estimate import estimate
from bandit_core.store import Store
from bandit_core.worlds import make_setup
from bandit_core.worlds.probes import DEFAULT_PAIRS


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
    say(found.sentence)
    if found.ranking:
        print_table(found.rows())
    if measured:
        say(f"\nExploration, over this player's complete seeds ({seeds})")
        print_table([{"Player": name, **it.row()} for name, it in measured.items()])


@click.command()
@player_options
@click.option("--pairs", default=DEFAULT_PAIRS, show_default=True, help="For each of five probes.")
@click.option("--seed", default=0, show_default=True, help="Fixes the questions.")
@cap_option
@json_option
def probe(player: Player, pairs: int, seed: int, budget_usd: float | None, as_json: bool) -> None:
    """Ask a player pairs of questions that differ in one thing. `resume` goes on with them."""
    setup = make_setup({"world": "probes", "pairs": pairs})
    say(estimate(player, setup).text, err=True)
    play_new(setup, player, seed, budget_usd, as_json)
