"""Drifting clicks: the best arm trades its rate with one of the worst."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.streams import Floats, Stream


class DriftSetup(ClickSetup):
    title = "Drifting clicks"
    kind = "drift"

    world: str = Field("drift", pattern="^drift$")
    drift: Literal["swap", "smooth"] = Field(
        "swap", description="The best arm trades rates with a bad one: at once, or slowly"
    )

    def means(self, seeds: Sequence[int]) -> Floats:
        stream, rows, rates = Stream("drift", seeds), np.arange(len(seeds)), np.array(self.rates)
        best, worst = self.ranking()[0], self.ranking()[1:][-3:]
        partner = worst[stream.integers(len(worst), 1)[:, 0]]
        traded = np.tile(rates, (len(seeds), 1))
        traded[rows, best], traded[rows, partner] = rates[partner], rates[best]

        t = np.arange(self.horizon)
        done = t[None] / (self.horizon - 1)
        if self.drift == "swap":
            done = np.where(t < np.round(self.horizon * (0.4 + 0.2 * stream.uniform(1))), 0.0, 1.0)
        means: Floats = rates * (1 - done[:, :, None]) + traded[:, None] * done[:, :, None]
        return means
