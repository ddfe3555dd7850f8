"""Commands that share runs: bundles and reports."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from bandit_core.bundle.contents import LOGS_HELP, Chosen, export_cautions, left_out
from bandit_core.bundle.export import export, report_of
from bandit_core.bundle.format import REPORT
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.private import PRIVATE_HELP
from bandit_core.bundle.verify import PROVES, import_bundle, opened, verify
from bandit_core.cli.shared.options import comparator_option, json_option
from bandit_core.cli.shared.output import open_store, print_json, say, writing
from bandit_core.report.charts.renderer import NOT_DRAWN
from bandit_core.store import Store

study_option = click.option(
    "--study",
    "studies",
    multiple=True,
    help="It may be repeated. Default: every study and every run.",
)
private_option = click.option("--include-private", "private", is_flag=True, help=PRIVATE_HELP)


@click.command("export")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@study_option
@click.option("--include-logs", "logs", is_flag=True, help=LOGS_HELP)
@private_option
@json_option
def export_command(out: Path, studies: Chosen, logs: bool, private: bool, as_json: bool) -> None:
    """Write runs, their calls, results and a report to one zip."""
    store = Store()
    for caution in export_cautions(store, studies, logs, private):
        say(caution, err=True)
    with writing(out) as file:
        runs = export(store, file, studies, private, logs)
    _tell(as_json, {"out": str(out), "runs": runs}, f"Wrote {out}. Runs: {runs}.")


@click.command("report")
@click.argument("file", metavar="[F.zip]", type=click.File("rb"), required=False)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@study_option
@private_option
@click.option("--paper", is_flag=True, help="Also write a paper's figures, methods and draft.")
@comparator_option
@json_option
def report_command(
    file: BinaryIO | None, out: Path, studies: Chosen, private: bool, paper: bool, as_json: bool
) -> None:
    """Write a report and its tables to a folder, from the store or a verified bundle."""
    if file:
        with _failing_on_mismatch(as_json), opened(file) as (store, _):
            report = report_of(store, studies, private, paper)
    else:
        report = report_of(store := Store(), studies, private, paper)
        for caution in left_out(store, studies, True, private):
            say(caution, err=True)
    for name, content in report.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        with writing(out / name) as written:
            written.write(content)
    kind = "for a paper" if paper else "of tables"
    text = f"Wrote {out / REPORT}, and {len(report) - 1} files {kind} beside it."
    if NOT_DRAWN.encode() in report[REPORT]:
        say(NOT_DRAWN, err=True)
    _tell(as_json, {"out": str(out), "files": list(report)}, text)


@click.command("verify")
@click.argument("file", metavar="F.zip", type=click.File("rb"))
@json_option
def verify_command(file: BinaryIO, as_json: bool) -> None:
    """Check that a bundle's numbers follow from its log. Needs no key or network."""
    with _failing_on_mismatch(as_json):
        found = verify(file)
    checked = "Its run checks" if found.runs == 1 else f"All {found.runs} runs check"
    shown = {name: getattr(found, name) for name in ("runs", "altered", "withheld")}
    text = "\n".join([f"{checked} out. {PROVES}", *found.cautions])
    _tell(as_json, {"verified": True, **shown}, text)


@click.command("import")
@click.argument("file", metavar="F.zip", type=click.File("rb"))
@json_option
def import_command(file: BinaryIO, as_json: bool) -> None:
    """Verify a bundle, and add its runs to the store as recordings."""
    with _failing_on_mismatch(as_json):
        found = import_bundle(open_store(), file)
    cautions = found.cautions if found.altered else []
    text = "\n".join([f"Verified. New runs: {found.added}.", *cautions])
    _tell(as_json, {"verified": True, "imported": found.added, "altered": found.altered}, text)


@contextmanager
def _failing_on_mismatch(as_json: bool) -> Iterator[None]:
    """Report a bundle that fails verification, and exit 1."""
    try:
        yield
    except Mismatch as mismatch:
        _tell(as_json, {"verified": False, "mismatch": str(mismatch)}, f"Not verified. {mismatch}")
        sys.exit(1)


def _tell(as_json: bool, value: object, text: str) -> None:
    """Print `value` as JSON if `as_json`, and otherwise print `text`."""
    if as_json:
        print_json(value)
    else:
        say(text)
