"""Counts, lists and spans of time, as a sentence says them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 arm" and "1,200 arms"."""
    plural = "" if number == 1 else "s"
    return f"{number:,} {noun}{plural}"


def listed(names: Sequence[str]) -> str:
    """Join one or more names, as in "A, B and C"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def duration(seconds: float) -> str:
    """Write a span of time, as in "45 s", "12 min" and "1.5 h"."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"
