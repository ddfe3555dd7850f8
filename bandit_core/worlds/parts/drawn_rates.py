"""Click rates that the seed draws, so that a result is not about one list of numbers."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.worlds.streams import Floats

UNIFORM = (1.0, 1.0)  # as the shapes of a Beta distribution


@dataclass(frozen=True)
class Spec:
    """A distribution of click rates, such as beta:1,8: its family and its parameters."""

    family: str
    numbers: tuple[float, ...]

    @property
    def text(self) -> str:
        """The spec in its one standard spelling, so that one experiment makes one group."""
        return f"{self.family}:{','.join(f'{number:.10g}' for number in self.numbers)}"

    @property
    def is_sound(self) -> bool:
        """Whether the family is known, and its parameters are in range."""
        match self.family, self.numbers:
            case "beta", (a, b):
                return 0.01 <= a <= 1e6 and 0.01 <= b <= 1e6
            case "uniform", (low, high):
                return 0 <= low < high <= 1
            case "gap", (gap,):
                return 0 < gap <= 1
        return False

    @property
    def beta(self) -> tuple[float, float] | None:
        """Its two shapes, where it is a Beta distribution."""
        if self.family == "beta":
            return self.numbers[0], self.numbers[1]
        return UNIFORM if self.text == "uniform:0,1" else None

    def rates(self, uniform: Floats) -> Floats:
        """Turn uniform numbers into click rates. Both have shape (seeds, arms)."""
        first, last = self.numbers[0], self.numbers[-1]
        if self.family == "beta":
            # Rounded, since its last digits vary between versions of SciPy.
            return np.round(scipy.special.betaincinv(first, last, uniform), 6)
        if self.family == "uniform":
            return first + (last - first) * uniform
        best = uniform == uniform.max(axis=1, keepdims=True)
        return np.where(best, 0.5 + first / 2, 0.5 - first / 2)


def read_spec(text: str) -> Spec:
    """Parse text such as "beta:1,8", or raise a ValueError that says how to write it."""
    family, _, numbers = text.lower().partition(":")
    with suppress(ValueError):
        if (spec := Spec(family.strip(), tuple(map(float, numbers.split(","))))).is_sound:
            return spec
    raise ValueError(
        "rates_from: write beta:A,B with both 0.01 or more, uniform:LOW,HIGH between 0 and 1, or "
        "gap:G between 0 and 1, as in beta:1,8"
    )
