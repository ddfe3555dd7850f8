"""The part of a click world that says who sees a pull: how many readers, and of which segment."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import scipy
from pydantic import model_validator

from bandit_core.settings import Form, setting
from bandit_core.worlds.parts.part import Part
from bandit_core.worlds.streams import Flags, Floats, Ints, Stream

MAX_READERS, MAX_SEGMENTS = 100_000, 12
SECTION = "Readers"


class Readers(Part):
    """Who sees a pull: how many readers, in how many segments, with how much shared taste."""

    readers_per_pull: int = setting(
        1,
        "Readers a pull",
        "From 1 to 100,000. With click rates near 1%, single readers show almost nothing.",
        Form(section=SECTION),
        ge=1,
        le=MAX_READERS,
    )
    segments: int = setting(
        1,
        "Segments",
        "Kinds of reader, from 1 to 12, each with its own rates. The player is told each round's.",
        Form(section=SECTION),
        ge=1,
        le=MAX_SEGMENTS,
    )
    overlap: float = setting(
        0.0,
        "Overlap of their tastes",
        "From 0, where each segment has the rates in an order of its own, to 1, where all agree.",
        Form(section=SECTION, step=0.25),
        ge=0,
        le=1,
    )

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.overlap and self.segments == 1:
            raise ValueError("overlap: it needs two segments or more")
        return self

    @property
    def remarks(self) -> list[str]:
        """The phrases that it adds to the set-up's label."""
        remarks = []
        if self.readers_per_pull > 1:
            remarks.append(f"{self.readers_per_pull} readers a pull")
        if self.segments > 1:
            overlap = f" of overlap {self.overlap:.10g}" if self.overlap else ""
            remarks.append(f"{self.segments} segments{overlap}")
        return remarks

    def draw(self, seeds: Sequence[int], horizon: int, shares: Floats | None) -> Ints:
        """Each round's segment: by these shares, or else with equal chance."""
        shares = np.ones(self.segments) if shares is None else shares
        bounds = np.cumsum(shares)[:-1] / np.sum(shares)
        return np.searchsorted(bounds, Stream("segments", seeds).uniform(horizon), side="right")

    def to_their_taste(self, rates: Floats, seeds: Sequence[int], segments: Ints) -> Floats:
        """Blend each round's rates with its segment's own shuffle of them, by `overlap`.

        `rates` have shape (seeds, rounds, arms).
        """
        if self.segments == 1:
            return rates
        drawn = Stream("tastes", seeds).uniform(self.segments, rates.shape[2])
        orders = np.argsort(drawn, axis=2, kind="stable")[np.arange(len(seeds))[:, None], segments]
        own = np.take_along_axis(rates, orders, axis=2)
        return self.overlap * rates + (1 - self.overlap) * own


def clicks_from(readers: int, rates: Floats, luck: Floats) -> Floats:
    """Turn uniform `luck` into a binomial count of clicks among so many readers.

    It is the fewest clicks that are exceeded with a chance of at most `luck`. SciPy's own quantile
    slows down with the number of readers, so this steps from a Cornish-Fisher guess.
    """
    if readers == 1:
        return (luck < rates).astype(np.float64)
    rates = rates.clip(0, 1)

    def are_enough(clicks: Floats) -> Flags:
        chance_of_more = scipy.special.betainc(clicks + 1, readers - clicks, rates)
        return (clicks >= readers) | ((clicks >= 0) & (chance_of_more <= luck))

    z = -scipy.special.ndtri(luck)
    mean = readers * rates
    guess = mean + z * np.sqrt(mean * (1 - rates)) + (1 - 2 * rates) * (z * z - 1) / 6
    clicks = np.round(guess).clip(0, readers).astype(np.float64)
    while not (enough := are_enough(clicks)).all():
        clicks += ~enough
    while (too_many := are_enough(clicks - 1)).any():
        clicks -= too_many
    return clicks
