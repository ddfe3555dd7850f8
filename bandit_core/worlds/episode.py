"""What every world provides: a set-up, and the episodes that its seeds make."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats, Ints, Stream

MIN_HORIZON, MAX_HORIZON = 10, 5_000
MIN_ARMS, MAX_ARMS = 2, 100
MAX_SEED = 999_999_999

# Worlds of one kind share their prompt and their comparators.
Kind = Literal["clicks", "drift", "restless"]


@dataclass(frozen=True)
class Episode(ABC):
    """The truth, for a batch of seeds. Every array has shape (seeds, rounds, arms)."""

    means: Floats

    @abstractmethod
    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        """Each seed's reward and delay for pulling its arm after t rounds."""

    def posed(self, t: int) -> Observation | None:
        """A state to show in place of the one that play has reached, as a probe does."""
        return None

    def shuffled(self, seeds: Sequence[int]) -> Self:
        """The same arms, with the same luck, under other labels."""
        order = Stream("labels", seeds).permutation(self.means.shape[2])[:, None]
        moved = {name: np.take_along_axis(array, order, 2) for name, array in vars(self).items()}
        return replace(self, **moved)


class Setup(BaseModel, ABC):
    """Everything about an episode but its seed."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    title: ClassVar[str]  # of its world, on Setup
    kind: ClassVar[Kind]

    world: str
    horizon: int

    @property
    @abstractmethod
    def arms(self) -> int: ...

    @property
    @abstractmethod
    def label(self) -> str:
        """A name that tells this set-up from every other."""

    @property
    def window(self) -> int:
        """How many rounds count as recent; 0 where players are shown no recent counts."""
        return 0

    @property
    def changes(self) -> bool:
        """Whether the true means move during an episode."""
        return self.kind != "clicks"

    @classmethod
    def own_settings(cls) -> dict[str, FieldInfo]:
        """Those that the Setup page and the command line offer with no code of their own."""
        return {name: field for name, field in cls.model_fields.items() if field.description}

    @abstractmethod
    def episode(self, seeds: Sequence[int]) -> Episode: ...


@lru_cache(maxsize=10_000)
def fingerprint(setup: Setup, seed: int) -> str:
    """A hash of the episode, in single precision: a float's last bits vary between machines."""
    digest = hashlib.sha256()
    for array in vars(setup.episode([seed])).values():
        digest.update(np.ascontiguousarray(array, dtype="<f4").tobytes())
    return digest.hexdigest()[:16]
