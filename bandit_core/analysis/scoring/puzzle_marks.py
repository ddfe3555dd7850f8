"""What a player's answers to the puzzles come to: in all, by skill and by margin."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from bandit_core.analysis.intervals import tidy
from bandit_core.analysis.scoring.scores import Score
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.simulate import Chooser
from bandit_core.prompts.battery import Puzzles
from bandit_core.prompts.puzzles.forms import MARGINS, form_puzzles
from bandit_core.prompts.puzzles.puzzle import Puzzle
from bandit_core.prompts.puzzles.random_positions import SKILLS
from bandit_core.store import Store
from bandit_core.store.records import AnyRun

CLEAR_LEANING = 0.01  # the p-value below which a skill's mistakes lean one way; five are tested


class Answer(NamedTuple):
    """A puzzle, and the arm that was played. An invalid answer plays a random one."""

    puzzle: Puzzle
    arm: int
    invalid: bool = False

    @property
    def is_right(self) -> bool:
        """Whether the arm was the better one."""
        return self.arm == self.puzzle.best


def answers_in(store: Store, run: AnyRun) -> list[Answer]:
    """The run's answers so far, in order. It has none unless it is of puzzles."""
    if not isinstance(run.setup, Puzzles):
        return []
    asked = zip(run.setup.puzzles(run.seed), store.moves(run.id), strict=False)
    return [Answer(puzzle, move.arm, bool(move.fallback)) for puzzle, move in asked]


def comparators_answers(comparator: str, form: int) -> list[Answer]:
    """What a comparator answers to the form's puzzles."""
    policy = COMPARATORS[comparator].policy
    assert not isinstance(policy, Told), "a reference line answers no puzzle"
    chooser = Chooser(comparator, policy, [0], 2)
    puzzles = form_puzzles(form, singly=False)
    return [Answer(puzzle, int(chooser.choose(puzzle.seen)[0])) for puzzle in puzzles]


def answers_by_the_known_rate(form: int) -> list[Answer]:
    """Those of a rule that ignores the uncertain arm, and takes the known one above a half."""
    return [
        Answer(puzzle, puzzle.known_arm if puzzle.known_rate > 0.5 else puzzle.uncertain_arm)
        for puzzle in form_puzzles(form, singly=False)
    ]


def points_by_position(answers: Iterable[Answer]) -> dict[tuple[float, int], float]:
    """Each position's points, by its margin and number: 100 if right, -100 if wrong.

    A pair gets the mean of its two puzzles. The positions are independent of one another.
    """
    points = defaultdict[tuple[float, int], list[int]](list)
    for answer in answers:
        points[answer.puzzle.margin, answer.puzzle.pair].append(100 if answer.is_right else -100)
    return {position: sum(own) / len(own) for position, own in points.items()}


def stratified_mean(points: dict[tuple[float, int], float]) -> tuple[float, float]:
    """The mean over the margins of each one's mean points, and its standard error.

    Every form has the same number at each margin, so only the variance within a margin counts.
    Two unseen positions, each 100 from the rest, are added to it, for answers that all agree.
    """
    by_margin = defaultdict[float, list[float]](list)
    for (margin, _), value in points.items():
        by_margin[margin].append(value)
    groups = list(by_margin.values())
    variances = [np.var(own, ddof=1) / len(own) if own[1:] else 100**2 for own in groups]
    variance = sum(variances) / len(groups) ** 2 + 2 * (100 / len(points)) ** 2
    return float(np.mean([np.mean(own) for own in groups])), math.sqrt(variance)


def puzzles_score(answers: Iterable[Answer]) -> Score:
    """The answers' score, with its 95% interval over other forms. It needs at least one."""
    mean, error = stratified_mean(points_by_position(answers))
    return Score(
        tidy(mean), tidy(max(mean - 1.96 * error, -100)), tidy(min(mean + 1.96 * error, 100))
    )


def by_skill(answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    """The answers of each skill that has any."""
    return _grouped(answers, SKILLS, lambda puzzle: puzzle.position.skill)


def by_margin(answers: Sequence[Answer]) -> dict[str, list[Answer]]:
    """The answers at each margin that has any, the widest first."""
    return _grouped(answers, map(str, MARGINS), lambda puzzle: str(puzzle.margin))


def _grouped(
    answers: Sequence[Answer], names: Iterable[str], name_of: Callable[[Puzzle], str]
) -> dict[str, list[Answer]]:
    groups = {name: [own for own in answers if name_of(own.puzzle) == name] for name in names}
    return {name: own for name, own in groups.items() if own}


def leaning(answers: Iterable[Answer]) -> int:
    """1 if the mistakes clearly overvalue the uncertain arm, -1 if they undervalue it, or else 0.

    It is a sign test, since half of the puzzles allow each kind of mistake.
    """
    under = [answer.puzzle.below for answer in answers if not (answer.is_right or answer.invalid)]
    fewer = min(sum(under), len(under) - sum(under))
    if not under or 2 * scipy.special.bdtr(fewer, len(under), 0.5) >= CLEAR_LEANING:
        return 0
    return -1 if sum(under) > fewer else 1
