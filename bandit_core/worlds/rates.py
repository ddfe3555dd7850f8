"""The part of a click world that says what each arm's rate is, and which pulls click."""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from pydantic import field_validator

from bandit_core.settings import Form, setting
from bandit_core.worlds.episode import MAX_ARMS, MIN_ARMS
from bandit_core.worlds.part import Part
from bandit_core.worlds.streams import Floats, Ints, Stream

if TYPE_CHECKING:
    from bandit_core.worlds.log import Log

DEFAULT_RATES = (0.17, 0.06, 0.33, 0.24, 0.13, 0.55, 0.24, 0.28, 0.395, 0.24)
SECTION = "Click rates and slow arms"


class Rates(Part):
    rates: tuple[float, ...]  # at round 1

    @property
    def log(self) -> "Log | None":
        return None

    @property
    def mark(self) -> str:
        """Follows the world's name in a label."""
        return ""

    @property
    def remarks(self) -> list[str]:
        """These end a label."""
        return []

    def check(self, horizon: int) -> None:
        """Raises a ValueError if an episode cannot be this long."""

    def ranking(self) -> Ints:
        """The arms from best to worst; ties go to the lower index."""
        return np.argsort(-np.array(self.rates), kind="stable")

    def draw(self, seeds: Sequence[int], horizon: int, moving: bool) -> tuple[Floats, Ints | None]:
        """Each pull's luck, which clicks if it is below the rate, and any delay of its own."""
        return Stream("rewards", seeds).uniform(horizon, len(self.rates)), None


class TypedRates(Rates):
    rates: tuple[float, ...] = setting(
        DEFAULT_RATES,
        "True click rates, one an arm",
        "The click rates of 2 to 100 arms, as in 0.1,0.5,0.3.",
        Form(section=SECTION),
    )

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

    @property
    def remarks(self) -> list[str]:
        # A hash, since the label is on screen while a person plays.
        hashed = f"rates #{zlib.crc32(repr(self.rates).encode()):x}"
        return [] if self.rates == DEFAULT_RATES else [hashed]
