"""The delayed click bandit: per-arm replay of a synthetic log made from the seed."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from bandit_core.worlds.episode import (
    MAX_ARMS,
    MAX_HORIZON,
    MIN_ARMS,
    MIN_HORIZON,
    Episode,
    Kind,
    Setup,
)
from bandit_core.worlds.streams import Floats, Ints, Stream

Delay = Literal["pareto", "instant", "loss"]
SlowArms = Literal["best", "random"]

DEFAULT_RATES = (0.17, 0.06, 0.33, 0.24, 0.13, 0.55, 0.24, 0.28, 0.395, 0.24)
SLOW_SHAPE, FAST_SHAPE = 0.2, 1.0
LOST_SHARE = 0.9


@dataclass(frozen=True)
class ClickEpisode(Episode):
    """Row k of `luck` and `delays` belongs to an arm's k-th pull, whoever makes it, and when."""

    luck: Floats
    delays: Ints  # a delay of the whole horizon never arrives

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        rows = np.arange(len(arms))
        clicked = self.luck[rows, earlier_pulls, arms] < self.means[rows, t, arms]
        return clicked.astype(np.float64), self.delays[rows, earlier_pulls, arms]


class ClickSetup(Setup):
    title = "Delayed clicks"
    kind: ClassVar[Kind] = "clicks"

    world: str = Field("clicks", pattern="^clicks$")
    horizon: int = Field(200, ge=MIN_HORIZON, le=MAX_HORIZON)
    rates: tuple[float, ...] = DEFAULT_RATES
    delay: Delay = "pareto"
    slow_arms: SlowArms = "best"

    @field_validator("rates", mode="before")
    @classmethod
    def _split_typed_rates(cls, rates: object) -> object:
        if not isinstance(rates, str):
            return rates
        try:
            return [float(word) for word in rates.replace(",", " ").replace(";", " ").split()]
        except ValueError:
            raise ValueError("write numbers with commas between them, as in 0.1, 0.5") from None

    @field_validator("rates")
    @classmethod
    def _check_rates(cls, rates: tuple[float, ...]) -> tuple[float, ...]:
        if not MIN_ARMS <= len(rates) <= MAX_ARMS:
            raise ValueError(f"give {MIN_ARMS} to {MAX_ARMS} rates, one an arm, not {len(rates)}")
        for rate in rates:
            if not 0 <= rate <= 1:
                raise ValueError(
                    f"{rate:g} is not between 0 and 1. Use a decimal point: 25% is 0.25"
                )
        return rates

    @field_validator("slow_arms")
    @classmethod
    def _no_slow_arms_without_delay(cls, slow_arms: SlowArms, info: ValidationInfo) -> SlowArms:
        # Otherwise one experiment would have two names, and its runs two groups.
        return "best" if info.data.get("delay") == "instant" else slow_arms

    @property
    def arms(self) -> int:
        return len(self.rates)

    @property
    def label(self) -> str:
        own = ", ".join(str(getattr(self, name)) for name in self.own_settings())
        parts = [f"{self.world} ({own})" if own else self.world]
        parts += [f"{self.delay} delay", f"{self.arms} arms", f"{self.horizon} rounds"]
        if self.slow_arms == "random":
            parts.append("random slow arms")
        if self.rates != DEFAULT_RATES:
            # A hash, since the label is on screen while a person plays.
            parts.append(f"rates #{zlib.crc32(repr(self.rates).encode()):x}")
        return ", ".join(parts)

    @property
    def window(self) -> int:
        return self.horizon // 4 if self.changes else 0

    def episode(self, seeds: Sequence[int]) -> ClickEpisode:
        return ClickEpisode(
            means=self.means(seeds),
            luck=Stream("rewards", seeds).uniform(self.horizon, self.arms),
            delays=self._delays(seeds),
        )

    def means(self, seeds: Sequence[int]) -> Floats:
        """The true click rates, with shape (seeds, rounds, arms)."""
        return np.broadcast_to(self.rates, (len(seeds), self.horizon, self.arms))

    def ranking(self) -> Ints:
        """The arms from best to worst at round 1; ties go to the lower index."""
        return np.argsort(-np.array(self.rates), kind="stable")

    def slow(self, seeds: Sequence[int]) -> Ints:
        """Each seed's slow arms: the best and third best, or as many drawn at random."""
        if self.slow_arms == "random":
            order = Stream("slow arms", seeds).permutation(self.arms)
        else:
            order = np.tile(self.ranking(), (len(seeds), 1))
        return order[:, :1] if self.delay == "loss" else order[:, 0:3:2]

    def _delays(self, seeds: Sequence[int]) -> Ints:
        if self.delay == "instant":
            return np.broadcast_to(np.int64(0), (len(seeds), self.horizon, self.arms))
        u = Stream("delays", seeds).uniform(self.horizon, self.arms)
        slow = (self.slow(seeds)[:, :, None] == np.arange(self.arms)).any(axis=1, keepdims=True)
        if self.delay == "pareto":
            delays = np.floor(u ** (-1 / np.where(slow, SLOW_SHAPE, FAST_SHAPE))) - 1
        else:
            delays = np.where(slow & (u < LOST_SHARE), np.inf, 0)
        # Capped before the cast: a Pareto delay can pass any integer.
        capped: Ints = np.minimum(delays, self.horizon).astype(np.int64)
        return capped

    def arrival_shares(self) -> dict[str, Floats]:
        """The share of feedback that is in after 0, 1, ... further rounds, by kind of arm."""
        waited = np.arange(self.horizon, dtype=np.float64)
        at_once = np.ones(self.horizon)
        if self.delay == "pareto":
            slow, others = (1 - (waited + 2) ** -shape for shape in (SLOW_SHAPE, FAST_SHAPE))
            return {"slow arms": slow, "other arms": others}
        if self.delay == "loss":
            return {"slow arm": at_once * (1 - LOST_SHARE), "other arms": at_once}
        return {"every arm": at_once}
