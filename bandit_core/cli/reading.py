"""Commands that report results."""

import io
import sys
from dataclasses import asdict

import click

from bandit_core.analysis.baselines import USUAL_SEEDS, Baseline, baselines, usual_seeds
from bandit_core.analysis.estimators.estimator import PAIRED, Difference, Estimator
from bandit_core.analysis.intervals import bounds, t_interval
from bandit_core.analysis.measures import measures, total_cost
from bandit_core.analysis.player_names import full_names
from bandit_core.analysis.verdicts.compare import EVERY_RUN, REJECTED, Group, compare, estimated
from bandit_core.analysis.verdicts.rules import ANALYSIS_HELP, estimators, usual_for
from bandit_core.cli.help import Command
from bandit_core.cli.options import comparator_option, json_option, one_of, setup_options
from bandit_core.cli.output import print_json, print_table, say
from bandit_core.errors import InputError
from bandit_core.play.sent_requests import request_body
from bandit_core.report.card.capability_card import HOW_TO_READ, CapabilityCard
from bandit_core.report.paper.transcript import transcript
from bandit_core.report.tables.audit_rows import COLUMNS, audit_rows
from bandit_core.report.tables.rows import csv_lines, json_lines
from bandit_core.report.text.archive_text import archive_result, control_sentence
from bandit_core.report.text.baseline_text import baseline_rows, notes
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
from bandit_core.store import CallFilter, Store
from bandit_core.studies.frozen import in_private_forms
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
        if group.runs and group.player.asks_once:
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


def print_capabilities(card: CapabilityCard) -> None:
    say("\n".join([card.title, *card.sentences, ""]))
    print_table(card.rows)
    say("")
    print_table(card.details)
    say(f"\n{HOW_TO_READ}")


def print_archive(store: Store, group: Group) -> None:
    """Print a group's result on an archive of past A/B tests. On other set-ups, print nothing."""
    if found := archive_result(store, group):
        wrong = found.most_wrong(3)
        lines = list(found.sentences)
        if wrong:
            lines.append("The tests that it got most wrong:")
        say("\n".join(lines))
        for row in wrong:
            say(f"  It liked: {row['Its favourite']}\n  The winner: {row['The winner']}\n")


def _how_to_go_on(store: Store, setup: Setup) -> str:
    """Advice on what to do next, for a set-up of which no run counts yet."""
    runs = store.runs(setup)
    if not (waiting := [run for run in runs if run.can_be_accepted and not run.decision]):
        others = dict.fromkeys(run.setup.label for run in reversed(store.runs()) if not runs)
        lines = ["No run of this set-up counts yet. Finish one with `play`, and `review` it."]
        if setup.delays and setup.delays.slow_arms == "random":
            original = store.runs(setup.changed(slow_arms="best"))
            if original:
                lines.append("Give --slow-arms best to see the runs with the best arms slow.")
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


@click.command()
@click.option("--run", "run_id", type=int, help="Default: every run.")
@click.option(
    "--format",
    "form",
    type=one_of(["json", "csv", "html"]),
    default="json",
    show_default=True,
    help="html is a readable transcript of --run.",
)
@click.option("--sent", type=int, help="Print the whole request of this call of --run instead.")
@click.option("--checks", is_flag=True, help="Print the connection tests' calls instead, as JSON.")
@json_option
def audit(run_id: int | None, form: str, sent: int | None, checks: bool, as_json: bool) -> None:
    """Every call, failed ones too, a row each."""
    store = Store()
    if checks:
        print_json(store.servers.checks())
        return
    if sent is not None:
        if run_id is None:
            raise InputError("--sent needs --run, since calls are numbered within a run.")
        print_json(request_body(store, store.any_run(run_id), sent))
        return
    runs = None if run_id is None else [store.any_run(run_id).id]
    if runs is None and (private := in_private_forms(store)):
        runs = [run.id for run in store.all_runs() if run.id not in private]
        say("The runs of a private form are left out. Ask for one with --run.", err=True)
    rows = audit_rows(store, CallFilter(runs))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # Windows would choose otherwise
    if as_json or form == "json":
        sys.stdout.writelines(json_lines(rows))
    elif form == "csv":
        sys.stdout.writelines(csv_lines(rows, COLUMNS))
    elif run_id is None:
        raise InputError("A transcript is of one run. Give its number with --run.")
    else:
        sys.stdout.write(transcript(store, store.any_run(run_id)))


def _baseline_json(found: Baseline) -> dict[str, object]:
    score = {} if found.scaled_reward is None else {"score": _mean_json(found.scaled_reward)}
    return {"regret": _mean_json(found.regret), "per_seed": found.regret.tolist(), **score}


def _mean_json(values: Floats) -> dict[str, float | None]:
    return {"mean": float(values.mean()), **bounds(t_interval(values))}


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


def difference_json(used: Estimator, found: Difference | None) -> dict[str, object]:
    """A difference as JSON, under the id of the estimator used. Other estimators' keys are null."""
    keys: dict[str, object] = dict.fromkeys(estimators())
    if found:
        shown = {name: getattr(found, name) for name in ("differences", "mean", "seeds_to_settle")}
        keys[used.id] = shown | bounds(found.interval)
    return keys
