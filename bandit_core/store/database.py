"""The SQLite file: opening it safely, migrating it, and turning its errors into messages."""

import copy
import os
import shutil
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Self

from filelock import FileLock

from bandit_core.errors import InputError, StoreError
from bandit_core.store.migrations import MIGRATIONS

APPLICATION_ID = 0x4C4C4D42  # "LLMB": tells our file from another program's
BUSY_SECONDS, QUIET_SECONDS = 30, 0.5
PAGE_BYTES = 4_096
OWNER_ONLY = stat.S_IRWXU
LEAST_FREE_BYTES = 1_000_000
ELSEWHERE = "set LLM_BANDIT_HOME to another folder"
BUSY = f"Another program is writing to the store. Waiting for up to {BUSY_SECONDS} s."


def reading_uri(path: PurePath) -> str:
    """Return the URI that opens a SQLite file read-only.

    SQLite takes no host, so the server of a Windows share goes in the path.
    """
    uri = path.as_uri()
    return (uri if uri.startswith("file:///") else uri.replace("file://", "file:////")) + "?mode=ro"


def _log_of(path: Path) -> Path:
    """Return the path of a database's write-ahead log."""
    return path.with_name(f"{path.name}-wal")


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    """Apply each schema step after `version`, in a transaction of its own."""
    for number, step in enumerate(MIGRATIONS[version:], start=version + 1):
        with connection:  # commits the step, or rolls it back
            connection.executescript(
                f"BEGIN IMMEDIATE; {step} PRAGMA user_version = {number}; "
                f"PRAGMA application_id = {APPLICATION_ID};"
            )


