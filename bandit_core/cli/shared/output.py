"""Tables for people and JSON for programs."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import BinaryIO

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text

from bandit_core.errors import InputError
from bandit_core.store import Store
from bandit_core.store.database import BUSY

REMINDER_S = 15
WAY_OUT = "Ctrl-C stops, and a second Ctrl-C abandons a call in flight."


def printable(text: str) -> str:
    """Replace unprintable characters with spaces, so that a server cannot send escape codes."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def say(text: str, err: bool = False) -> None:
    """Print text with no escape codes, to standard error if `err`."""
    click.echo(printable(text), err=err)


class Teller:
    """Prints status messages to standard error, leaving out repeats."""

    def __init__(self) -> None:
        self._told = {""}
        self._quiet_until = 0.0

    def once(self, text: str) -> None:
        """Print the text, unless it is empty or was printed before."""
        if text not in self._told:
            self._told.add(text)
            say(text, err=True)

    def now_and_then(self, waiting: str) -> None:
        """Print what is being waited for and how to stop, at most once in `REMINDER_S` seconds."""
        if waiting and time.monotonic() > self._quiet_until:
            self._quiet_until = time.monotonic() + REMINDER_S
            say(f"{waiting} {WAY_OUT}", err=True)


def open_store() -> Store:
    """Open the store, set to print a message when its database is busy."""
    store = Store()
    store.db.when_busy = lambda: say(BUSY, err=True)
    return store


def print_json(value: object) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def print_table(rows: Sequence[Mapping[str, object]]) -> None:
    if not rows:
        return
    table = Table(box=None, pad_edge=False)
    for name in rows[0]:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(value))) for value in row.values()))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table)


def progress() -> Progress:
    """A progress bar on standard error, which is drawn only on a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, disable=not console.is_terminal)


def show_step(doing: str, done: int, steps: int) -> None:
    """Show how far long work has got, on one line of a terminal that later output writes over."""
    if sys.stderr.isatty():
        text = f"{doing}: {done + 1} of {steps}" if done < steps else ""
        click.echo(f"\r{text:<60}\r", nl=False, err=True)


def wait_for(
    thread: Thread,
    tick: Callable[[], None],
    stop: Callable[[], None],
    abandon: Callable[[], None],
    every_s: float = 0.05,
) -> None:
    """Wait for the thread to end, calling `tick` every `every_s` seconds.

    A first Ctrl-C or polite kill calls `stop`, which lets paid calls land. A second calls
    `abandon`.
    """
    asked = False
    due = 0.0
    while thread.is_alive():
        try:
            time.sleep(0.05)
            if time.monotonic() >= due:
                due = time.monotonic() + every_s
                tick()
        except KeyboardInterrupt:
            if not asked:
                say("Stopping once what is in flight is stored. Ctrl-C abandons it.", err=True)
            (abandon if asked else stop)()
            asked = True


@contextmanager
def writing(out: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `out` on success, so `out` is never half written."""
    if out.is_dir():
        raise InputError(f"{out.resolve()} is a folder. Give --out a file's name, as in runs.zip.")
    try:
        with TemporaryDirectory(dir=out.parent, prefix=".llm-bandit-") as folder:
            with (unfinished := Path(folder, out.name)).open("wb") as file:
                yield file
            unfinished.replace(out)
    except OSError as error:
        raise InputError(
            f"{out} cannot be written: {error.strerror}. Choose another place."
        ) from None
