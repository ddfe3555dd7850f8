"""The part of a click world that holds feedback up."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import ValidationInfo, field_validator

from bandit_core.settings import Form, setting
from bandit_core.worlds.part import Part
from bandit_core.worlds.rates import SECTION
from bandit_core.worlds.streams import Floats, Ints, Stream

SlowArms = Literal["best", "random"]

SLOW_SHAPE, FAST_SHAPE = 0.2, 1.0
LOST_SHARE = 0.9


class Delay(Part):
    delay: Literal["pareto", "instant", "loss"] = setting(
        "pareto",
        "Delay profile",
        "Late (pareto): feedback takes a random number of rounds, far longer on the slow arms. "
        "Lost (loss): 90% of the slow arm's never comes. A pull is pending until it is reported.",
        Form({"pareto": "Late (pareto)", "instant": "Instant", "loss": "Lost (loss)"}),
    )
    slow_arms: SlowArms = setting(
        "best",
        "Slow arms",
        "Late feedback slows the best and third best arm, and lost feedback hits the best. Random "
        "draws as many by the seed, whatever their rates.",
        Form({"best": "The best", "random": "Random"}, section=SECTION),
    )

    @field_validator("slow_arms")
    @classmethod
    def _no_slow_arms_without_delay(cls, slow_arms: SlowArms, info: ValidationInfo) -> SlowArms:
        # Otherwise one experiment would have two names, and its runs two groups.
        return "best" if info.data.get("delay") == "instant" else slow_arms

    @property
    def slows_the_best(self) -> bool:
        return self.delay != "instant" and self.slow_arms == "best"

    @property
    def loses_the_best(self) -> bool:
        return self.delay == "loss" and self.slow_arms == "best"

    def slow(self, ranking: Ints, seeds: Sequence[int]) -> Ints:
        """Each seed's slow arms: the best and third best, or as many drawn at random."""
        if self.slow_arms == "random":
            order = Stream("slow arms", seeds).permutation(len(ranking))
        else:
            order = np.tile(ranking, (len(seeds), 1))
        return order[:, :1] if self.delay == "loss" else order[:, 0:3:2]

    def draw(self, ranking: Ints, seeds: Sequence[int], horizon: int) -> Ints:
        """Each pull's delay. One of the whole horizon never arrives."""
        arms = len(ranking)
        if self.delay == "instant":
            return np.broadcast_to(np.int64(0), (len(seeds), horizon, arms))
        u = Stream("delays", seeds).uniform(horizon, arms)
        slow = (self.slow(ranking, seeds)[:, :, None] == np.arange(arms)).any(axis=1, keepdims=True)
        if self.delay == "pareto":
            delays = np.floor(u ** (-1 / np.where(slow, SLOW_SHAPE, FAST_SHAPE))) - 1
        else:
            delays = np.where(slow & (u < LOST_SHARE), np.inf, 0)
        # Capped before the cast: a Pareto delay can pass any integer.
        capped: Ints = np.minimum(delays, horizon).astype(np.int64)
        return capped

    def arrival_shares(self, horizon: int) -> dict[str, Floats]:
        """The share of feedback that is in after 0, 1, ... further rounds, by kind of arm."""
        waited = np.arange(horizon, dtype=np.float64)
        at_once = np.ones(horizon)
        if self.delay == "pareto":
            slow, others = (1 - (waited + 2) ** -shape for shape in (SLOW_SHAPE, FAST_SHAPE))
            return {"slow arms": slow, "other arms": others}
        if self.delay == "loss":
            return {"slow arm": at_once * (1 - LOST_SHARE), "other arms": at_once}
        return {"every arm": at_once}
