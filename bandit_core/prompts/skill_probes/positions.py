"""The pairs of positions that puzzles are made from, each solved once and kept in `solved.csv`.

`python -m bandit_core.prompts.skill_probes.positions` writes that file. The standard test draws
on it, so any change is a new version of the test.
"""

import csv
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from bandit_core.prompts.puzzles.solver import Position, even_at

SOLVED = Path(__file__).with_name("solved.csv")
MARGIN = 0.05  # at least, between the known rate and the one at which a position is even
YOUNG, OLD = 6, 800  # a silent pull's age. The last five pulls are the same in both positions

# Some reports, or "try each arm once" would solve a puzzle for the wrong reason.
COUNTS = ((0, 1), (1, 0), (1, 1), (0, 2), (1, 2), (2, 1), (2, 2), (1, 3), (2, 3))


class Pair(NamedTuple):
    """Two positions that differ in one fact, and the known arm's rates at which the move flips.

    At those rates, the uncertain arm is best in the first position and not in the second.
    """

    skill: str
    explore: Position
    keep: Position
    lowest: float  # known rate
    highest: float


def _candidates() -> Iterator[tuple[str, Position, Position]]:
    """Yield each skill's pairs of positions to solve: one to explore in, and one not to."""
    for (clicks, misses), left in product(COUNTS, (20, 25, 30)):
        start = Position(clicks, misses, 0, left, 0)
        for few in (1, 2):
            yield "horizon", start, start._replace(rounds_left=few)
        for times in (10, 15, 20) if clicks and misses else ():
            yield "uncertainty", start, start._replace(clicks=times * clicks, misses=times * misses)
        for long in (100, 300):
            yield "delay", start, start._replace(mean_delay=long)
        for delay, pending in ((2, 8), (3, 10), (5, 12)):
            late = start._replace(mean_delay=delay)
            yield "in-flight", late, late._replace(pending=pending)
    for clicks, silent, delay in product((1, 2, 3), range(3, 9), (20, 25, 30)):
        young = Position(clicks, 0, silent, 1, delay, YOUNG)
        yield "silence", young, young._replace(silent_for=OLD)


def solve(skill: str, explore: Position, keep: Position) -> Pair:
    """Find the range of known rates at which exploring is right in `explore` but not in `keep`.

    The known arm also looks the better in both, so that no greedy rule can tell them apart.
    """
    looks = []
    for position in (explore, keep):
        trials = position.clicks + position.misses + position.pending * bool(position.silent_for)
        looks += [position.clicks / trials + 0.01, (1 + position.clicks) / (2 + trials) + 0.01]
    lowest, highest = max(even_at(keep) + MARGIN, *looks), even_at(explore) - MARGIN
    # With room for a rate that is a ratio of whole numbers, and for its prior.
    return Pair(skill, explore, keep, round(lowest + 0.002, 3), round(highest - 0.002, 3))


@cache
def solved_pairs(skill: str) -> list[Pair]:
    """Read a skill's pairs from `solved.csv`."""
    with SOLVED.open(newline="") as file:
        rows = [row for row in csv.reader(file) if row[0] == skill]
    return [
        Pair(skill, _position(row[1:7]), _position(row[7:13]), float(row[13]), float(row[14]))
        for row in rows
    ]


def _position(cells: list[str]) -> Position:
    return Position(*map(int, cells))


def _write() -> None:
    """Solve every candidate pair, and write those with a usable range to `solved.csv`."""
    sides = [f"{side}_{name}" for side in ("explore", "keep") for name in Position._fields]
    with SOLVED.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["skill", *sides, "lowest", "highest"])
        for pair in (solve(*candidate) for candidate in _candidates()):
            if pair.highest - pair.lowest >= 0.004:
                writer.writerow([pair.skill, *pair.explore, *pair.keep, pair.lowest, pair.highest])


if __name__ == "__main__":
    _write()
