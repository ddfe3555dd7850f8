"""Intervals and p-values as text."""

import re

from bandit_core.analysis.intervals import Interval


def interval_text(interval: Interval | None, style: str = ".1f") -> str:
    """Write an interval as "[low, high]" in the format `style`. Empty for None."""
    return f"[{_number(interval.low, style)}, {_number(interval.high, style)}]" if interval else ""


def mean_text(mean: float, interval: Interval | None, style: str = ".1f") -> str:
    """Write a mean and any interval, as in "4.2 [3.1, 5.3]"."""
    return f"{_number(mean, style)} {interval_text(interval, style)}".strip()


def p_text(p: float) -> str:
    """Write a p-value to three decimals, or as "< 0.001"."""
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def _number(value: float, style: str) -> str:
    """Format a number. One that rounds to zero gets no minus sign."""
    return format(value, style if "z" in style else re.sub(r"^\+?", r"\g<0>z", style))
