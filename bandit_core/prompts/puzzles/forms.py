"""The forms of the standard test. Each number draws other puzzles and games on the same scale.

Form 0 is public. `python -m bandit_core.prompts.puzzles.forms` writes its solved positions, which
ship so that it is ready at once.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import count, islice
from pathlib import Path
from typing import Any, Literal

from bandit_core.cache import cached
from bandit_core.errors import InputError
from bandit_core.prompts.puzzles.even_rates import Position, even_rate
from bandit_core.prompts.puzzles.puzzle import Puzzle
from bandit_core.prompts.puzzles.random_positions import SKILLS, Dice
from bandit_core.worlds.playable import Playable

MARGINS = (0.32, 0.16, 0.08, 0.04, 0.02, 0.01, 0.005)
CELLS = len(SKILLS) * len(MARGINS)
PUZZLES = 2 * 6 * CELLS  # six pairs for each skill and margin
PUBLIC, MAX_FORM = 0, 2**53 - 1  # which JSON's numbers hold exactly
PUBLIC_SEEDS = range(910_000_000, 910_004_000)  # of its games, far from any that a person types
TRAINING_SEEDS = range(920_000_000, 1_000_000_000)  # of the data set's games, above every form's
PUBLIC_FILE = Path(__file__).with_name("public_form.jsonl")
NEAR_A_HALF = 0.02  # an arm that is worth a half is valued rightly by ignoring it

Solved = tuple[Position, float]  # with its even rate


def first_seed(form: int) -> int:
    """The first seed of the form's games."""
    if form == PUBLIC:
        return PUBLIC_SEEDS.start
    return Dice("games of a form", form).between(100_000_000, 890_000_000)


def refuse_public_game(setup: Playable, seed: int) -> None:
    """Raises if playing this seed would show the rates of one of the public form's games."""
    if seed in PUBLIC_SEEDS and setup.prior:
        raise InputError(
            f"seed: {seed} is kept for the games of the standard test. Choose one below "
            f"{PUBLIC_SEEDS.start:,}."
        )


@lru_cache(maxsize=8)
def form_puzzles(form: int, singly: bool) -> tuple[Puzzle, ...]:
    """The form's puzzles, in the order that they are asked.

    They come in pairs, or `singly` for a player that may remember. Either way, each skill and
    margin has as many on each side of the even rate, and as many for each right arm.
    """
    dice = Dice("order of a form", form)
    solved = _solved_form(form, PUZZLES if singly else PUZZLES // 2)
    if singly:
        puzzles = [
            Puzzle(*solved[at], _margin(at), at // CELLS % 2 == 0, at // CELLS // 2 % 2, at)
            for at in range(PUZZLES)
        ]
        return tuple(puzzles[at] for at in dice.order(PUZZLES))
    blocks = range(0, len(solved), CELLS)  # so that a test that has only begun is balanced
    order = [start + at for start in blocks for at in dice.order(CELLS)]
    return tuple(puzzle for at in order for puzzle in _pair(solved[at], at, dice))


def training_puzzles(seed: int) -> Iterator[Puzzle]:
    """Pairs without end, none of whose positions is in any form."""
    dice = Dice("labels for training", seed)
    drawn = _drawn(Dice("puzzles for training", seed), lambda own: _use_of(own) == "training")
    for at, solved in enumerate(drawn):
        yield from _pair(solved, at, dice)


def _pair(solved: Solved, at: int, dice: Dice) -> list[Puzzle]:
    known_arm = dice.between(0, 1)
    return [Puzzle(*solved, _margin(at), below, known_arm, at) for below in (True, False)]


def _margin(at: int) -> float:
    return MARGINS[at % len(MARGINS)]


def _use_of(position: Position) -> Literal["public", "private", "training"]:
    """The one use that a position may be put to. A hash divides those that are not public."""
    if position in _public_positions():
        return "public"
    digest = hashlib.sha256(json.dumps(position).encode()).digest()
    return "training" if digest[0] % 2 else "private"


def _drawn(dice: Dice, may_use: Callable[[Position], bool], once: bool = False) -> Iterator[Solved]:
    """Positions that may be used. The skills take turns, and so do the margins."""
    taken = set[Position]()
    for at in count():
        draw, margin = list(SKILLS.values())[at % len(SKILLS)], _margin(at)
        while True:
            if (position := draw(dice)) and position not in taken and may_use(position):
                even = round(even_rate(position), 4)
                if 0.01 + margin < even < 0.99 - margin and abs(even - 0.5) > NEAR_A_HALF:
                    break
        if once:
            taken.add(position)
        yield position, even


def _solved_form(form: int, size: int) -> list[Solved]:
    rows = _public_rows()[:size] if form == PUBLIC else solve_form(form, size)
    return [(_position(fields), even) for *fields, even in rows]


@cached(8)
def solve_form(form: int, size: int) -> list[list[Any]]:
    """The form's first positions, each as its fields and then its even rate."""
    dice = Dice("puzzles of a form", form)
    drawn = _drawn(dice, lambda own: form == PUBLIC or _use_of(own) == "private", once=True)
    return [[*position, even] for position, even in islice(drawn, size)]


@cache
def _public_rows() -> list[list[Any]]:
    return list(map(json.loads, PUBLIC_FILE.read_text("utf-8").splitlines()))


@cache
def _public_positions() -> set[Position]:
    return {position for position, _ in _solved_form(PUBLIC, PUZZLES)}


def _position(fields: list[Any]) -> Position:
    return Position._make(tuple(field) if isinstance(field, list) else field for field in fields)


if __name__ == "__main__":
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in solve_form(PUBLIC, PUZZLES))
    PUBLIC_FILE.write_text("".join(lines), "utf-8")
