"""Published figures beside ours, as a table and a sentence."""

from collections.abc import Sequence

from bandit_core.analysis.validation import Check

CALIBRATED = (
    "The default rates were fitted to the original study's four regrets, so those rows are a "
    "calibration and not a replication. Nothing was fitted to the others. A derived figure was "
    "not itself published: it is worked out from the source's coefficients."
)


def check_rows(checks: Sequence[Check]) -> list[dict[str, str]]:
    return [
        {
            "Figure": it.figure,
            "Published": f"{it.published:.{it.digits}f}",
            "Ours": f"{it.ours:.{it.digits + 1}f}",
            "Tolerance": f"{it.tolerance:.{it.digits + 1}f}",
            "Verdict": ("pass" if it.passed else "MISS") + " (calibrated)" * it.calibrated,
        }
        for it in checks
    ]


def tally(checks: Sequence[Check]) -> str:
    missed = sum(not check.passed for check in checks)
    if missed:
        return f"{missed} of {len(checks)} figures miss, so do not rely on the numbers here."
    return f"All {len(checks)} figures are within their tolerance."
