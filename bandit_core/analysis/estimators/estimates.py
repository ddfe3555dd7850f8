"""Estimates of expected regret, one for each seed, and the t-test of their mean."""

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy
from numpy.typing import ArrayLike

from bandit_core.analysis.intervals import MIN_SEEDS, Interval, Verdict, detectable, tidy
from bandit_core.worlds.streams import Floats

UNSEEN = 0.25  # the weight of one more, unseen seed on which the adjustment fails
MOST_SEEDS = 1_000  # beyond which a difference is too close to settle


@dataclass(frozen=True)
class Estimates:
    """An estimate of regret, or of a difference in it, for each seed.

    Each array has shape (seeds,). The variances come from simulation, and may be zero.
    """

    seeds: tuple[int, ...]
    values: Floats
    played: Floats  # the same quantity as it was played, before any adjustment
    least_variance: Floats  # a lower bound on each value's variance
    plain_variance: Floats  # of each value, on a rare seed where the method fails
    example: str = ""  # a sentence that shows, on one seed, how the two differ

    def on(self, seeds: Collection[int]) -> "Estimates":
        """The estimates of these seeds alone."""
        kept = [seed in seeds for seed in self.seeds]
        arrays = (self.values, self.played, self.least_variance, self.plain_variance)
        values, played, least, plain = (array[kept] for array in arrays)
        return Estimates(
            tuple(seed for seed in self.seeds if seed in seeds), values, played, least, plain
        )


Terms = Sequence[tuple[float, Estimates]]  # each with its weight, all on the same seeds


def as_played(seeds: Sequence[int], regret: ArrayLike) -> Estimates:
    """Each seed's regret as its own estimate, with no adjustment."""
    values = np.asarray(regret, dtype=np.float64)
    zeros = np.zeros(len(seeds))
    return Estimates(tuple(seeds), values, values, zeros, zeros)


def independent_sum(terms: Terms) -> Estimates:
    """The weighted sum, seed by seed, of terms whose errors are independent: variances add."""
    weights = np.array([weight for weight, _ in terms])[:, None]
    return Estimates(
        terms[0][1].seeds,
        (weights * [term.values for _, term in terms]).sum(axis=0),
        (weights * [term.played for _, term in terms]).sum(axis=0),
        (weights**2 * [term.least_variance for _, term in terms]).sum(axis=0),
        (weights**2 * [term.plain_variance for _, term in terms]).sum(axis=0),
    )


def paired_sum(terms: Terms) -> Estimates:
    """The weighted sum, seed by seed, of terms that share their luck, so that errors cancel.

    The simulated variances are scaled by the share that does not cancel in the runs as played:
    Var(sum of w x) / sum of w² Var(x), and at most 1. For two identical players it is 0.
    """
    total = independent_sum(terms)
    together = float(total.played.round(9).var())
    apart = sum(weight**2 * float(term.played.round(9).var()) for weight, term in terms)
    share = min(together / apart, 1) if apart else float(total.played.round(9).any())
    return replace(
        total,
        least_variance=share * total.least_variance,
        plain_variance=share * total.plain_variance,
    )


@dataclass(frozen=True)
class Spread:
    """The variance of one seed's estimate, after and before adjustment."""

    variance: float  # after any adjustment
    plain_variance: float = 0  # before it; 0 where nothing is adjusted

    def on(self, seeds: int) -> float:
        """One seed's standard deviation: sqrt(variance + plain_variance / (4 seeds)).

        The second term allows for a rare seed, on which the adjustment fails, that so few may miss.
        """
        return math.sqrt(self.variance + UNSEEN * self.plain_variance / seeds)


@dataclass(frozen=True)
class TTest:
    """A t-test of the mean of some differences. Below zero, the player did better."""

    differences: tuple[float, ...]
    mean: float
    spread: Spread
    reference: bool = False  # the other side knew more than a player can
    widening: float = 1  # of the interval, to allow for several looks

    def widened(self, factor: float) -> "TTest":
        """A copy of the test whose interval is `factor` times as wide."""
        return replace(self, widening=self.widening * factor)

    @property
    def error(self) -> float:
        """The standard error of the mean, from the widened standard deviation."""
        return self.spread.on(n := len(self.differences)) / math.sqrt(n)

    @property
    def interval(self) -> Interval | None:
        """The 95% t-interval of the mean; None with too few seeds."""
        if (n := len(self.differences)) < MIN_SEEDS:
            return None
        margin = float(scipy.special.stdtrit(n - 1, 0.975)) * self.error * self.widening
        return Interval(tidy(self.mean - margin), tidy(self.mean + margin))

    @property
    def intervals(self) -> Sequence[Interval | None]:
        """Every interval that the verdict rests on: here, one."""
        return (self.interval,)

    @property
    def verdict(self) -> Verdict:
        """Which side of zero the interval lies on, or "open" if it holds zero."""
        if self.reference:
            return "reference line"
        if not (interval := self.interval):
            return "too few seeds"
        return "beats" if interval.high < 0 else "loses to" if interval.low > 0 else "open"

    @property
    def p_value(self) -> float:
        """The two-sided p-value; 1 where there are too few seeds for a verdict."""
        if (n := len(self.differences)) < MIN_SEEDS or self.mean == 0:
            return 1.0
        return 2 * float(scipy.special.stdtr(n - 1, -abs(self.mean) / max(self.error, 1e-12)))

    @property
    def seeds_to_settle(self) -> int | None:
        """Fresh seeds for 80% power of this test, at the observed mean and variance.

        None unless the verdict is open, or if over 1,000 would be needed.
        """
        counts: Sequence[int] = range(MIN_SEEDS, MOST_SEEDS + 1) if self.verdict == "open" else []

        def settles(seeds: int) -> bool:
            return (detectable(self.spread.on(seeds), seeds, 1) or 0) < abs(self.mean)

        fewest = bisect_left(counts, True, key=settles)
        return counts[fewest] if fewest < len(counts) else None


def t_test(estimates: Estimates, reference: bool = False) -> TTest:
    """The one-sample t-test of the estimates' mean, widened by `Spread.on`.

    The variance is the sample variance, or the mean simulated variance if that is larger. With
    `reference`, the rival knew more than a player can, so there is no verdict.
    """
    values = np.round(estimates.values, 9) + 0.0
    variance = max(values.var(ddof=1) if len(values) > 1 else 0, estimates.least_variance.mean())
    spread = Spread(float(variance), float(estimates.plain_variance.mean()))
    return TTest(tuple(values.tolist()), tidy(values.mean()), spread, reference)
