"""Seeded random streams: one for each purpose, so that no draw can move another."""

import zlib
from collections.abc import Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Stream:
    """Uniform numbers for a batch of seeds. A seed's numbers do not depend on the batch."""

    def __init__(self, purpose: str, seeds: Sequence[int]) -> None:
        self._bits = [np.random.PCG64([seed, zlib.crc32(purpose.encode())]) for seed in seeds]

    def uniform(self, *shape: int) -> Floats:
        """The next numbers, strictly between 0 and 1, with shape (seeds, *shape)."""
        # NumPy keeps raw bits stable between versions, but not its distributions.
        numbers = np.empty((len(self._bits), prod(shape)))
        for row, bits in zip(numbers, self._bits, strict=True):
            row[:] = (bits.random_raw(len(row)) >> 12).view(np.int64)
        numbers += 0.5
        numbers *= 2.0**-52
        return numbers.reshape(-1, *shape)

    def integers(self, below: int, *shape: int) -> Ints:
        return (self.uniform(*shape) * below).astype(np.int64)

    def permutation(self, size: int) -> Ints:
        return np.argsort(self.uniform(size), axis=1, kind="stable")
