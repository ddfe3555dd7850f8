"""Published figures beside ours, as a table and a sentence."""

from collections.abc import Sequence

from bandit_core.analysis.validation import Check

CALIBRATED = (
    "The default rates were fitted to the original study's four regrets, so those rows are a "
    "calibration and not a replication. Nothing was fitted to the others. A derived figure was "
    "not itself published: it is worked out from the source's coefficients."
)


def check_rows(checks: Sequence[Check]) -> list[dict[str, str]]:
    """A row for each published figure: its value, ours, and whether they agree."""
    return [
        {
            "Figure": check.figure,
            "Published": f"{check.published:.{check.digits}f}",
            "Ours": f"{check.ours:.{check.digits + 1}f}",
            "Tolerance": f"{check.tolerance:.{check.digits + 1}f}",
            "Verdict": ("pass" if check.passed else "MISS")
            + (" (calibrated)" if check.calibrated else ""),
        }
        for check in checks
    ]


def tally(checks: Sequence[Check]) -> str:
    """Say how many of the published figures we miss, or that we match them all."""
    missed = sum(not check.passed for check in checks)
    if missed:
        return f"{missed} of {len(checks)} figures miss, so do not rely on the numbers here."
    return f"All {len(checks)} figures are within their tolerance."
