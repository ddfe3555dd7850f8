"""An episode: the true means and the luck that a set-up and a seed decide."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bandit_core.worlds.streams import Floats, Ints, Stream

MIN_HORIZON, MAX_HORIZON = 10, 5_000
MIN_ARMS, MAX_ARMS = 2, 100
MAX_SEED = 999_999_999


@dataclass(frozen=True)
class Episode(ABC):
    """All that players cannot see, for a batch of seeds. Arrays are (seeds, rounds, arms)."""

    means: Floats

    @abstractmethod
    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        """Each seed's reward and delay for pulling its arm after t rounds."""

    @property
    def segment_by_round(self) -> Ints:
        """The segment of each round's reader, with shape (seeds, rounds)."""
        return np.zeros(self.means.shape[:2], np.int64)

    def shuffled(self, seeds: Sequence[int]) -> Self:
        """Shuffle the arms' labels by seed. Each arm keeps its means and its luck."""
        order = arms_by_label(seeds, self.means.shape[2])[:, None]
        moved = {name: np.take_along_axis(array, order, 2) for name, array in vars(self).items()}
        return replace(self, **moved)


def arms_by_label(seeds: Sequence[int], arms: int) -> Ints:
    """For each seed, the arm that each shuffled label stands for."""
    return Stream("labels", seeds).permutation(arms)


def digest(arrays: Iterable[Floats | Ints]) -> str:
    """Hash arrays in single precision, since a float's last bits vary between machines."""
    found = hashlib.sha256()
    for array in arrays:
        found.update(np.ascontiguousarray(array, dtype="<f4").tobytes())
    return found.hexdigest()[:16]
