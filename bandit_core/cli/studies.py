"""Commands that run studies, and that share runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from bandit_core.analysis.measures import total_cost
from bandit_core.cli.options import json_option
from bandit_core.cli.output import print_json, print_table, printable, say, wait_for
from bandit_core.cli.playing import run_json
from bandit_core.errors import InputError
from bandit_core.models.keys import account_of, find_key
from bandit_core.runner.bundle.export import export, exportable
from bandit_core.runner.bundle.read import Mismatch
from bandit_core.runner.bundle.report import log_notice
from bandit_core.runner.bundle.verify import PROVES, import_bundle, verify
from bandit_core.runner.study.plan import MAX_PLAN_BYTES, plan_id, read_plan
from bandit_core.runner.study.preview import preview
from bandit_core.runner.study.progress import Progress, progress_of
from bandit_core.runner.study.schedule import abandon_calls, start_study
from bandit_core.store import Store

SHADES = "·▁▃▅▇█"  # of a run, from not started to complete


@click.command()
@click.argument("file", metavar="PLAN.toml", type=click.File("rb"))
@click.option("--workers", type=int, help="For each provider. Default: 4, or 1 for a local server.")
@click.option("--dry-run", is_flag=True, help="Show what the plan would take, and start nothing.")
@json_option
def study(file: BinaryIO, workers: int | None, dry_run: bool, as_json: bool) -> None:
    """Run a plan. The same command resumes it."""
    plan, store = read_plan(file.read(MAX_PLAN_BYTES + 1)), Store()
    expected = preview(plan, store.runs(), workers)
    if dry_run and as_json:
        print_json({"study": plan_id(plan.frozen()), **vars(expected)})
        return
    say("\n".join([_in_a_line(expected.figures()), *expected.cautions]), err=not dry_run)
    if dry_run:
        return
    keys = {account_of(player): find_key(account_of(player)) for player, _ in plan.groups}
    scheduler, console = start_study(store, plan, keys, workers), Console(stderr=True)
    with Live(
        console=console,
        get_renderable=lambda: _grid(progress_of(store, scheduler.study), workers),
        refresh_per_second=1,
    ):
        abandon = partial(abandon_calls, store, scheduler.study)
        wait_for(scheduler, lambda: None, scheduler.pause, abandon)
    say("", err=True)
    progress = progress_of(store, scheduler.study)
    (_print_json if as_json else _print_result)(progress)
    if progress.status != "complete":
        say(f"{progress.study.message}\nThe same command resumes the study.".strip(), err=True)
        sys.exit(1)


def _in_a_line(figures: dict[str, str]) -> str:
    return "; ".join(f"{name}: {value}" for name, value in figures.items())


def _grid(progress: Progress, workers: int | None) -> Group:
    rows = [
        "".join(SHADES[int(share > 0) + int(share * 4)] for share in shares) + f" {printable(name)}"
        for name, shares in progress.grid().items()
    ]
    retrying = [printable(f"Trying again. {message}") for message in progress.retrying]
    return Group(*map(Text, [*rows, _in_a_line(progress.figures(workers)), *retrying]))


def _print_json(progress: Progress) -> None:
    result = progress.result()
    print_json(
        {
            "study": progress.study.id,
            "status": progress.status,
            "spent_usd": total_cost(progress.runs),
            "perhaps_also_usd": progress.unsure_usd,
            "runs": [run_json(run) for run in progress.runs],
            "comparisons": [
                {
                    "setup": found.setup.label,
                    "player": found.player,
                    "against": found.against,
                    "differences": found.paired.differences if found.paired else [],
                    "holm_p": found.adjusted_p,
                    "verdict": found.verdict,
                }
                for found in result.comparisons
            ],
            "missing": result.missing,
            "rejected": result.rejected,
        }
    )


def _print_result(progress: Progress) -> None:
    result = progress.result()
    say(f"Study {progress.study.id}" + (": interim results" if result.missing else ""))
    for setup in result.setups:
        say(f"\n{setup.label}")
        print_table([found.row() for found in result.comparisons if found.setup == setup])
    for line in result.cautions():
        say(line)


@click.command("export")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--study", "study_id", help="Default: every study and every run.")
@json_option
def export_command(out: Path, study_id: str | None, as_json: bool) -> None:
    """Write runs, their calls, results and a report to one zip."""
    store, unfinished = Store(), out.with_name(f"{out.name}.part")
    _, chosen = exportable(store, study_id)
    if about_logs := log_notice(run.setup for run in chosen):
        say(about_logs, err=True)
    try:
        with unfinished.open("wb") as file:
            runs = export(store, file, study_id)
        unfinished.replace(out)
    except OSError as error:
        raise InputError(
            f"{out} cannot be written: {error.strerror}. Choose another place."
        ) from None
    finally:
        if unfinished.exists():
            unfinished.unlink()
    _tell(as_json, {"out": str(out), "runs": runs}, f"Wrote {out}. Runs: {runs}.")


@click.command("verify")
@click.argument("file", metavar="F.zip", type=click.File("rb"))
@json_option
def verify_command(file: BinaryIO, as_json: bool) -> None:
    """Check that a bundle's numbers follow from its log. Needs no key or network."""
    with _failing_on_mismatch(as_json):
        runs = verify(file).manifest.runs
    _tell(as_json, {"verified": True, "runs": runs}, f"All {runs} runs check out. {PROVES}")


@click.command("import")
@click.argument("file", metavar="F.zip", type=click.File("rb"))
@json_option
def import_command(file: BinaryIO, as_json: bool) -> None:
    """Verify a bundle, and add its runs to the store as recordings."""
    with _failing_on_mismatch(as_json):
        runs = import_bundle(Store(), file)
    _tell(as_json, {"verified": True, "imported": runs}, f"Verified. New runs: {runs}.")


@contextmanager
def _failing_on_mismatch(as_json: bool) -> Iterator[None]:
    try:
        yield
    except Mismatch as mismatch:
        _tell(as_json, {"verified": False, "mismatch": str(mismatch)}, f"Not verified. {mismatch}")
        sys.exit(1)


def _tell(as_json: bool, value: object, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        say(text)
