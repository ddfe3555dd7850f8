"""The command that prints the audit log."""

import io
import sys

import click

from bandit_core.cli.shared.options import json_option, one_of
from bandit_core.cli.shared.output import print_json, say
from bandit_core.errors import InputError
from bandit_core.play.sent_requests import request_body
from bandit_core.report.paper.transcript import transcript
from bandit_core.report.tables.audit_rows import COLUMNS, audit_rows
from bandit_core.report.tables.rows import csv_lines, json_lines
from bandit_core.store import CallFilter, Store
from bandit_core.studies.frozen import in_private_forms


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
