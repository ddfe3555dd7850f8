"""One standard test less another: in the score, in its two parts and in each skill.

Two tests of one form are paired, puzzle by puzzle and game by game. Others are independent.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import NamedTuple

import numpy as np
import scipy

from bandit_core.analysis.intervals import Verdict, holm, tidy
from bandit_core.analysis.scoring.marking import Marks
from bandit_core.analysis.scoring.puzzle_marks import (
    Answer,
    by_skill,
    points_by_position,
    stratified_mean,
)
from bandit_core.analysis.scoring.scores import BAD_GAME
from bandit_core.analysis.verdicts.boundaries import ALPHA

POWER = 0.8
SCORE, GAMES, PUZZLES = PARTS = ("score", "games", "puzzles")

PointsLost = Mapping[str, Mapping[int, float]]  # by section, and then by seed


class Estimate(NamedTuple):
    """A mean, its variance, and that variance's degrees of freedom."""

    mean: float
    variance: float
    freedom: float

    def quantile(self, share: float) -> float:
        """The value below which this share of its t distribution lies."""
        return float(scipy.special.stdtrit(self.freedom, share))

    @property
    def p_below_zero(self) -> float:
        """The one-sided p-value, which is small where the mean is clearly negative."""
        return float(scipy.special.stdtr(self.freedom, self.mean / math.sqrt(self.variance)))


@dataclass(frozen=True)
class ScoreDifference:
    """A difference with its 95% interval. Its verdict is corrected for the others."""

    mean: float
    low: float
    high: float
    verdict: Verdict


@dataclass(frozen=True)
class Differences:
    """The first test less the second."""

    by_name: dict[str, ScoreDifference]  # the three parts, and then the skills
    worse: list[str]  # the score and the skills that fail the one-sided gate
    detectable: dict[str, float]  # for the score and each skill, the drop that the gate finds
    paired_games: int
    paired_puzzles: bool


def differences(first: Marks, second: Marks) -> Differences:
    """Compare two finished tests of version 2."""
    games, paired_games = _games(first.points_lost, second.points_lost)
    paired = {own.puzzle for own in first.answers} == {own.puzzle for own in second.answers}
    puzzles = _puzzles(first.answers, second.answers, paired)
    theirs = by_skill(second.answers)
    skills = {
        skill: _puzzles(own, theirs[skill], paired)
        for skill, own in by_skill(first.answers).items()
    }
    score = _weighted_sum([(0.5, games), (0.5, puzzles)])
    every = {SCORE: score, GAMES: games, PUZZLES: puzzles, **skills}
    gated = {SCORE: score, **skills}
    two_sided = holm([2 * min(own.p_below_zero, 1 - own.p_below_zero) for own in every.values()])
    one_sided = holm([own.p_below_zero for own in gated.values()])
    positions = len(points_by_position(first.answers))
    # The puzzles are half of the score, so a quarter of their variance is its.
    counts = {SCORE: 4 * positions, **dict.fromkeys(skills, positions // len(skills))}
    return Differences(
        by_name=dict(zip(every, map(_judged, every.values(), two_sided), strict=True)),
        worse=[name for name, p_value in zip(gated, one_sided, strict=True) if p_value < ALPHA],
        detectable={
            name: _detectable(own, counts[name], len(gated)) for name, own in gated.items()
        },
        paired_games=paired_games,
        paired_puzzles=paired,
    )


def _judged(estimate: Estimate, p_value: float) -> ScoreDifference:
    mean, margin = estimate.mean, estimate.quantile(0.975) * math.sqrt(estimate.variance)
    verdict: Verdict = "open" if p_value >= ALPHA else "beats" if mean > 0 else "loses to"
    return ScoreDifference(tidy(mean), tidy(mean - margin), tidy(mean + margin), verdict)


def _detectable(estimate: Estimate, positions: int, tests: int) -> float:
    """The drop, coming from the puzzles, that fails the gate 80% of the time.

    A drop of d points loses d% of the positions, which adds d(100 - d) to one position's variance.
    """
    multiple = estimate.quantile(1 - ALPHA / tests) + estimate.quantile(POWER)
    drop = 0.0
    for _ in range(20):
        drop = min(100, multiple * math.sqrt(estimate.variance + drop * (100 - drop) / positions))
    return tidy(drop)


def _puzzles(first: Sequence[Answer], second: Sequence[Answer], paired: bool) -> Estimate:
    ours, theirs = points_by_position(first), points_by_position(second)
    if paired:
        return _of_positions({position: ours[position] - theirs[position] for position in ours})
    return _weighted_sum([(1, _of_positions(ours)), (-1, _of_positions(theirs))])


def _of_positions(points: dict[tuple[float, int], float]) -> Estimate:
    mean, error = stratified_mean(points)
    return Estimate(mean, error**2, len(points) - len({margin for margin, _ in points}))


def _games(first: PointsLost, second: PointsLost) -> tuple[Estimate, int]:
    """The difference in the games, and how many were paired. If any were, only those count."""
    paired = [
        [second[section][seed] - lost for seed, lost in own.items() if seed in second[section]]
        for section, own in first.items()
    ]
    if all(paired):
        return _of_sections(paired), sum(map(len, paired))
    ours, theirs = ([[*own.values()] for own in test.values()] for test in (first, second))
    return _weighted_sum([(-1, _of_sections(ours)), (1, _of_sections(theirs))]), 0


def _of_sections(sections: Sequence[Sequence[float]]) -> Estimate:
    """The mean of the sections' means. One unseen bad game is added to the variance."""
    games = [game for own in sections for game in own]
    samples = sections if min(map(len, sections)) > 1 else [games]
    means = (Estimate(fmean(own), variance(own) / len(own), len(own) - 1) for own in samples)
    unseen = Estimate(0, (BAD_GAME / len(games)) ** 2, len(games) - 1)
    return _weighted_sum([*((1 / len(samples), mean) for mean in means), (1, unseen)])


def _weighted_sum(terms: Iterable[tuple[float, Estimate]]) -> Estimate:
    """The sum of independent estimates, each times its weight, with Welch's degrees of freedom."""
    weights, estimates = zip(*terms, strict=True)
    means, variances, freedoms = np.array(estimates).T
    variances = variances * np.square(weights)
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()
    return Estimate(float(means @ weights), float(variances.sum()), float(freedom))
