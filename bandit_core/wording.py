"""Counts and spans of time, as a sentence says them."""


def counted(number: int, noun: str) -> str:
    """As in "1 arm" and "1,200 arms"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"
