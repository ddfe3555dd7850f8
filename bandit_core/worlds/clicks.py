"""The click bandit, made of three parts that combine: rates, their change, and delays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.episode import MAX_HORIZON, MIN_HORIZON, Episode
from bandit_core.worlds.parts.change import Change, NoChange
from bandit_core.worlds.parts.delays import OWN_DELAYS, Delay
from bandit_core.worlds.parts.log_warnings import log_warnings, suggested_readers
from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.parts.rates import SECTION, Rates, TypedRates
from bandit_core.worlds.parts.readers import Readers, clicks_from
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats, Ints


@dataclass(frozen=True)
class ClickEpisode(Episode):
    """An episode in which each pull is one reader, who clicks if its luck is below the rate.

    Row k of `luck` and `delays` belongs to an arm's k-th pull, whoever makes it, and when.
    """

    luck: Floats
    delays: Ints  # a delay of the whole horizon never arrives

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        rows = np.arange(len(arms))
        clicked = self.luck[rows, earlier_pulls, arms] < self.means[rows, t, arms]
        return clicked.astype(np.float64), self.delays[rows, earlier_pulls, arms]


@dataclass(frozen=True)
class ReadersEpisode(ClickEpisode):
    """A click episode with several readers a pull, or with segments of readers.

    `means` are a pull's expected clicks from that round's readers.
    """

    # Each is the same on every arm.
    readers: Ints
    segments: Ints

    @property
    def segment_by_round(self) -> Ints:
        return self.segments[:, :, 0]

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        rows = np.arange(len(arms))
        readers = int(self.readers[0, 0, 0])
        luck = self.luck[rows, earlier_pulls, arms]
        rates = self.means[rows, t, arms] / readers
        return clicks_from(readers, rates, luck), self.delays[rows, earlier_pulls, arms]


class ClickSetup(Setup):
    """The set-up of a click bandit: its rates, how they change, its delays and its readers."""

    kind = "clicks"
    headline = ("thompson", "ucb1")

    world: str = "clicks"
    horizon: int = setting(
        200,
        "Horizon (rounds)",
        "The rounds in an episode, from 10 to 5,000.",
        Form(step=10),
        ge=MIN_HORIZON,
        le=MAX_HORIZON,
    )
    state_rules: bool = setting(
        False,
        "State the prior and the delay",
        "Tell every player how the rates are drawn and feedback is delayed, as the standard test "
        "does. It needs rates from a Beta distribution, and the same delay on every arm.",
        Form(section=SECTION),
    )
    source: Rates = TypedRates()
    lag: Delay = Delay()
    change: Change = NoChange()
    audience: Readers = Readers()

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self._single_readers:
            self.source.check(self.horizon)
        if self.segment_names and self.audience.overlap:
            raise ValueError("overlap: a log's segments have their own rates. Leave it out")
        if self._own_delays and self.only_clicks:
            raise ValueError(
                "feedback: where only clicks are reported, every player is told the delay, which "
                "a log's own cannot be. Leave the delay column out, and choose a delay profile"
            )
        if self.state_rules and (not self.prior or self.lag.has_slow_arms or self.changes):
            raise ValueError(
                "state_rules: it needs rates that are drawn, as by beta:1,1, and do not drift, and "
                "a delay that is the same on every arm. Choose those, or leave it out"
            )
        return self

    def record(self, **how: Any) -> Json:
        return super().record(**how) | ({"delay": OWN_DELAYS} if self._own_delays else {})

    @property
    def _single_readers(self) -> bool:
        return self.readers_per_pull == self.segments == 1

    @property
    def readers_per_pull(self) -> int:
        return self.audience.readers_per_pull

    @property
    def segments(self) -> int:
        return self.audience.segments

    @property
    def names(self) -> tuple[str, ...]:
        return self.log.names if self.log else ()

    @property
    def segment_names(self) -> tuple[str, ...]:
        return tuple(self.log.by_segment) if self.log else ()

    @property
    def _own_delays(self) -> bool:
        return bool(self.log and self.log.own_delays)

    @property
    def rates(self) -> tuple[float, ...]:
        return self.source.rates

    @property
    def arms(self) -> int:
        return self.source.count

    @property
    def delays(self) -> Delay:
        return self.lag

    @property
    def prior(self) -> tuple[float, float] | None:
        return self.source.prior

    @property
    def states_rules(self) -> bool:
        return self.state_rules

    @property
    def log(self) -> Log | None:
        return self.source if isinstance(self.source, Log) else None

    @property
    def changes(self) -> bool:
        return self.change.moves

    @property
    def kinds(self) -> frozenset[str]:
        posed = {"clicks": True, "drift": self.changes, "only clicks": self.lag.feedback != "all"}
        posed["segments"] = self.segments > 1
        return frozenset(kind for kind in posed if posed[kind])

    @property
    def window(self) -> int:
        return self.horizon // 4 if self.changes else 0

    @property
    def label(self) -> str:
        values = vars(self.change).values()
        own = f" ({', '.join(map(str, values))})" if values else ""
        parts = [self.source.title(self.world) + own]
        parts += ["its own delays" if self._own_delays else self.lag.label]
        parts += self._size
        if self.lag.slow_arms == "random":
            parts.append("random slow arms")
        if self.state_rules:
            parts.append("rules stated")
        return ", ".join(parts + self.source.remarks + self.audience.remarks)

    @property
    def _size(self) -> list[str]:
        """The parts of the label that give the episode's size."""
        return [f"{self.arms} arms", f"{self.horizon} rounds"]

    @property
    def suggested_readers(self) -> int | None:
        return (
            suggested_readers(self.log, self.horizon, self.readers_per_pull) if self.log else None
        )

    def warnings(self) -> list[str]:
        found = log_warnings(self.log, self.horizon, self.readers_per_pull) if self.log else []
        if (self.lag.mean_delay or 0) >= self.horizon:
            found.append("The delay is as long as the episode, so little or no feedback arrives.")
        return found

    def means(self, seeds: Sequence[int]) -> Floats:
        """The true click rates, with shape (seeds, rounds, arms)."""
        return self.change.means(self.source, seeds, self.horizon)

    def episode(self, seeds: Sequence[int]) -> ClickEpisode:
        if self._single_readers:
            luck, delays = self.source.draw(seeds, self.horizon, self.changes)
        else:
            luck, delays = self.source.draw_at_any_rate(seeds, self.horizon)
        if delays is None:
            delays = self.lag.draw(self.source.ranking(seeds), seeds, self.horizon)
        if self._single_readers:
            return ClickEpisode(self.means(seeds), luck, delays)
        segments, rates = self._by_reader(seeds)
        each = (np.int64(self.readers_per_pull), segments[:, :, None])
        readers, segments = (np.broadcast_to(array, luck.shape) for array in each)
        return ReadersEpisode(rates * self.readers_per_pull, luck, delays, readers, segments)

    def _by_reader(self, seeds: Sequence[int]) -> tuple[Ints, Floats]:
        """Draw each round's segment, and return the segments with each round's click rates."""
        logged = list(self.log.by_segment.values()) if self.log else []
        shares = np.array([counts[:, 1].sum() for counts in logged]) if logged else None
        segments = self.audience.draw(seeds, self.horizon, shares)
        if not logged:
            return segments, self.audience.to_their_taste(self.means(seeds), seeds, segments)
        rates = np.zeros((len(seeds), self.horizon, self.arms))
        for segment, (clicks, rows) in enumerate(counts.T for counts in logged):
            own = self.change.means(Rates(rates=tuple(clicks / rows)), seeds, self.horizon)
            np.copyto(rates, own, where=(segments == segment)[:, :, None])
        return segments, rates
