"""Commands that report results."""

import io
import sys
from dataclasses import asdict

import click

from bandit_core.analysis.baselines import BAR_SEEDS, Baseline, baselines, notes, role
from bandit_core.analysis.compare import Group, compare
from bandit_core.analysis.intervals import Paired
from bandit_core.analysis.measures import measures, total_cost
from bandit_core.analysis.names import EXPLORATORY, distinct_names, interval_text
from bandit_core.analysis.summary import caveats, measures_row, versus_rows
from bandit_core.cli.options import json_option, one_of, setup_options
from bandit_core.cli.output import print_json, print_table, say
from bandit_core.runner.audit import audit_rows, write_csv, write_json
from bandit_core.store import CallFilter, Store
from bandit_core.worlds.episode import Setup


@click.command("baselines")
@setup_options
@click.option("--seeds", default=BAR_SEEDS, show_default=True, help="Plays seeds 0 to N-1.")
@json_option
def baselines_command(setup: Setup, seeds: int, as_json: bool) -> None:
    """The bar to clear: every comparator's regret."""
    bar = baselines(setup, seeds)
    if as_json:
        print_json({"policies": {id_: _baseline_json(found) for id_, found in bar.items()}})
        return
    say(f"{setup.label}; seeds 0 to {seeds - 1}\n")
    print_table(
        [
            {
                "Comparator": id_,
                "Regret": f"{found.mean:.1f}",
                "95% t-interval": interval_text(found.interval),
                "Role": role(id_, setup, bar),
            }
            for id_, found in bar.items()
        ]
    )
    for note in notes(setup, bar):
        say(f"\n{note}")


@click.command("compare")
@setup_options
@json_option
def compare_command(setup: Setup, as_json: bool) -> None:
    """Paired regret of the accepted runs against each comparator."""
    groups = compare(Store().runs(setup))
    if as_json:
        counted = [_group_json(group) for group in groups if group.runs]
        others = [_group_json(group) for group in groups if not group.runs]
        print_json({"groups": counted, "groups_with_no_counted_run": others, "exploratory": True})
        return
    say(setup.label)
    names = distinct_names([group.player for group in groups])
    for group in groups:
        say(f"\n{names[group.player]}")
        if group.runs:
            _, *figures = measures_row("", group).items()
            say("; ".join(f"{name}: {value}" for name, value in figures) + "\n")
            print_table(versus_rows(group))
        say("\n".join(caveats(group)))
    if any(group.runs for group in groups):
        say(f"\nA difference below zero is less regret than the comparator's. {EXPLORATORY}")
    else:
        say("\nNo run of this set-up counts yet. Finish one with `play`, and `review` it.")


@click.command()
@click.option("--run", "run_id", type=int, help="Default: every run.")
@click.option("--format", "form", type=one_of(["json", "csv"]), default="json", show_default=True)
@json_option
def audit(run_id: int | None, form: str, as_json: bool) -> None:
    """Every call, failed ones too, a row each."""
    store = Store()
    rows = audit_rows(store, CallFilter(runs=None if run_id is None else [store.run(run_id).id]))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # Windows would choose otherwise
    (write_json if as_json or form == "json" else write_csv)(rows, sys.stdout)


def _baseline_json(found: Baseline) -> dict[str, object]:
    interval = asdict(found.interval) if found.interval else {"low": None, "high": None}
    return {"regret": {"mean": found.mean, **interval}, "per_seed": found.regret.tolist()}


def _group_json(group: Group) -> dict[str, object]:
    found = measures(group.runs) if group.runs else {}
    return {
        **group.player.model_dump(),
        "n": len(group.runs),
        "seeds": group.seeds,
        "answered_by": group.answered_by,
        "left_out": group.left_out,
        "measures": {name: measure and asdict(measure) for name, measure in found.items()},
        "cost_usd": total_cost(group.runs),
        "versus": {id_: _paired_json(paired) for id_, paired in group.versus.items()},
        "changed_by_rejected": group.changed_by_rejected,
    }


def _paired_json(paired: Paired) -> dict[str, object]:
    return {
        "differences": paired.differences,
        "mean": paired.mean,
        "interval": paired.bootstrap and asdict(paired.bootstrap),
        "t_interval": paired.t and asdict(paired.t),
        "verdict": paired.verdict,
        "seeds_to_settle": paired.seeds_to_settle,
    }
