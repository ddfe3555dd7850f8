"""The command that runs a study."""

import sys
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from bandit_core.analysis.capabilities.by_run import has_capabilities
from bandit_core.analysis.measures import total_cost
from bandit_core.cli.playing import run_json
from bandit_core.cli.shared.options import comparator_option, json_option, pause_option
from bandit_core.cli.shared.output import (
    WAY_OUT,
    Teller,
    open_store,
    print_json,
    print_table,
    printable,
    say,
    wait_for,
)
from bandit_core.cli.shared.results import difference_json, print_archive, print_capabilities
from bandit_core.policies.comparators import own_comparators
from bandit_core.report.card.capability_card import capability_cards
from bandit_core.report.study.look_text import adoption_text, look_rows, looks_text
from bandit_core.report.study.study_text import (
    caps_text,
    cautions,
    comparison_rows,
    control_sentences,
    counted_groups,
    planned_control,
)
from bandit_core.report.study.trend_text import slope_title, sweep_rows, trend_record, trend_rows
from bandit_core.report.study.worth_of_names import worth_of_names, worth_text
from bandit_core.report.text.archive_text import archive_result, noise_text
from bandit_core.report.text.server_text import cap_changes, waiting_text
from bandit_core.studies.plan import FRESH_HELP, REUSE_HELP
from bandit_core.studies.plan_file import MAX_PLAN_BYTES, logs_in
from bandit_core.studies.plan_keys import keys_for
from bandit_core.studies.preview import preview
from bandit_core.studies.progress import Progress, progress_of
from bandit_core.studies.registered import current_cap, plan_in_file, with_caps_in_force
from bandit_core.studies.reuse_choice import require_a_choice
from bandit_core.studies.schedule import Scheduler, abandon_calls, start_study

SHADES = "·▁▃▅▇█"  # of a run, from not started to complete
CAP_STANDS = (
    "The study keeps its caps: {}. To change one, edit the plan's budget_usd or max_calls. "
    'Write "none" to lift it.'
)
ALREADY_FRESH = (
    "This plan is already study {}, which adopts nothing. To replicate it once more, give the "
    "plan another name."
)
workers_option = click.option(
    "--workers", type=int, help="For each provider. Default: 4, or 1 for a local server."
)
reuse_option = click.option("--reuse", is_flag=True, help=REUSE_HELP)
fresh_option = click.option("--fresh", is_flag=True, help=FRESH_HELP)


@click.command()
@click.argument("file", metavar="PLAN.toml", type=click.File("rb"))
@workers_option
@click.option("--dry-run", is_flag=True, help="Show what the plan would take, and start nothing.")
@reuse_option
@fresh_option
@comparator_option
@click.option(
    "--api-key-env",
    "allowed",
    metavar="NAME",
    multiple=True,
    help="Let the plan read this variable, which a player names as its api_key_env.",
)
@pause_option
@json_option
def study(
    file: BinaryIO,
    workers: int | None,
    dry_run: bool,
    reuse: bool,
    fresh: bool,
    allowed: tuple[str, ...],
    pause_on_invalid: bool,
    as_json: bool,
) -> None:
    """Run a plan. The same command resumes it."""
    store = open_store()
    data = file.read(MAX_PLAN_BYTES + 1)
    logs = logs_in(Path(file.name).parent)
    written = plan_in_file(store, data, logs, reuse, fresh, own_comparators())
    plan = with_caps_in_force(store, written)
    old = current_cap(store, written)
    if old and plan.caps != written.caps:
        say(CAP_STANDS.format(caps_text(*plan.caps)), err=True)
    if old and plan.fields.fresh:
        say(ALREADY_FRESH.format(plan.id), err=True)
    if not dry_run:
        require_a_choice(store, plan)
    expected = preview(store, plan, workers)
    if dry_run and as_json:
        print_json({"study": plan.id, **expected.record()})
        return
    lines = [in_a_line(expected.figures()), *expected.savings(), *expected.cautions]
    if expected.choice:
        lines.append(expected.choice.text)
    say("\n".join(lines), err=not dry_run)
    if dry_run:
        say("")
        print_table(expected.size_rows())
        say(expected.size_text())
        return
    keys = keys_for(plan, allowed)
    scheduler = start_study(
        store, plan if old else written, keys, workers, old, pause_on_invalid, written
    )
    for change in cap_changes(old, *plan.caps):
        say(f"The plan has changed the study's cap {change}.", err=True)
    progress = watch_study(scheduler, workers, warn=not pause_on_invalid)
    (_print_json if as_json else _print_result)(progress)
    if progress.status != "complete":
        lines = [progress.study.message, progress.awaited, "The same command resumes the study."]
        say("\n".join(filter(None, lines)), err=True)
        sys.exit(1)


