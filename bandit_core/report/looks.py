"""One look for the app's charts and the report's: a comparator has one colour and one dash."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from bandit_core.policies.comparators import COMPARATORS

# Mid-tones after Okabe and Ito, which read on a light page and on a dark one.
PLAYER, GREY = "#E5484D", "#8A8A8A"
PALETTE = ("#3B8FD9", "#C98500", "#9A8F4A", GREY, "#009E73", "#1FA2B8", "#A678D6", "#CC79A7")
MORE_COLOURS = (
    *("#6C7FE0", "#5E9E3A", "#B5703C", "#7D97A8", "#C060C0", "#1FA2B8", "#A678D6"),
    *("#4FA58A", "#B08A2E", "#7A86C8", "#3F9F5F", "#5B8FA8", "#8F9A30", "#B07AA1"),
)
PLAYERS = (PLAYER, "#9A5CD0", "#12A594", "#D6409F", "#6F8F00", "#AD5700", "#3E63DD", "#E0701A")
PLAYER_DASHES = ([1, 0], [12, 4], [3, 3], [12, 3, 3, 3])  # so that they differ in grey too
DASHES = ([7, 3], [2, 2], [10, 3, 2, 3], [4, 4], [12, 3])

_NAMES = [comparator.name for comparator in COMPARATORS.values()]
COLOURS = dict(zip(_NAMES, cycle(PALETTE + MORE_COLOURS)))
STROKES = dict(zip(_NAMES, cycle(DASHES)))


def player_colour(index: int) -> str:
    return PLAYERS[index % len(PLAYERS)]


def spread(values: Sequence[float], gap: float, top: float) -> list[float]:
    """Positions for labels, near their values and in their order, `gap` apart from 0 to `top`."""
    placed, floor = list(values), gap / 2
    for rank, index in enumerate(np.argsort(values, kind="stable")):
        placed[index] = min(max(values[index], floor), top - gap * (len(values) - 1 - rank))
        floor = placed[index] + gap
    return placed
