"""A line of the benchmark's table, and the timing that the lines share."""

import time
from dataclasses import dataclass
from statistics import median


@dataclass
class Line:
    work: str
    ours: str
    peer: str
    ratio: str
    target: str
    met: bool


def at_most(work, ours, peer, target, unit, style=".0f"):
    figures = (f"{figure:{style}} {unit}" for figure in (ours, peer))
    return Line(work, *figures, f"{ours / peer:.3f}x", f"≤ {target:.3g}x", ours / peer <= target)


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turn(repeats, *measures):
    """Each measure's median. They take turns, so that a busy moment hits them alike."""
    rounds = [[measure() for measure in measures] for _ in range(repeats)]
    return [median(figures) for figures in zip(*rounds, strict=True)]