class Database:
    """One connection to the store's SQLite file, which threads take turns to use."""

    def __init__(self, path: Path, temporary: bool = False) -> None:
        self.path = self.file = path  # the second is a copy's, where the first is read-only
        self.when_busy: Callable[[], None] = lambda: None  # told once, as a wait gets long
        self._temporary = temporary
        self._turn = threading.Condition(threading.RLock())
        with self.explained():
            path.parent.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
            writable = all(os.access(target, os.W_OK) for target in (path, path.parent))
            if read_only := path.exists() and not writable:
                self._use_a_copy()
            with FileLock(self.file.with_suffix(".lock"), timeout=BUSY_SECONDS):
                self._open()
            self._connection.execute(f"PRAGMA query_only = {read_only}")

    def _use_a_copy(self) -> None:
        """Switch to a temporary copy of a read-only store.

        SQLite reads a WAL file only where it can write, and an older store must be migrated.
        """
        self._copy = TemporaryDirectory(prefix="llm-bandit-", ignore_cleanup_errors=True)
        self.file = Path(self._copy.name, self.path.name)
        for original in filter(Path.exists, (self.path, _log_of(self.path))):
            shutil.copyfile(original, self.file.with_name(original.name))

    def _open(self) -> None:
        if not (self.file.exists() or _log_of(self.file).exists()):
            self._create()
        version = self._inspect()
        self._hide_from_other_users()
        self._connection = sqlite3.connect(
            self.file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._connection.row_factory = sqlite3.Row
        try:
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = 1"
            )
            _migrate(self._connection, version)
        except BaseException:
            self._connection.close()
            raise
        self._connection.execute("PRAGMA busy_timeout = 10")  # `execute` does the waiting

    def _create(self) -> None:
        """Create an empty store, with today's schema.

        It has another name until it is whole, so that a kill leaves no half-made store.
        """
        unfinished = self.file.with_suffix(".new")
        for left in self.file.parent.glob(f"{unfinished.name}*"):
            left.unlink()
        unfinished.touch(stat.S_IRUSR | stat.S_IWUSR)
        with closing(sqlite3.connect(unfinished, isolation_level=None)) as connection:
            connection.execute("PRAGMA journal_mode = MEMORY")  # nothing is lost with this file
            _migrate(connection, 0)
            connection.execute("PRAGMA journal_mode = WAL")
        unfinished.replace(self.file)

    def _hide_from_other_users(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            file = self.file.with_name(self.file.name + suffix)
            with suppress(OSError):  # it is absent, or another user's
                file.chmod(file.stat().st_mode & OWNER_ONLY)

    def _reader(self) -> sqlite3.Connection:
        uri = reading_uri(self.file.resolve())
        reader = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        reader.row_factory = sqlite3.Row
        return reader

    @contextmanager
    def snapshot(self) -> Iterator[Self]:
        """Give a read-only view of the file as it is now. Writers go on beside it, unseen."""
        frozen = copy.copy(self)
        with self.explained():
            frozen._turn = threading.Condition()
            frozen._connection = self._reader()
        with closing(frozen):
            frozen.execute("BEGIN")
            frozen.execute("SELECT 1 FROM runs LIMIT 1")  # the first read fixes the moment
            yield frozen

    @contextmanager
    def beside(self, other: Self) -> Iterator[None]:
        """Open a transaction in which another store's tables can be read as `other.NAME`."""
        with self._turn:
            self.execute("ATTACH ? AS other", str(other.file))
            try:
                with self.transaction():
                    yield
            finally:
                self.execute("DETACH other")

    def _inspect(self) -> int:
        """Check that the file is a sound store that we can read, and return its schema version.

        It only reads, so that a file we refuse stays as it was.
        """
        # SQLite would take an empty file for a new one, and fill a part of a page with zeros.
        # But beside a write-ahead log, a part of a page is only a checkpoint that was cut short.
        size, logged = (_size_of(part) for part in (self.file, _log_of(self.file)))
        if size < PAGE_BYTES or (size % PAGE_BYTES and not logged):
            raise sqlite3.DatabaseError("it is cut short, or no store at all")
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

    def execute(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """Run one SQL statement, and return its rows.

        While another program is writing, a write waits, and gives up its turn to the readers.
        """
        started = time.monotonic()
        told = False
        with self._turn, self.explained():
            while True:
                try:
                    return self._connection.execute(sql, values).fetchall()
                except sqlite3.OperationalError as error:
                    waited = time.monotonic() - started
                    if "BUSY" not in error.sqlite_errorname or waited > BUSY_SECONDS:
                        raise
                if waited > QUIET_SECONDS and not told:
                    told = True
                    self.when_busy()
                self._turn.wait(0.01)

    def insert(self, table: str, rows: Sequence[Mapping[str, object]]) -> int:
        """Add the rows, and give the last one's id."""
        with self.transaction():
            for names, alike in groupby(rows, tuple):
                marks = ", ".join("?" * len(names))
                sql = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks})"
                self._connection.executemany(sql, (tuple(row.values()) for row in alike))
            return int(self.execute("SELECT last_insert_rowid()")[0][0])

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all of the block's writes or none. A nested one is part of the outer one."""
        with self._turn, self.explained():
            if self.in_transaction:
                yield
                return
            with self._connection:
                self.execute("BEGIN IMMEDIATE")
                yield

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the block's SQLite, file and encoding errors into messages for the user."""
        try:
            yield
        except UnicodeEncodeError:
            raise InputError("The text is not UTF-8. Type it again, or in plain letters.") from None
        except (sqlite3.OperationalError, OSError) as error:
            if self._temporary:
                raise StoreError(
                    f"The temporary folder {self.path.parent.parent} cannot be used ({error}). "
                    "Make room there, or set TMPDIR to another folder. Your store is untouched."
                ) from error
            raise StoreError(
                f"The store at {self.path} cannot be used ({error}). Check that the disk has "
                f"room, that you may write there and that no other program holds it, or "
                f"{ELSEWHERE}."
            ) from error
        except sqlite3.IntegrityError:
            raise  # our mistake, and no fault of the file's
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise StoreError(
                f"The store at {self.path} is damaged ({error}), and was left untouched. "
                f"Restore a copy, move the file away, or {ELSEWHERE}."
            ) from error

    def require_room(self) -> None:
        """Raise if the disk is nearly full. It is asked before a call is paid for."""
        with self.explained():
            if shutil.disk_usage(self.path.parent).free < LEAST_FREE_BYTES:
                raise OSError("its disk has under 1 MB free")

    def close(self) -> None:
        with self._turn:
            self._connection.close()
