"""What stands in for hashes in a bundle of format 1.

Some of its log is in no table, and only its report repeats it: when a study was frozen, its earlier
caps, and why a run stopped or was rejected. Where the report still states these, they must agree.
"""

import re
from html import unescape

from bandit_core.bundle.contents import Contents
from bandit_core.bundle.format import REPORT
from bandit_core.bundle.mismatch import expect
from bandit_core.bundle.read import Bundle

FROZEN = r"<p>Frozen at (\S+) under the hash (\w+)\.\n"
CAP = r"<li>From (\S+): dollar cap (\S+), cap on calls (\S+)\.</li>"
STOPPED = r", seed (\d+): stopped after \d+ of \d+ rounds\.([^<]*)</li>"
REJECTED = r"<h3>Rejected in review, and counted if complete</h3>(.*?)</ul>"
REASON = r", seed (\d+): ([^<]*)</li>"
HAS_A_LOG, UNEVEN = "The bundle holds part of a click log", "row counts differ by more than chance"


def check_what_its_report_repeats(bundle: Bundle, contents: Contents) -> None:
    """Raise Mismatch if a format 1 report disagrees with the log on a fact that no table holds."""
    report = bundle.text(REPORT)
    studies = bundle.manifest.studies

    def agree(
        what: str, pattern: str, logged: list[tuple[object, ...]], text: str = report
    ) -> None:
        stated = [[unescape(part).strip() for part in match] for match in re.findall(pattern, text)]
        if stated:
            found = [[str(part).strip() for part in entry] for entry in logged]
            expect(f"The log, beside {REPORT}", what, sorted(found), sorted(stated))

    agree("time of freezing", FROZEN, [(study.created_at, study.id) for study in studies])
    caps = [cap for study in studies for cap in study.caps]
    agree("caps", CAP, [(cap.at, _cap(cap.budget_usd), _cap(cap.max_calls)) for cap in caps])
    planned = [run for run in contents.runs if run.study]
    stopped = [run for run in planned if run.status != "complete"]
    agree("cause of a stop", STOPPED, [(run.seed, run.message) for run in stopped])
    reasons: list[tuple[object, ...]] = [
        (run.seed, run.decision_reason or "no reason was given.")
        for run in planned
        if run.decision == "rejected"
    ]
    agree("reason for rejecting", REASON, reasons, "".join(re.findall(REJECTED, report, re.S)))
    if HAS_A_LOG in report:
        uneven = any(run.setup.log and run.setup.log.uneven for run in contents.runs)
        expect(f"The log, beside {REPORT}", "mark of an uneven log", uneven, UNEVEN in report)


def _cap(amount: float | None) -> str:
    return str(amount).lower()
