"""Time and intervals as text."""

from bandit_core.analysis.intervals import Interval


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"


def interval_text(interval: Interval | None, style: str = ".1f") -> str:
    return f"[{interval.low:{style}}, {interval.high:{style}}]" if interval else ""


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
