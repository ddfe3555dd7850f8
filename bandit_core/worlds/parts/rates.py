"""The part of a click world that says what each arm's rate is, and which pulls click."""

import zlib
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import field_validator, model_validator

from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.episode import MAX_ARMS, MIN_ARMS
from bandit_core.worlds.parts.drawn_rates import read_spec
from bandit_core.worlds.parts.part import Part
from bandit_core.worlds.streams import Floats, Ints, Stream

DEFAULT_RATES = (0.17, 0.06, 0.33, 0.24, 0.13, 0.55, 0.24, 0.28, 0.395, 0.24)
DRAWN_ARMS = 10
SECTION = "Click rates and slow arms"


class Rates(Part):
    """The arms' click rates at the start of an episode, and the luck that decides each click."""

    rates: tuple[float, ...]  # at round 1; empty where the seed draws them

    @property
    def count(self) -> int:
        """The number of arms."""
        return len(self.rates)

    @property
    def prior(self) -> tuple[float, float] | None:
        """The shapes of the Beta distribution that the rates are drawn from, if they are."""
        return None

    def title(self, world: str) -> str:
        """The words that begin the set-up's label."""
        return world

    @property
    def remarks(self) -> list[str]:
        """The phrases that end the set-up's label."""
        return []

    def check(self, horizon: int) -> None:
        """Raises a ValueError if an episode cannot be this long."""

    def at_the_start(self, seeds: Sequence[int]) -> Floats:
        """The click rates in round 1, with shape (seeds, arms)."""
        return np.tile(self.rates, (len(seeds), 1))

    def ranking(self, seeds: Sequence[int]) -> Ints:
        """Each seed's arms from best to worst; ties go to the lower index."""
        return np.argsort(-self.at_the_start(seeds), axis=1, kind="stable")

    def draw(self, seeds: Sequence[int], horizon: int, moving: bool) -> tuple[Floats, Ints | None]:
        """Draw each pull's luck and any delay of its own, with shape (seeds, rounds, arms).

        A pull clicks if its luck is below the rate. `moving` says that the rates may change.
        """
        return Stream("rewards", seeds).uniform(horizon, self.count), None

    def draw_at_any_rate(self, seeds: Sequence[int], horizon: int) -> tuple[Floats, Ints | None]:
        """Like `draw`, but with uniform luck, as many readers or several segments need."""
        return self.draw(seeds, horizon, moving=True)


class TypedRates(Rates):
    """Click rates that the user types, or that each seed draws from a distribution."""

    rates: tuple[float, ...] = setting(
        DEFAULT_RATES,
        "True click rates, one an arm",
        "The click rates of 2 to 100 arms, as in 0.1,0.5,0.3.",
        Form(section=SECTION),
    )
    rates_from: str = setting(
        "",
        "Or draw the rates by the seed",
        "As in beta:1,8 or uniform:0.25,0.75, or gap:0.2 for one arm at 0.6 and the others at 0.4.",
        Form(section=SECTION),
    )
    arms: int | None = setting(
        None,
        "Arms, where the rates are drawn",
        f"The number of rates that the seed draws, from 2 to 100. Left out, it is {DRAWN_ARMS}.",
        Form(section=SECTION),
        ge=MIN_ARMS,
        le=MAX_ARMS,
    )

    @model_validator(mode="before")
    @classmethod
    def _typed_or_drawn(cls, fields: Json) -> Json:
        """Refuse a mix of typed and drawn rates, and put drawn ones in their standard form."""
        if not (spec := str(fields.get("rates_from", "")).strip()):
            if fields.get("arms") is not None:
                raise ValueError(
                    "arms: say also how to draw their rates, as in --rates-from beta:1,1"
                )
            return fields | {"rates_from": ""}
        typed = cls._split_typed_rates(fields.get("rates", ()))
        if typed not in ((), [], DEFAULT_RATES, list(DEFAULT_RATES)):
            raise ValueError("rates_from: give either the rates or how to draw them, not both")
        arms = DRAWN_ARMS if fields.get("arms") is None else fields["arms"]
        return fields | {"rates": (), "rates_from": read_spec(spec).text, "arms": arms}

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
        for rate in rates:
            if not 0 <= rate <= 1:
                raise ValueError(
                    f"{rate:g} is not between 0 and 1. Use a decimal point: 25% is 0.25"
                )
        return rates

    @model_validator(mode="after")
    def _enough_arms(self) -> Self:
        if not MIN_ARMS <= self.count <= MAX_ARMS:
            raise ValueError(
                f"rates: give {MIN_ARMS} to {MAX_ARMS} rates, one an arm, not {self.count}"
            )
        return self

    @property
    def count(self) -> int:
        return self.arms or len(self.rates)

    @property
    def prior(self) -> tuple[float, float] | None:
        return read_spec(self.rates_from).beta if self.rates_from else None

    def at_the_start(self, seeds: Sequence[int]) -> Floats:
        if not self.rates_from:
            return super().at_the_start(seeds)
        return read_spec(self.rates_from).rates(Stream("rates", seeds).uniform(self.count))

    @property
    def remarks(self) -> list[str]:
        if self.rates_from:
            return [f"rates from {self.rates_from}"]
        # A hash, since the label is on screen while a person plays.
        hashed = f"rates #{zlib.crc32(repr(self.rates).encode()):x}"
        return [] if self.rates == DEFAULT_RATES else [hashed]
