"""One owner at a time, by a lock file. The system frees it when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import BaseFileLock, FileLock, Timeout

from bandit_core.errors import InputError
from bandit_core.store.database import Database


class Owners:
    def __init__(self, db: Database) -> None:
        self._db = db

    @contextmanager
    def claim(self, name: str) -> Iterator[BaseFileLock]:
        """The block is one transaction. The lock is kept only if that commits."""
        lock = self._take(name, seconds=1)  # a reader may be looking at it just now
        if lock is None:
            raise InputError(f"{name} is already being played. Watch it in the app.")
        try:
            with self._db.transaction():
                yield lock
        except BaseException:
            lock.release()
            raise

    @contextmanager
    def look(self, name: str) -> Iterator[bool]:
        """Whether it has an owner. If it has none, it gains none until the block ends."""
        lock = self._take(name, seconds=0)
        try:
            yield lock is None
        finally:
            if lock:
                lock.release()

    def _take(self, name: str, seconds: float) -> BaseFileLock | None:
        with self._db.explained(), suppress(Timeout):
            lock = FileLock(self._db.path.parent / "locks" / f"{name}.lock", thread_local=False)
            lock.acquire(timeout=seconds)
            return lock
        return None
