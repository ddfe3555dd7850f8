"""The command that compares accepted runs with the comparators."""

from dataclasses import asdict

import click

from bandit_core.analysis.estimators.estimator import PAIRED
from bandit_core.analysis.measures import measures, total_cost
from bandit_core.analysis.player_names import full_names
from bandit_core.analysis.verdicts.compare import EVERY_RUN, REJECTED, Group, compare, estimated
from bandit_core.analysis.verdicts.rules import ANALYSIS_HELP, estimators, usual_for
from bandit_core.cli.shared.help import Command
from bandit_core.cli.shared.options import comparator_option, json_option, setup_options
from bandit_core.cli.shared.output import print_json, print_table, say
from bandit_core.cli.shared.results import difference_json, print_archive
from bandit_core.errors import InputError
from bandit_core.report.text.archive_text import archive_result, control_sentence
from bandit_core.report.text.group_text import (
    EXPLORATORY,
    fallback_text,
    measures_row,
    most_pending_text,
    selection_text,
    versus_rows,
    warnings,
)
from bandit_core.report.text.server_text import adaptations
from bandit_core.store import Store
from bandit_core.worlds.setup import Setup


@click.command("compare", cls=Command)
@setup_options
@click.option(
    "--analysis",
    help=f"{ANALYSIS_HELP} Default: adjusted, or paired on a file of many tests.",
)
@click.option("--paired", is_flag=True, help="Short for --analysis paired.")
@comparator_option
@json_option
def compare_command(setup: Setup, analysis: str | None, paired: bool, as_json: bool) -> None:
    """The accepted runs against each comparator, with the luck taken out."""
    store = Store()
    if not (estimator := estimators().get(analysis or usual_for([setup]).id)):
        raise InputError(f"analysis: choose {' or '.join(estimators())}.")
    if why := estimator.why_unfit(setup):
        raise InputError(f"analysis: {why}")
    if paired:
        estimator = PAIRED
    groups = [estimated(store, group, estimator) for group in compare(store.runs(setup))]
    if as_json:
        counted = [_group_json(store, group) for group in groups if group.runs]
        others = [_group_json(store, group) for group in groups if not group.runs]
        print_json({"groups": counted, "groups_with_no_counted_run": others, "exploratory": True})
        return
    say(setup.label)
    names = full_names([group.player for group in groups])
    for group in groups:
        say(f"\n{names[group.player]}")
        if group.control:
            say(control_sentence("it", group))
        print_archive(store, group)
        if group.runs:
            _, *figures = measures_row("", group).items()
            say("; ".join(f"{name}: {value}" for name, value in figures) + "\n")
            print_table(versus_rows(group))
            say(f"{most_pending_text(group)}\n{fallback_text(store, group)}".strip())
        say("\n".join([selection_text(group), *warnings(group)]))
    if any(group.runs for group in groups):
        say(f"\nA difference below zero is less regret than the comparator's. {EXPLORATORY}")
    else:
        say(f"\n{_how_to_go_on(store, setup)}")


def _how_to_go_on(store: Store, setup: Setup) -> str:
    """Advice on what to do next, for a set-up of which no run counts yet."""
    runs = store.runs(setup)
    if not (waiting := [run for run in runs if run.can_be_accepted and not run.decision]):
        others = dict.fromkeys(run.setup.label for run in reversed(store.runs()) if not runs)
        lines = ["No run of this set-up counts yet. Finish one with `play`, and `review` it."]
        return "\n".join(lines + [f"There are runs of: {label}" for label in list(others)[:5]])
    numbers = ", ".join(str(run.id) for run in waiting[:10])
    if len(waiting) > 10:
        numbers += ", ..."
    text = (
        f"Only accepted runs count here, and these wait for review: {numbers}. Accept each, as in "
        f"`review {waiting[0].id} accept`, or all at once on the Review page."
    )
    if study := next((run.study for run in reversed(waiting) if run.study), None):
        text += (
            f"\nA study's own verdicts need no review: run its plan again to print them, or use "
            f"`report --study {study} --out DIR`. `review --study {study} accept` accepts its runs."
        )
    return text


def _group_json(store: Store, group: Group) -> dict[str, object]:
    found = measures(group.runs) if group.runs else {}
    return {
        **group.player.record(),
        "n": len(group.runs),
        "archive": (tests := archive_result(store, group)) and tests.record(),
        "seeds": group.seeds,
        "answered_by": group.answered_by,
        "imported": bool(group.player.origin.source),
        "adaptations": adaptations(dialect for run in group.runs for dialect in run.dialects),
        "warnings": warnings(group),
        "left_out": group.left_out,
        "measures": {name: measure and asdict(measure) for name, measure in found.items()},
        "cost_usd": total_cost(group.runs),
        "versus": {id_: _versus_json(group, id_) for id_ in group.paired},
        "changed_by_rejected": list(group.changed_by(REJECTED)),
        "changed_by_every_run": list(group.changed_by(EVERY_RUN)),
        "fallbacks": {
            why: {"rounds": rounds, "runs": runs}
            for why, (rounds, runs) in store.fallbacks(group.runs).items()
        },
    }


def _versus_json(group: Group, comparator: str) -> dict[str, object]:
    """A group's difference in regret from one comparator, and the verdict, as JSON."""
    paired = group.paired[comparator]
    found = group.differences[comparator]
    return {
        "differences": paired.differences,
        "mean": paired.mean,
        "interval": paired.bootstrap and asdict(paired.bootstrap),
        "t_interval": paired.t and asdict(paired.t),
        "paired_verdict": paired.verdict,
        "seeds_to_settle": paired.seeds_to_settle,
        **difference_json(group.estimator, found),
        "verdict": found.verdict,
    }
