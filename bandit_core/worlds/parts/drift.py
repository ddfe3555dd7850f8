"""Drifting clicks: the best arm trades its rate with one of the worst."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from bandit_core.settings import Form, setting
from bandit_core.worlds.parts.change import Change
from bandit_core.worlds.parts.rates import Rates
from bandit_core.worlds.streams import Floats, Stream


class Drift(Change):
    """Trades the best arm's rate with one of the three worst, at once or gradually."""

    drift: Literal["swap", "smooth"] = setting(
        "swap",
        "Drift",
        "The best arm trades rates with a bad one: at once, near the middle of the episode (swap), "
        "or slowly, over all of it (smooth).",
        Form({"swap": "At once (swap)", "smooth": "Slowly (smooth)"}),
    )

    def means(self, start: Rates, seeds: Sequence[int], horizon: int) -> Floats:
        stream = Stream("drift", seeds)
        rows = np.arange(len(seeds))
        rates, ranking = start.at_the_start(seeds), start.ranking(seeds)
        best, worst = ranking[:, 0], ranking[:, 1:][:, -3:]
        partner = worst[rows, stream.integers(worst.shape[1], 1)[:, 0]]
        traded = rates.copy()
        traded[rows, best], traded[rows, partner] = rates[rows, partner], rates[rows, best]

        t = np.arange(horizon)
        done = t[None] / (horizon - 1)
        if self.drift == "swap":
            done = np.where(t < np.round(horizon * (0.4 + 0.2 * stream.uniform(1))), 0.0, 1.0)
        means: Floats = rates[:, None] * (1 - done[:, :, None]) + traded[:, None] * done[:, :, None]
        return means
