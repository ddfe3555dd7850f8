"""Costly statistics, kept in memory and on disk under their inputs and the code's version.

Their folder, beside the store, may be deleted at any time. If it cannot be used, the only
cost is time.
"""

import hashlib
import pickle
import shutil
import sqlite3
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache, wraps
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar, TypeVarTuple

import diskcache
import numpy as np
import scipy
from cachetools import LRUCache

from bandit_core.home import default_home

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")

FOLDER = "cached-statistics"
MOST_BYTES = 500_000_000  # on disk, past which the oldest results go
COMPUTING = ("worlds", "policies", "analysis")  # the folders whose code decides the results
CHECKSUM_BYTES = 32

_trusted = ContextVar("trusted", default=True)


@contextmanager
def afresh() -> Iterator[None]:
    """Within it, no result comes from the disk or goes to it."""
    token = _trusted.set(False)
    try:
        yield
    finally:
        _trusted.reset(token)


def _version() -> str:
    """A hash of the code, so that nobody has to remember to raise a number."""
    found = hashlib.sha256(f"{np.__version__} {scipy.__version__}".encode())
    for folder in COMPUTING:
        for file in sorted((Path(__file__).parent / folder).rglob("*.py")):
            found.update(file.read_bytes())
    return found.hexdigest()


VERSION = _version()  # now, since the files may change under a program that is running


@lru_cache(maxsize=1)  # setting it up takes ten times as long as using it
def _set_up(folder: Path) -> diskcache.Cache:
    # No write waits for the disk, since a result that a power cut spoils fails its checksum.
    quick = {"sqlite_journal_mode": "truncate", "sqlite_synchronous": 0, "sqlite_mmap_size": 0}
    return diskcache.Cache(folder, timeout=1, size_limit=MOST_BYTES, **quick)


@contextmanager
def _disk() -> Iterator[diskcache.Cache]:
    """Raises OSError or diskcache.Timeout if it cannot be used. A damaged one is removed.

    It is closed after each use, so that it can be deleted on Windows too.
    """
    folder = default_home() / FOLDER
    for each in folder.parent, folder:
        each.mkdir(0o700, parents=True, exist_ok=True)
    if not (folder / diskcache.core.DBNAME).exists():
        _set_up.cache_clear()
    try:
        with closing(_set_up(folder)) as opened:
            yield opened
    except sqlite3.OperationalError as error:  # it is locked, full, read-only or just deleted
        _set_up.cache_clear()
        raise OSError from error
    except (sqlite3.DatabaseError, ValueError, TypeError) as error:
        shutil.rmtree(folder)
        raise OSError from error


def _name_on_disk(key: Hashable) -> bytes | None:
    """None for a key with a function in it, such as a user's policy, whose text tells nothing."""
    if not _trusted.get() or " at 0x" in (text := repr(key)):
        return None
    return hashlib.sha256(f"{VERSION} {text}".encode()).digest()


def _read(key: Hashable) -> dict[int, Any]:
    with suppress(OSError, diskcache.Timeout):
        if name := _name_on_disk(key):
            with _disk() as disk:
                kept = bytes(disk.get(name, b""))
            checksum, packed = kept[:CHECKSUM_BYTES], kept[CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(name + packed).digest():
                return dict(pickle.loads(packed))
    return {}


def _write(key: Hashable, by_seed: Mapping[int, Any]) -> None:
    with suppress(OSError, diskcache.Timeout):
        if name := _name_on_disk(key):
            packed = pickle.dumps(by_seed)
            with _disk() as disk:
                disk.set(name, hashlib.sha256(name + packed).digest() + packed)


class SeedCache(Generic[T]):
    """Results by seed, so that one more run costs one more episode.

    A key must hold all else that decides them, and its `repr` must show all of that.
    """

    def __init__(self, name: str, most: int, size_of: Callable[[T], int] = lambda _: 1) -> None:
        """Past `most` in all its results' sizes, memory drops the keys used longest ago."""
        self._name, self._lock = name, Lock()
        self._kept = LRUCache[Hashable, tuple[dict[int, T], bool]](
            most, lambda kept: 1 + sum(map(size_of, kept[0].values()))
        )

    def get(
        self, key: Hashable, seeds: Sequence[int], compute: Callable[[list[int]], Iterable[T]]
    ) -> list[T]:
        known = self._known(key, seeds)
        if new := [seed for seed in seeds if seed not in known]:
            known = known | (found := dict(zip(new, compute(new), strict=True)))
            self.add(key, found)
        return [known[seed] for seed in seeds]

    def lacking(self, key: Hashable, seeds: Sequence[int]) -> list[int]:
        known = self._known(key, seeds)
        return [seed for seed in seeds if seed not in known]

    def add(self, key: Hashable, found: Mapping[int, T]) -> None:
        known, from_disk = self._in_memory(key)
        self._keep(key, known := known | dict(found), from_disk)
        _write((self._name, key), _read((self._name, key)) | known)

    def _known(self, key: Hashable, seeds: Sequence[int]) -> dict[int, T]:
        known, _ = self._in_memory(key)
        if not all(seed in known for seed in seeds) and (read := _read((self._name, key))):
            self._keep(key, known := read | known, from_disk=True)
        return known

    def _in_memory(self, key: Hashable) -> tuple[dict[int, T], bool]:
        """With whether any of it came from the disk."""
        with self._lock:
            known, from_disk = self._kept.get(key, ({}, False))
        return ({}, False) if from_disk and not _trusted.get() else (known, from_disk)

    def _keep(self, key: Hashable, known: dict[int, T], from_disk: bool) -> None:
        with self._lock, suppress(ValueError):  # it is too large to keep
            self._kept[key] = known, from_disk


def cached(most: int) -> Callable[[Callable[[*Inputs], T]], Callable[[*Inputs], T]]:
    """For a pure function, whose arguments are its key. So many results are kept in memory."""

    def decorate(compute: Callable[[*Inputs], T]) -> Callable[[*Inputs], T]:
        results = SeedCache[T](f"{compute.__module__}.{compute.__name__}", 2 * most)

        @wraps(compute)
        def remembering(*inputs: *Inputs) -> T:
            return results.get(inputs, [0], lambda _: [compute(*inputs)])[0]

        return remembering

    return decorate
