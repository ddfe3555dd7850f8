"""The command that prints every comparator's regret."""

import click

from bandit_core.analysis.baselines import USUAL_SEEDS, Baseline, baselines, usual_seeds
from bandit_core.analysis.intervals import bounds, t_interval
from bandit_core.cli.shared.help import Command
from bandit_core.cli.shared.options import comparator_option, json_option, setup_options
from bandit_core.cli.shared.output import print_json, print_table, say
from bandit_core.report.text.baseline_text import baseline_rows, notes
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats


@click.command("baselines", cls=Command)
@setup_options
@click.option("--seeds", type=int, help=f"Plays seeds 0 to N-1. Default: {USUAL_SEEDS}.")
@comparator_option
@json_option
def baselines_command(setup: Setup, seeds: int | None, as_json: bool) -> None:
    """Every comparator's regret on a set-up: what a player has to beat."""
    regrets = baselines(setup, seeds := usual_seeds(setup) if seeds is None else seeds)
    if as_json:
        print_json({"policies": {id_: _baseline_json(found) for id_, found in regrets.items()}})
        return
    say(f"{setup.label}; seeds 0 to {seeds - 1}\n")
    print_table(baseline_rows(setup, regrets))
    for note in notes(setup, regrets):
        say(f"\n{note}")


def _baseline_json(found: Baseline) -> dict[str, object]:
    score = {} if found.scaled_reward is None else {"score": _mean_json(found.scaled_reward)}
    return {"regret": _mean_json(found.regret), "per_seed": found.regret.tolist(), **score}


def _mean_json(values: Floats) -> dict[str, float | None]:
    return {"mean": float(values.mean()), **bounds(t_interval(values))}
