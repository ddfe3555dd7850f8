"""One owner at a time, by a lock file. The system frees it when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import BaseFileLock, FileLock, Timeout

from bandit_core.errors import InputError
from bandit_core.store.database import BUSY_SECONDS, Database


class Owners:
    """Named locks, shared between processes, that give each run or study one owner."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @contextmanager
    def claim(self, name: str) -> Iterator[BaseFileLock]:
        """Take the named lock, or raise if it has an owner. The caller releases it.

        The block is one transaction. The lock is kept only if that commits.
        """
        lock = self._lock(name)
        with self._db.explained():
            try:
                lock.acquire(timeout=1)  # a reader may be looking at it just now
            except Timeout:
                raise InputError(f"{name} is already being played. Watch it in the app.") from None
        try:
            with self._db.transaction():
                yield lock
        except BaseException:
            lock.release()
            raise

    @contextmanager
    def one_at_a_time(self, name: str) -> Iterator[None]:
        """Wait for the named lock, and hold it for the block."""
        with self._db.explained():
            held = self._lock(name).acquire(timeout=BUSY_SECONDS)
        with held:
            yield

    def is_owned(self, name: str) -> bool:
        """Whether anyone holds the named lock.

        Readers look one at a time, or each would take the other for the owner.
        """
        try:
            with self._lock("Readers").acquire(5, 0.001), self._lock(name).acquire(0):
                return False
        except OSError:  # a timeout is one; a lock that cannot be opened may be held too
            return True

    def _lock(self, name: str) -> BaseFileLock:
        return FileLock(self._db.file.parent / "locks" / f"{name}.lock", thread_local=False)