def watch_study(scheduler: Scheduler, workers: int | None, warn: bool) -> Progress:
    """Draw a study's progress until it ends. With `warn`, tell of streaks of invalid answers."""
    store = scheduler.store
    console = Console(stderr=True)
    tell = Teller()

    def tick() -> None:
        for warning in list(scheduler.warnings.values()) if warn else []:
            tell.once(warning)
        if not console.is_terminal:  # where the grid is drawn only at the end
            waiting = (
                waiting_text(run) for run in store.active_runs() if run.study == scheduler.study
            )
            tell.now_and_then(next(filter(None, waiting), ""))

    with Live(
        console=console,
        get_renderable=lambda: _grid(progress_of(store, scheduler.study), workers),
        refresh_per_second=1,
    ):
        abandon = partial(abandon_calls, store, scheduler.study)
        wait_for(scheduler, tick, scheduler.pause, abandon, every_s=1)
    tick()
    say("", err=True)
    return progress_of(store, scheduler.study)


def in_a_line(figures: dict[str, str]) -> str:
    """Join figures as `name: value; name: value`."""
    return "; ".join(f"{name}: {value}" for name, value in figures.items())


def _grid(progress: Progress, workers: int | None) -> Group:
    """A study's progress for the terminal: a character for each run, and then the totals."""
    rows = [
        "".join(SHADES[int(share > 0) + int(share * 4)] for share in shares) + f" {printable(name)}"
        for name, shares in progress.grid().items()
    ]
    retrying = [printable(f"{message} {WAY_OUT}") for message in progress.retrying]
    return Group(*map(Text, [*rows, in_a_line(progress.figures(workers)), *retrying]))


def _print_json(progress: Progress) -> None:
    result = progress.result()
    print_json(
        {
            "study": progress.study.id,
            "status": progress.status,
            "created_at": progress.study.created_at,
            "spent_usd": total_cost(progress.bought),
            "perhaps_also_usd": progress.unsure_usd,
            "runs": [run_json(run) for run in progress.runs],
            "comparisons": [
                {
                    "setup": result.setup_names[found.setup],
                    "player": found.player,
                    "against": found.against,
                    "differences": found.paired.differences if found.paired else [],
                    **difference_json(result.estimator, found.difference),
                    "holm_p": found.holm_p,
                    "verdict": found.verdict,
                    "second_look": found.second_look,
                    "contrast": found.name,
                }
                for found in result.comparisons
            ],
            "trends": list(map(trend_record, result.trends)),
            "looks": [{"seeds": look.seeds, "settled": look.settled} for look in result.looks],
            "archives": [
                {"setup": result.setup_names[group.setup], "player": result.names[group.player]}
                | found.record(planned_control(result, group))
                for group in result.groups
                if (found := archive_result(progress.store, group))
            ],
            "capabilities": [
                record
                for card in capability_cards(progress.store, result)
                for record in card.records
            ],
            "adopted": list(progress.adoptions),
            "names": [worth.record(result) for worth in worth_of_names(result)],
            "cautions": cautions(result),
            "missing": result.missing,
            "rejected": result.rejected,
        }
    )


def _print_result(progress: Progress) -> None:
    result = progress.result()
    say(f"Study {progress.study.id}" + (": interim results" if result.missing else ""))
    say(f"Begun on {progress.study.created_at[:10]}. {progress.early_stop_text}".strip())
    for card in capability_cards(progress.store, result):
        say("")
        print_capabilities(card)
    for setup in (
        planned
        for planned in result.setups
        if comparison_rows(result, planned) or not has_capabilities(planned)
    ):
        say(f"\n{result.title_of(setup)}")
        print_table(comparison_rows(result, setup))
        if worth := worth_text(result, setup):
            say(worth)
        if noise := noise_text(setup):  # which only an archive has
            say("\n".join(["", *control_sentences(result, setup), noise]))
            for name, group in counted_groups(result, setup).items():
                say(f"\n{name}")
                print_archive(progress.store, group)
    for sweep in result.sweeps:
        say(f"\n{sweep.name}: {slope_title(result, sweep)}")
        print_table(sweep_rows(result, sweep))
        say("")
        print_table(trend_rows(result, sweep))
    if looks := looks_text(result, progress.plan.design.looks):
        say(f"\n{looks}")
    if result.looks:
        print_table(look_rows(result))
    for line in filter(None, [adoption_text(result, progress.adoptions), *cautions(result)]):
        say(line)
