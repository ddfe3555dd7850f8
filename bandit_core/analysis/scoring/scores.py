"""Scores and their 95% intervals, on a scale from 0 for random play to 100 for the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import scipy

from bandit_core.analysis.intervals import tidy
from bandit_core.analysis.verdicts.probe_effects import paired_effect
from bandit_core.worlds.streams import Floats

BAD_GAME = 50  # points that a game which was not seen might lose


@dataclass(frozen=True)
class Score:
    """An estimate, with the bounds of its 95% interval. One game alone gives none."""

    mean: float
    low: float | None
    high: float | None

    def is_clearly_above(self, other: "Score", pairs: int = 1) -> bool:
        """Whether this less the other lies above zero, at 5% divided among so many pairs."""
        if self.low is None or other.high is None:
            return False
        widened = scipy.special.ndtri(0.025 / pairs) / scipy.special.ndtri(0.025)
        margin = math.hypot(self.mean - self.low, other.high - other.mean)
        return bool(self.mean - other.mean > widened * margin)


def games_score(points_lost: Sequence[Floats]) -> Score:
    """100 less the mean of the sections' mean losses. Each array has a loss for each game.

    The interval is a t-interval with Welch's degrees of freedom. Losses are skewed, and a
    few games often miss the rare bad one. So the lower bound is that of the same games and one
    more, which loses as much as the worst did and at least `BAD_GAME`.
    """
    mean, margin = _mean_and_margin(points_lost)
    if margin is None:
        return Score(tidy(100 - mean), None, None)
    worst = int(np.argmax([section.max() for section in points_lost]))
    unlucky = list(points_lost)
    unlucky[worst] = np.append(unlucky[worst], max(unlucky[worst].max(), BAD_GAME))
    unlucky_mean, unlucky_margin = _mean_and_margin(unlucky)
    most = max(mean + margin, unlucky_mean + (unlucky_margin or 0))
    return Score(tidy(100 - mean), tidy(100 - most), tidy(100 - mean + margin))


def _mean_and_margin(samples: Sequence[Floats]) -> tuple[float, float | None]:
    """The mean of the samples' means, and its 95% margin of error if that can be known."""
    mean = float(np.mean([sample.mean() for sample in samples]))
    sizes = np.array(list(map(len, samples)))
    if sizes.min() < 2:  # a section with no variance of its own, so all count as one sample
        return mean, _mean_and_margin([np.concatenate(samples)])[1] if len(samples) > 1 else None
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes
    if not variances.any():
        return mean, 0.0
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    error = math.sqrt(variances.sum()) / len(samples)
    return mean, float(scipy.special.stdtrit(freedom, 0.975) * error)


def probes_score(differences: Sequence[int]) -> Score:
    """Version 1's score for its probes: 100 times their effect, with its interval."""
    found = paired_effect(differences)
    bounds = (found.effect or 0, found.interval.low, found.interval.high)
    return Score(*(tidy(100 * bound) for bound in bounds))


def mean_score(games: Score, puzzles: Score) -> Score:
    """The mean of two independent scores.

    On each side, their margins are added in quadrature (Zou and Donner, 2008), which keeps a skew.
    """
    mean = (games.mean + puzzles.mean) / 2
    if games.low is None or games.high is None or puzzles.low is None or puzzles.high is None:
        return Score(tidy(mean), None, None)
    below = math.hypot(games.mean - games.low, puzzles.mean - puzzles.low) / 2
    above = math.hypot(games.high - games.mean, puzzles.high - puzzles.mean) / 2
    return Score(tidy(mean), tidy(mean - below), tidy(mean + above))


def ranks(scores: Sequence[Score]) -> list[int]:
    """For each score, from the highest down: one more than the number that are clearly above it.

    Every pair is a chance to err, so each is tested at 5% divided by their number (Bonferroni).
    None ranks better than a higher score, or a wide interval would buy a rank.
    """
    pairs = max(1, math.comb(len(scores), 2))
    above = (sum(other.is_clearly_above(score, pairs) for other in scores) for score in scores)
    return [1 + count for count in accumulate(above, max)]
