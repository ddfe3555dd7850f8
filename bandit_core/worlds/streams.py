"""Seeded random streams: one for each purpose, so that no draw can move another."""

import zlib
from collections.abc import Sequence
from math import prod
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# The purposes that make an episode's luck. The others make its truth, such as its change point.
LUCK = ("rewards", "rewards in training", "delays", "log rows", "segments")
ONE = np.float64(1).view(np.uint64)  # as bits
PLAYERS_DRAWS = "comparator "  # begins the purpose of a policy's own randomness


class Resample(int):
    """A seed played once more: with the same truth, new draws for the policy, and perhaps new luck.

    It stands wherever a seed does, so every world has resamples without knowing of them.
    """

    number: int  # from 1
    fresh_luck: bool

    def __new__(cls, seed: int, number: int, fresh_luck: bool) -> Self:
        resample = super().__new__(cls, seed)
        resample.number, resample.fresh_luck = number, fresh_luck
        return resample

    def __getnewargs__(self) -> tuple[int, int, bool]:  # type: ignore[override]
        return int(self), self.number, self.fresh_luck  # so that it can go to another process

    # It equals no seed and no other resample, or a cache would give one's result for the other.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Resample) and (int(self), vars(self)) == (int(other), vars(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((int(self), self.number, self.fresh_luck))


def redrawn(purpose: str, seed: int) -> list[int]:
    """The extra words of a random key that give a resample new numbers for this purpose.

    It is empty for a plain seed, and where the resample shares its seed's numbers.
    """
    if not isinstance(seed, Resample):
        return []
    anew = purpose.startswith(PLAYERS_DRAWS) or (seed.fresh_luck and purpose in LUCK)
    return [seed.number, 1 + seed.fresh_luck] if anew else []


def _generator(key: tuple[int, ...]) -> np.random.PCG64:
    # NumPy takes an array of 32-bit words as the same key, in less time.
    return np.random.PCG64(np.array(key, np.uint32) if key[0] < 2**32 else key)


class Stream:
    """Uniform numbers for a batch of seeds. A seed's numbers do not depend on the batch."""

    def __init__(self, purpose: str, seeds: Sequence[int]) -> None:
        name = zlib.crc32(purpose.encode())
        keys = [(int(seed), name, *redrawn(purpose, seed)) for seed in seeds]
        # The resamples of a seed share its truth, which is drawn once for them all.
        places = {key: at for at, key in enumerate(dict.fromkeys(keys))}
        self._rows = slice(None) if len(places) == len(keys) else [places[key] for key in keys]
        self._bits = list(map(_generator, places))

    def uniform(self, *shape: int) -> Floats:
        """The next numbers, strictly between 0 and 1, with shape (seeds, *shape)."""
        # NumPy keeps raw bits stable between versions, but not its distributions.
        bits = np.empty((len(self._bits), prod(shape)), dtype=np.uint64)
        for row, generator in zip(bits, self._bits, strict=True):
            row[:] = generator.random_raw(len(row))
        # The top 52 bits become the fraction of a float from 1 to 2, which gives (n + 1/2) / 2^52.
        bits >>= 12
        bits |= ONE
        numbers = bits.view(np.float64)
        numbers -= 1 - 2.0**-53
        return numbers.reshape(len(numbers), *shape)[self._rows]

    def integers(self, below: int, *shape: int) -> Ints:
        """The next whole numbers from 0 to `below` - 1, with shape (seeds, *shape)."""
        return (self.uniform(*shape) * below).astype(np.int64)

    def permutation(self, size: int) -> Ints:
        """A random order of 0 to `size` - 1 for each seed, with shape (seeds, size)."""
        return np.argsort(self.uniform(size), axis=1, kind="stable")
