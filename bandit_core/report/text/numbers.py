"""Intervals and p-values as text."""

from bandit_core.analysis.intervals import Interval


def interval_text(interval: Interval | None, style: str = ".1f") -> str:
    return f"[{interval.low:{style}}, {interval.high:{style}}]" if interval else ""


def mean_text(mean: float, interval: Interval | None, style: str = ".1f") -> str:
    return f"{mean:{style}} {interval_text(interval, style)}".strip()


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
