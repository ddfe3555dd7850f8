"""Luck-adjusted differences, and an interval that allows for what a few seeds have not shown."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.analysis.intervals import MIN_SEEDS, Interval, Verdict, detectable, tidy
from bandit_core.worlds.streams import Floats

UNSEEN = 0.25  # of a run's plain variance: the weight of one more seed on which the twin is wrong
MOST_SEEDS = 1_000  # beyond which a difference is too close to settle


@dataclass(frozen=True)
class Spread:
    """How one seed's estimate varies."""

    variance: float  # after the adjustment
    plain_variance: float  # before it

    def on(self, seeds: int) -> float:
        """The widened standard deviation. A twin that nearly fits is far out on a rare seed."""
        return math.sqrt(self.variance + UNSEEN * self.plain_variance / seeds)


@dataclass(frozen=True)
class Estimates:
    """Of expected regret, one a seed."""

    values: Floats
    known: Spread  # what the replays show of it, which is no more than the truth


def combined(*terms: tuple[float, Estimates]) -> Estimates:
    """A weighted sum, seed by seed."""
    known = Spread(
        sum(weight**2 * it.known.variance for weight, it in terms),
        sum(weight**2 * it.known.plain_variance for weight, it in terms),
    )
    return Estimates(np.sum([weight * it.values for weight, it in terms], axis=0), known)


@dataclass(frozen=True)
class Adjusted:
    """A player's adjusted regret less another's: below zero, the player did better."""

    differences: tuple[float, ...]
    mean: float
    spread: Spread
    reference: bool = False  # the other side knew more than a player can

    @property
    def error(self) -> float:
        return self.spread.on(n := len(self.differences)) / math.sqrt(n)

    @property
    def interval(self) -> Interval | None:
        if (n := len(self.differences)) < MIN_SEEDS:
            return None
        margin = float(scipy.special.stdtrit(n - 1, 0.975)) * self.error
        return Interval(tidy(self.mean - margin), tidy(self.mean + margin))

    @property
    def intervals(self) -> Sequence[Interval | None]:
        return (self.interval,)

    @property
    def verdict(self) -> Verdict:
        if self.reference:
            return "reference line"
        if not (interval := self.interval):
            return "too few seeds"
        return "beats" if interval.high < 0 else "loses to" if interval.low > 0 else "open"

    @property
    def p_value(self) -> float:
        """Two-sided; 1 where there are too few seeds for a verdict."""
        if (n := len(self.differences)) < MIN_SEEDS or self.mean == 0:
            return 1.0
        return 2 * float(scipy.special.stdtr(n - 1, -abs(self.mean) / max(self.error, 1e-12)))

    @property
    def seeds_to_settle(self) -> int | None:
        """Fresh seeds for an 80% chance of a verdict, if the difference is as it looks now."""
        counts: Sequence[int] = range(MIN_SEEDS, MOST_SEEDS + 1) if self.verdict == "open" else []

        def settles(seeds: int) -> bool:
            return (detectable(self.spread.on(seeds), seeds, 1) or 0) < abs(self.mean)

        fewest = bisect_left(counts, True, key=settles)
        return counts[fewest] if fewest < len(counts) else None


def adjusted(estimates: Estimates, reference: bool = False) -> Adjusted:
    """The seeds' own variance counts, unless the replays show that it must be more."""
    values, known = np.round(estimates.values, 9) + 0.0, estimates.known
    variance = max(values.var(ddof=1) if len(values) > 1 else 0, known.variance)
    spread = Spread(float(variance), float(known.plain_variance))
    return Adjusted(tuple(values.tolist()), tidy(values.mean()), spread, reference)


def difference(one: Estimates, other: Estimates, reference: bool = False) -> Adjusted:
    return adjusted(combined((1, one), (-1, other)), reference)
