"""What a player's own history says of each click rate, under a Beta prior."""

from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats

QUANTILES = (np.arange(200) + 0.5) / 200  # at which the chance of being best is summed


@dataclass(frozen=True)
class Posterior:
    """One rate's posterior: a mixture of Beta(a, b[i]), each with its weight.

    It has one component, unless only clicks are reported. Then a silent pull may be a miss or a
    click still to come, and there is a component for each number of misses that may be among them.
    """

    a: float
    b: Floats
    weights: Floats

    @property
    def mean(self) -> float:
        """The expected rate."""
        return float(self.weights @ (self.a / (self.a + self.b)))

    @property
    def nearest_beta(self) -> tuple[float, float]:
        """The shapes of the one Beta distribution that has the same mean and variance."""
        total = self.a + self.b
        mean = self.mean
        variance = self.weights @ (self.a * (self.a + 1) / (total * (total + 1))) - mean**2
        size = float(mean * (1 - mean) / variance - 1)
        return mean * size, (1 - mean) * size

    def draw(self, which: Floats, quantile: Floats) -> Floats:
        """A rate for each pair of uniform numbers: one picks the component, and one the rate."""
        b = self.b[np.searchsorted(self.weights.cumsum()[:-1], which)]
        # Rounded, since the last digits vary between versions of SciPy.
        return scipy.special.betaincinv(self.a, b, quantile).round(6).astype(np.float64)


def posteriors(seen: Observation, prior: tuple[float, float], segment: int = 0) -> list[Posterior]:
    """Each arm's posterior in one segment, from a batch of one."""
    own = seen.in_segment(np.array([segment]))
    found = []
    for arm in range(own.pulls.shape[1]):
        clicks = own.reward[0, arm]
        a, b = prior[0] + clicks, prior[1] + own.reported[0, arm] * own.readers - clicks
        # Each silent pull has had time to report with its own chance, and if so it was a miss.
        by_misses = np.ones(1)
        for chance in _chances_of_having_reported(seen, arm, segment):
            by_misses = np.convolve(by_misses, [1 - chance, chance])
        possible = np.flatnonzero(by_misses)
        shapes = b + own.readers * possible
        log_weights = np.log(by_misses[possible]) + scipy.special.betaln(a, shapes)
        found.append(Posterior(a, shapes, scipy.special.softmax(log_weights)))
    return found


def _chances_of_having_reported(seen: Observation, arm: int, segment: int) -> Floats:
    """For each silent pull of the arm, the chance that a click would have been reported by now."""
    if seen.ripe is None:  # misses are reported too, so a pending pull says nothing of the rate
        return np.zeros(0)
    assert seen.history, "live play has one"
    assert seen.delay, "where only clicks are reported, it is stated"
    ages = seen.history.pending_ages(arm)
    if seen.history.segments is not None:
        ages = ages[seen.history.segments[-ages] == segment]
    [shares] = seen.delay.arrival_shares(seen.horizon).values()
    return shares[ages - 1]


def chance_of_being_best(arms: list[Posterior], arm: int) -> float:
    """The posterior probability that this arm has the highest rate, to about 0.002.

    A mixture is taken as its nearest Beta distribution.
    """
    shapes = np.array([posterior.nearest_beta for posterior in arms])
    rates = scipy.special.betaincinv(shapes[arm, 0], shapes[arm, 1], QUANTILES)
    a, b = np.delete(shapes, arm, axis=0).T[:, :, None]
    return float(scipy.special.betainc(a, b, rates).prod(axis=0).mean())
