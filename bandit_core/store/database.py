"""The SQLite file: opening it safely, migrating it, and turning its errors into messages."""

import copy
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock

from bandit_core.errors import StoreError
from bandit_core.store.migrations import MIGRATIONS

APPLICATION_ID = 0x4C4C4D42  # "LLMB": tells our file from another program's
BUSY_SECONDS = 30
LEAST_FREE_BYTES = 1_000_000
ELSEWHERE = "set LLM_BANDIT_HOME to another folder"


class Database:
    """One connection, which threads take turns to use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.Condition(threading.RLock())
        with self.explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock"), timeout=BUSY_SECONDS):
                version = self._inspect() if path.exists() else 0
                self._connection = sqlite3.connect(
                    path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
                )
                self._connection.row_factory = sqlite3.Row
                self._connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = 1"
                )
                self._migrate(version)
                self._connection.execute("PRAGMA busy_timeout = 10")  # `execute` does the waiting

    def _reader(self) -> sqlite3.Connection:
        reader = sqlite3.connect(
            f"{self.path.resolve().as_uri()}?mode=ro",
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        reader.row_factory = sqlite3.Row
        return reader

    @contextmanager
    def snapshot(self) -> Iterator[Self]:
        """The file as it is now, for reading. Writers go on beside it, unseen."""
        frozen = copy.copy(self)
        with self.explained():
            frozen._turn, frozen._connection = threading.Condition(), self._reader()
        with closing(frozen):
            frozen.execute("BEGIN")
            frozen.execute("SELECT 1 FROM runs LIMIT 1")  # the first read fixes the moment
            yield frozen

    @contextmanager
    def beside(self, other: Self) -> Iterator[None]:
        """One transaction, in which another store's tables can be read as `other.NAME`."""
        with self._turn:
            self.execute("ATTACH ? AS other", str(other.path))
            try:
                with self.transaction():
                    yield
            finally:
                self.execute("DETACH other")

    def _inspect(self) -> int:
        """The file's schema version. Read-only, so that a file we refuse stays as it was."""
        with closing(self._reader()) as file:
            version: int = file.execute("PRAGMA user_version").fetchone()[0]
            ours = file.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
            if version > len(MIGRATIONS):
                raise StoreError(
                    f"The store at {self.path} is from a newer version of LLM Bandit, and was "
                    f"left untouched. Upgrade LLM Bandit, or {ELSEWHERE}."
                )
            if not ours and file.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise sqlite3.DatabaseError("it is another program's database")
            if file.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("it fails SQLite's integrity check")
            return version

    def _migrate(self, version: int) -> None:
        for number, step in enumerate(MIGRATIONS[version:], start=version + 1):
            with self._connection:  # commits the step, or rolls it back
                self._connection.executescript(
                    f"BEGIN IMMEDIATE; {step} PRAGMA user_version = {number}; "
                    f"PRAGMA application_id = {APPLICATION_ID};"
                )

    def execute(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """While another program is writing, a write waits, and gives up its turn to the readers."""
        until = time.monotonic() + BUSY_SECONDS
        with self._turn, self.explained():
            while True:
                try:
                    return self._connection.execute(sql, values).fetchall()
                except sqlite3.OperationalError as error:
                    if "BUSY" not in error.sqlite_errorname or time.monotonic() > until:
                        raise
                self._turn.wait(0.01)

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> int:
        """Add the rows, and give the last one's id."""
        with self.transaction():
            for row in rows:
                marks = ", ".join("?" * len(row))
                self.execute(
                    f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values()
                )
            return int(self.execute("SELECT last_insert_rowid()")[0][0])

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one."""
        with self._turn, self.explained():
            if self.in_transaction:
                yield
                return
            with self._connection:
                self.execute("BEGIN IMMEDIATE")
                yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise StoreError(
                f"The store at {self.path} cannot be used ({error}). Check that the disk has "
                f"room, that you may write there and that no other program holds it, or "
                f"{ELSEWHERE}."
            ) from error
        except sqlite3.IntegrityError:
            raise  # our mistake, and no fault of the file's
        except sqlite3.DatabaseError as error:
            raise StoreError(
                f"The store at {self.path} is damaged ({error}), and was left untouched. "
                f"Restore a copy, move the file away, or {ELSEWHERE}."
            ) from error

    def require_room(self) -> None:
        """Asked before a call is paid for."""
        with self.explained():
            if shutil.disk_usage(self.path.parent).free < LEAST_FREE_BYTES:
                raise OSError("its disk has under 1 MB free")

    def close(self) -> None:
        with self._turn:
            self._connection.close()
