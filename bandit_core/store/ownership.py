"""One owner at a time, by a lock file. The system frees it when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from bandit_core.errors import InputError


class Owners:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def claim(self, name: str) -> BaseFileLock:
        lock = self._lock(name)
        try:
            lock.acquire(timeout=1)  # a reader may be looking at it just now
        except Timeout:
            raise InputError(f"{name} is already being played. Watch it in the app.") from None
        return lock

    @contextmanager
    def look(self, name: str) -> Iterator[bool]:
        """Whether it has an owner. If it has none, it gains none until the block ends."""
        lock = self._lock(name)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            yield True
            return
        try:
            yield False
        finally:
            lock.release()

    def _lock(self, name: str) -> BaseFileLock:
        return FileLock(self._folder / f"{name}.lock", thread_local=False)
