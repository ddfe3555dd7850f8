"""Thompson sampling from guessed click rates (after Ye, Yoganarasimhan and Zheng, 2024)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Scores
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats

DRAWS = "guesses"  # one stream for a model and its control, so that equal guesses play alike


def centred(guesses: Sequence[float], base_rate: float) -> Floats:
    """Scale the guesses so that their mean is the base rate, and cap each at 1."""
    return np.minimum(base_rate * len(guesses) * np.divide(guesses, sum(guesses)), 1)


@dataclass(frozen=True)
class FromGuesses:
    """Thompson sampling that starts as if `strength` readers had clicked at each guessed rate."""

    rates: Mapping[int, Floats]  # by seed, one for each label
    strength: int

    def __call__(self, seen: Observation, draws: Draws) -> Scores:
        imagined = self.strength * np.array([self.rates[seed] for seed in draws.seeds])
        clicks = imagined + seen.reward
        return draws.beta(1 + clicks, 1 + self.strength + seen.trials - clicks)

    def __deepcopy__(self, memo: object) -> "FromGuesses":
        return self  # it remembers nothing
