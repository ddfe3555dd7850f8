"""The command that checks this installation against published results."""

import sys

import click

from bandit_core.analysis.validation import SOURCES, Check, recompute
from bandit_core.cache import afresh
from bandit_core.cli.shared.options import json_option
from bandit_core.cli.shared.output import print_json, print_table, say
from bandit_core.report.text.validation_text import CALIBRATED, check_rows, tally


@click.command()
@json_option
def validate(as_json: bool) -> None:
    """Recompute other people's published figures. Needs no key."""
    found: list[tuple[str, Check]] = []
    for source in SOURCES:
        with afresh():
            checks = recompute(source)
        found += [(source, check) for check in checks]
        if not as_json:
            say(source)
            print_table(check_rows(checks))
            say("")
    passed = all(check.passed for _, check in found)
    if as_json:
        rows = [
            {"source": source, **vars(check), "passed": check.passed} for source, check in found
        ]
        print_json({"passed": passed, "checks": rows})
    else:
        say(f"{CALIBRATED}\n{tally([check for _, check in found])}")
    sys.exit(0 if passed else 1)
