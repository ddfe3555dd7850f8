"""One palette for the app's charts and the report's: a comparator has one colour and one dash."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import cycle

import numpy as np

from bandit_core.policies.comparators import COMPARATORS

# Mid-tones after Okabe and Ito, which read on a light page and on a dark one.
PLAYER, GREY = "#E5484D", "#8A8A8A"
PALETTE = ("#3B8FD9", "#C98500", "#9A8F4A", GREY, "#009E73", "#1FA2B8", "#A678D6", "#CC79A7")
MORE_COLOURS = (
    *("#6C7FE0", "#5E9E3A", "#B5703C", "#7D97A8", "#C060C0", "#1FA2B8", "#A678D6"),
    *("#4FA58A", "#B08A2E", "#7A86C8", "#3F9F5F", "#5B8FA8", "#8F9A30", "#B07AA1"),
    *("#2E9C9C", "#8E6BBF", "#C2608A", "#6B9E6B"),
)
PLAYERS = (PLAYER, "#9A5CD0", "#12A594", "#D6409F", "#6F8F00", "#AD5700", "#3E63DD", "#E0701A")
PLAYER_DASHES = ([1, 0], [12, 4], [3, 3], [12, 3, 3, 3])  # so that they differ in grey too
NAME_WIDTH = 26  # characters, which fit beside a chart in one column of a paper
DASHES = ([7, 3], [2, 2], [10, 3, 2, 3], [4, 4], [12, 3])


def comparator_colours() -> dict[str, str]:
    """Each comparator's colour by its name, the user's own comparators included."""
    return dict(
        zip((comparator.name for comparator in COMPARATORS.values()), cycle(PALETTE + MORE_COLOURS))
    )


def comparator_dashes() -> dict[str, list[int]]:
    """Each comparator's dash pattern by its name."""
    return dict(zip(comparator_colours(), cycle(DASHES)))


def player_colour(index: int) -> str:
    return PLAYERS[index % len(PLAYERS)]


def wrapped(name: str) -> list[str]:
    """Break a name into lines that are short enough to stand beside a chart."""
    return textwrap.wrap(name, NAME_WIDTH)


def spread(
    values: Sequence[float], line: float, top: float, names: Iterable[str] = ()
) -> list[float]:
    """Where each label's first line goes: near its value, in order, and clear of the others.

    `line` is a line's height on an axis from 0 to `top`. With no names, each label is one line.
    """
    heights = [line * len(wrapped(name)) for name in names] or [line] * len(values)
    placed = list(values)
    floor = -line / 2
    room = top - sum(heights)
    for index in np.argsort(values, kind="stable"):
        room += heights[index]
        floor = placed[index] = min(max(values[index], floor + heights[index]), room)
    return placed
