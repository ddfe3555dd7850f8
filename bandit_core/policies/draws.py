"""A comparator's own randomness."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from bandit_core.worlds.streams import PLAYERS_DRAWS, Floats, Stream


class Draws:
    """A policy's random numbers: each call gives one for each seed and arm, as (seeds, arms).

    Every draw uses a fixed count of the stream's numbers, so a seed plays the same in any batch.
    """

    def __init__(self, comparator: str, seeds: Sequence[int], arms: int) -> None:
        self.seeds = seeds
        self._numbers = self._in_blocks(PLAYERS_DRAWS + comparator, seeds, arms)

    @staticmethod
    def _in_blocks(purpose: str, seeds: Sequence[int], arms: int) -> Iterator[Floats]:
        stream = Stream(purpose, seeds)
        while True:
            yield from stream.uniform(100, arms).swapaxes(0, 1)

    def uniform(self) -> Floats:
        """Uniform draws between 0 and 1."""
        return next(self._numbers)

    def normal(self, mean: Floats | float, sd: Floats | float) -> Floats:
        return mean + sd * scipy.special.ndtri(self.uniform())

    def beta(self, a: Floats, b: Floats) -> Floats:
        """Draws from Beta(a, b), for shapes of at least 1."""
        x, y = self._gamma(a), self._gamma(b)
        return x / (x + y)

    def _gamma(self, shape: Floats) -> Floats:
        """Gamma draws for shape >= 1, by Marsaglia and Tsang's (2000) method.

        A rejected draw takes the inverse CDF.
        """
        z = scipy.special.ndtri(self.uniform())
        u = self.uniform()
        spare = self.uniform()
        if np.shape(shape) != z.shape:  # one state is drawn for many times over
            shape = np.broadcast_to(shape, z.shape)
        d = shape - 1 / 3
        root = 1 + z / np.sqrt(9 * d)
        v = np.maximum(root * root * root, 1e-300)
        draws: Floats = d * v
        rejected = np.log(u) >= z * z / 2 + d - draws + d * np.log(v)
        draws[rejected] = scipy.special.gammaincinv(shape[rejected], spare[rejected])
        return draws
