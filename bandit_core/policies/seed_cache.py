"""Results that are kept by seed, so that one more run costs one more episode."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from threading import Lock
from typing import Generic, TypeVar

from cachetools import LRUCache

T = TypeVar("T")


class SeedCache(Generic[T]):
    def __init__(self, most_numbers: int, numbers_in: Callable[[T], int]) -> None:
        """Past `most_numbers` in all its results, it drops the keys that were used longest ago."""
        self._lock = Lock()
        self._kept = LRUCache[Hashable, dict[int, T]](
            most_numbers, lambda by_seed: sum(map(numbers_in, by_seed.values()))
        )

    def get(
        self, key: Hashable, seeds: Sequence[int], compute: Callable[[list[int]], Iterable[T]]
    ) -> list[T]:
        """Each seed's result. `key` must hold all else that decides it."""
        with self._lock:
            known = self._kept.get(key, {})
        if new := [seed for seed in seeds if seed not in known]:
            known = known | dict(zip(new, compute(new), strict=True))
            with self._lock, suppress(ValueError):  # it is too large to keep
                self._kept[key] = known
        return [known[seed] for seed in seeds]
