"""95% intervals of a mean, and what they allow one to say about paired differences."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from bandit_core.worlds.streams import Floats, Stream

MIN_SEEDS = 5  # below this, a bootstrap interval says more than the data do
RESAMPLES, BLOCK = 5_000, 100

Verdict = Literal["beats", "loses to", "open", "too few seeds", "reference line"]


@dataclass(frozen=True)
class Interval:
    """The lower and upper bounds of a confidence interval."""

    low: float
    high: float

    def times(self, factor: float) -> "Interval":
        """The interval of the quantity times `factor`, which may be negative."""
        return Interval(*sorted([factor * self.low, factor * self.high]))

    def widened(self, centre: float, factor: float) -> "Interval":
        """A copy with each bound `factor` times as far from the centre."""
        return Interval(
            *(tidy(centre + factor * (bound - centre)) for bound in (self.low, self.high))
        )


def bounds(interval: Interval | None, prefix: str = "") -> dict[str, float | None]:
    """The interval as the keys `low` and `high` after a prefix, with None where there is none."""
    low, high = (interval.low, interval.high) if interval else (None, None)
    return {f"{prefix}low": low, f"{prefix}high": high}


def tidy(value: float) -> float:
    """The value to nine decimals, so that every machine prints the same digits."""
    return round(float(value), 9) + 0.0


def t_margin(values: Floats) -> Floats:
    """Half the width of the 95% t-interval of the mean over the first axis, of two rows or more."""
    n = len(values)
    margin: Floats = scipy.special.stdtrit(n - 1, 0.975) * values.std(axis=0, ddof=1) / np.sqrt(n)
    return margin


def t_interval(values: Floats) -> Interval | None:
    """The 95% t-interval of the mean of values with shape (n,); None if n is below 2."""
    if len(values) < 2:
        return None
    mean = float(values.mean())
    margin = float(t_margin(values))
    return Interval(tidy(mean - margin), tidy(mean + margin))


def bootstrap_interval(values: Floats) -> Interval | None:
    """The mean's 95% percentile bootstrap interval, from seeded resamples; None below 5 values."""
    if len(values) < MIN_SEEDS:
        return None
    means = np.einsum("rn,n->r", _resamples(len(values)), values) / len(values)
    low, high = np.quantile(means, [0.025, 0.975])
    return Interval(tidy(low), tidy(high))


@lru_cache(maxsize=4)
def _resamples(n: int) -> NDArray[np.uint8]:
    """How often each resample holds each value. Drawn in blocks, which bounds memory."""
    stream = Stream("bootstrap", [0])
    blocks = []
    starts = n * np.arange(BLOCK)[:, None]
    for _ in range(RESAMPLES // BLOCK):
        drawn = starts + stream.integers(n, BLOCK, n)[0]
        blocks.append(np.bincount(drawn.ravel(), minlength=BLOCK * n).astype(np.uint8))
    return np.concatenate(blocks).reshape(RESAMPLES, n)


@dataclass(frozen=True)
class Paired:
    """A player's regret less another's, seed by seed: below zero, the player did better."""

    differences: tuple[float, ...]
    mean: float
    reference: bool = False  # the other side knew more than a player can
    widening: float = 1  # of both intervals, to allow for several looks

    @cached_property  # most comparisons are never asked for it, and it is most of their time
    def bootstrap(self) -> Interval | None:
        """The 95% percentile bootstrap interval of the mean; None with too few seeds."""
        return self._interval_by(bootstrap_interval)

    @cached_property
    def t(self) -> Interval | None:
        """The 95% t-interval of the mean; None with too few seeds."""
        return self._interval_by(t_interval)

    def _interval_by(self, method: Callable[[Floats], Interval | None]) -> Interval | None:
        found = method(np.array(self.differences)) if len(self.differences) >= MIN_SEEDS else None
        return found.widened(self.mean, self.widening) if found and self.widening != 1 else found

    @property
    def interval(self) -> Interval | None:
        """The t-interval, which is the wider."""
        return self.t

    @property
    def intervals(self) -> Sequence[Interval | None]:
        """The bootstrap interval and the t-interval."""
        return self.bootstrap, self.t

    def widened(self, factor: float) -> "Paired":
        """A copy whose two intervals are `factor` times as wide."""
        return replace(self, widening=self.widening * factor)

    @property
    def verdict(self) -> Verdict:
        """Which side of zero both intervals lie on. On few seeds the bootstrap is too narrow."""
        if self.reference:
            return "reference line"
        if not (self.bootstrap and self.t):
            return "too few seeds"
        if max(self.bootstrap.high, self.t.high) < 0:
            return "beats"
        return "loses to" if min(self.bootstrap.low, self.t.low) > 0 else "open"

    @property
    def p_value(self) -> float:
        """The p-value of the two-sided paired t-test; 1 with too few seeds for a verdict."""
        if not self.t or self.mean == 0:
            return 1.0
        if np.ptp(self.differences) < 1e-8:  # the same on every seed, so its error is zero
            return 0.0
        n = len(self.differences)
        t = np.mean(self.differences) / np.sqrt(np.var(self.differences) * (n / (n - 1)) / n)
        return 2 * float(scipy.special.stdtr(n - 1, -abs(t)))

    @property
    def seeds_to_settle(self) -> int | None:
        """Fresh seeds for 80% power of the t-test, at the observed mean and variance.

        None unless the verdict is open.
        """
        if self.verdict != "open" or self.mean == 0:
            return None
        spread = float(np.std(self.differences, ddof=1))
        z = float(scipy.special.ndtri(0.975) + scipy.special.ndtri(0.8))
        # Two more than the normal formula gives, as a t-test needs (Guenther, 1981).
        return max(MIN_SEEDS, math.ceil((z * spread / self.mean) ** 2 + 2))


def paired(differences: Floats, reference: bool = False) -> Paired:
    """The mean of paired differences, of shape (seeds,), with its bootstrap and t-intervals.

    With `reference`, the rival knew more than a player can, so there is no verdict.
    """
    rounded = np.round(differences, 9) + 0.0  # a float's last bits must not earn a verdict
    return Paired(tuple(rounded.tolist()), tidy(rounded.mean()), reference)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjusted p-values, in the order given."""
    adjusted = list(p_values)
    highest = 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def detectable(spread: float, seeds: int, comparisons: int) -> float | None:
    """The smallest mean that a t-test finds with 80% power, at 5% divided among the comparisons.

    That is (t(1 - 0.025 / comparisons) + t(0.8)) x spread / sqrt(seeds), where `spread` is one
    seed's standard deviation. None with too few seeds for a verdict.
    """
    if seeds < MIN_SEEDS:
        return None
    t = scipy.special.stdtrit(seeds - 1, 1 - 0.025 / comparisons) + scipy.special.stdtrit(
        seeds - 1, 0.8
    )
    return float(t * spread / math.sqrt(seeds))
