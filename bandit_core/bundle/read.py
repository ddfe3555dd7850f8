"""Reading a stranger's zip, within limits. Nothing in it is ever unpacked to disk."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import islice
from typing import BinaryIO, TypeVar, cast
from zipfile import BadZipFile, ZipFile

from bandit_core.bundle.format import (
    CALLS,
    MANIFEST,
    MAX_BYTES,
    MAX_LINE_BYTES,
    MAX_UNPACKED_BYTES,
    NEWEST,
    RUNS,
    CallRecord,
    Manifest,
    Record,
    RunRecord,
)
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.errors import InputError, checked

R = TypeVar("R", bound=Record)
NOT_A_BUNDLE = "This is not a whole LLM Bandit bundle ({}). Get the zip that `export` wrote."


class Bundle:
    """A bundle's zip, open for reading. It refuses one that is too large, broken or too new."""

    def __init__(self, file: BinaryIO) -> None:
        if file.seek(0, 2) > MAX_BYTES:
            raise InputError("The file is over 200 MB, the limit. Export one study at a time.")
        with _whole():
            self._archive = ZipFile(file)
            self.names = self._archive.namelist()
            if sum(entry.file_size for entry in self._archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("The zip unpacks to over 2 GB, the limit. Export less at a time.")
            if absent := [name for name in (MANIFEST, RUNS, CALLS) if name not in self.names]:
                raise InputError(NOT_A_BUNDLE.format(f"it has no {absent[0]}, outside any folder"))
            with self._archive.open(MANIFEST) as manifest:
                text = manifest.read(MAX_LINE_BYTES)
            if json.loads(text)["format"] > NEWEST:
                raise InputError("This bundle is from a newer LLM Bandit. Upgrade to open it.")
        self.manifest = _record(Manifest, text, MANIFEST)

    def sha256(self, name: str) -> str:
        with _whole(), self._archive.open(name) as file:
            return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()

    def text(self, name: str) -> str:
        """Read a file as text, cut off at `MAX_LINE_BYTES`."""
        with _whole(), self._archive.open(name) as file:
            return file.read(MAX_LINE_BYTES).decode(errors="replace")

    def lines(self, name: str) -> Iterator[bytes]:
        """Yield a file's lines. One over `MAX_LINE_BYTES` comes in pieces."""
        with _whole(), self._archive.open(name) as file:
            while line := file.readline(MAX_LINE_BYTES):
                yield line

    def runs(self) -> Iterator[tuple[RunRecord, list[CallRecord]]]:
        """Yield each run's record with its calls. Raises Mismatch if the two files disagree."""
        calls = self._records(CallRecord, CALLS)
        for run in self._records(RunRecord, RUNS):
            own = list(islice(calls, run.calls))
            if len(own) < run.calls or any(call.run != run.uid for call in own):
                raise Mismatch(f"Run {run.uid}: {CALLS} does not hold its {run.calls} calls.")
            yield run, own
        if next(calls, None):
            raise Mismatch(f"{CALLS} holds calls that belong to no run.")

    def _records(self, kind: type[R], name: str) -> Iterator[R]:
        for number, line in enumerate(self.lines(name), start=1):
            yield _record(kind, line, f"{name}, line {number}")


def _record(kind: type[R], text: bytes, where: str) -> R:
    """Parse JSON as a record of this kind, or raise InputError naming `where`."""
    try:
        with checked():
            return kind.model_validate_json(text)
    except InputError as error:
        raise InputError(NOT_A_BUNDLE.format(f"{where}: {str(error).splitlines()[0]}")) from None


@contextmanager
def _whole() -> Iterator[None]:
    """Turn any error from reading a damaged zip into an InputError that says so."""
    try:
        yield
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
        LookupError,
        TypeError,
    ) as error:
        raise InputError(NOT_A_BUNDLE.format(error)) from None
