"""Costly statistics, kept in memory and on disk under their inputs and the code's version.

Their folder, beside the store, may be deleted at any time. If it cannot be used, the only
cost is time.
"""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from itertools import accumulate
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar, TypeVarTuple

import numpy as np
import scipy
from cachetools import LRUCache

from bandit_core.cache_format import decode, encode
from bandit_core.home import default_home

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")

FOLDER = "cached-statistics"
MOST_BYTES = 500_000_000  # on disk, past which the oldest results go
SPARE_BYTES = 50_000_000  # that may be written before the folder is measured again
COMPUTING = (
    "worlds",
    "policies",
    "prompts",
    "analysis",
)  # the folders whose code decides the results
CHECKSUM_BYTES = 32

_trusted = ContextVar("trusted", default=True)
_room: dict[Path, int] = {}


@contextmanager
def afresh() -> Iterator[None]:
    """Bypass the disk cache within this block: no result is read from it or written to it."""
    token = _trusted.set(False)
    try:
        yield
    finally:
        _trusted.reset(token)


def _version() -> str:
    """Hash the code that decides the results, so that nobody has to raise a version number."""
    found = hashlib.sha256(f"{np.__version__} {scipy.__version__}".encode())
    for folder in COMPUTING:
        for file in sorted((Path(__file__).parent / folder).rglob("*.py")):
            found.update(file.read_bytes())
    return found.hexdigest()


VERSION = _version()  # now, since the files may change under a program that is running


def _file_of(key: Hashable) -> Path | None:
    """The file for a key's results, or None if they must stay off the disk.

    That is so within `afresh`, and for a key with a function in it, whose text tells nothing.
    """
    if not _trusted.get() or " at 0x" in (text := repr(key)):
        return None
    return default_home() / FOLDER / hashlib.sha256(f"{VERSION} {text}".encode()).hexdigest()


def _checksum(file: Path, packed: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + packed).digest()


def _read(key: Hashable) -> dict[int, Any]:
    """Load a key's results by seed from the disk. A missing or damaged file gives none."""
    with suppress(OSError, ValueError, TypeError, LookupError, RecursionError):
        if file := _file_of(key):
            kept = file.read_bytes()
            checksum, packed = kept[:CHECKSUM_BYTES], kept[CHECKSUM_BYTES:]
            if checksum == _checksum(file, packed):
                return dict(decode(packed))
    return {}


def _write(key: Hashable, by_seed: dict[int, Any]) -> None:
    """Save a key's results, with no wait for the disk: a spoilt file fails its checksum."""
    with suppress(OSError):
        if file := _file_of(key):
            for folder in file.parent.parent, file.parent:
                folder.mkdir(0o700, parents=True, exist_ok=True)
            packed = encode(by_seed)
            _make_room(file.parent, len(packed))
            file.unlink(missing_ok=True)  # in a copied folder, it could be a link to anywhere
            file.write_bytes(_checksum(file, packed) + packed)


def _make_room(folder: Path, size: int) -> None:
    """Delete the oldest results past the limit. The folder is measured only now and then."""
    if (room := _room.get(folder, 0) - size) <= 0:
        files = sorted(folder.iterdir(), key=lambda file: -file.lstat().st_mtime)
        sizes = accumulate(file.lstat().st_size for file in files)
        for file, total in zip(files, sizes, strict=True):
            if total > MOST_BYTES - SPARE_BYTES and file.is_file():
                file.unlink()
        room = SPARE_BYTES
    _room[folder] = room


class SeedCache(Generic[T]):
    """Caches results by key and seed, so that one more run costs only one more episode.

    A key must hold all else that decides them, and its `repr` must show all of that.
    """

    def __init__(self, name: str, most: int, size_of: Callable[[T], int] = lambda _: 1) -> None:
        """Hold results up to a total size of `most` in memory, dropping the longest unused."""
        self._name = name
        self._lock = Lock()
        self._kept = LRUCache[Hashable, tuple[dict[int, T], bool]](
            most, lambda kept: 1 + sum(map(size_of, kept[0].values()))
        )

    def get(
        self, key: Hashable, seeds: Sequence[int], compute: Callable[[list[int]], Iterable[T]]
    ) -> list[T]:
        """Return each seed's result, calling `compute` for the seeds that are not cached."""
        known = self._known(key, seeds)
        if new := [seed for seed in seeds if seed not in known]:
            known = known | (found := dict(zip(new, compute(new), strict=True)))
            self.add(key, found)
        return [known[seed] for seed in seeds]

    def lacking(self, key: Hashable, seeds: Sequence[int]) -> list[int]:
        """The seeds that have no cached result under this key."""
        known = self._known(key, seeds)
        return [seed for seed in seeds if seed not in known]

    def add(self, key: Hashable, found: Mapping[int, T]) -> None:
        """Store results by seed, in memory and on disk."""
        known, from_disk = self._in_memory(key)
        self._keep(key, known := known | dict(found), from_disk)
        _write((self._name, key), _read((self._name, key)) | known)

    def _known(self, key: Hashable, seeds: Sequence[int]) -> dict[int, T]:
        """A key's cached results. The disk is read only if memory lacks one of these seeds."""
        known, _ = self._in_memory(key)
        if not all(seed in known for seed in seeds) and (read := _read((self._name, key))):
            self._keep(key, known := read | known, from_disk=True)
        return known

    def _in_memory(self, key: Hashable) -> tuple[dict[int, T], bool]:
        """A key's results in memory, and whether any of them came from the disk."""
        with self._lock:
            known, from_disk = self._kept.get(key, ({}, False))
        return ({}, False) if from_disk and not _trusted.get() else (known, from_disk)

    def _keep(self, key: Hashable, known: dict[int, T], from_disk: bool) -> None:
        with self._lock, suppress(ValueError):  # it is too large to keep
            self._kept[key] = known, from_disk


def cached(most: int) -> Callable[[Callable[[*Inputs], T]], Callable[[*Inputs], T]]:
    """Cache a pure function by its arguments, on disk and, for `most` results, in memory."""

    def decorate(compute: Callable[[*Inputs], T]) -> Callable[[*Inputs], T]:
        results = SeedCache[T](f"{compute.__module__}.{compute.__name__}", 2 * most)

        @wraps(compute)
        def remembering(*inputs: *Inputs) -> T:
            return results.get(inputs, [0], lambda _: [compute(*inputs)])[0]

        return remembering

    return decorate
