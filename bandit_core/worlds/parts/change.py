"""The part of a click world that moves the rates during an episode."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from bandit_core.worlds.parts.part import Part
from bandit_core.worlds.parts.rates import Rates
from bandit_core.worlds.streams import Floats


class Change(Part):
    """How the click rates move during an episode. A subclass overrides `means`."""

    moves: ClassVar[bool] = True

    def means(self, start: Rates, seeds: Sequence[int], horizon: int) -> Floats:
        """The true click rates, with shape (seeds, rounds, arms)."""
        return np.broadcast_to(
            start.at_the_start(seeds)[:, None], (len(seeds), horizon, start.count)
        )


class NoChange(Change):
    """Keeps the click rates the same in every round."""

    moves = False
