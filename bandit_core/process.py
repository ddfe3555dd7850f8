"""Starting threads, and ending the program without losing a paid call."""

import os
import signal
from collections.abc import Callable
from threading import Thread

from bandit_core.errors import BanditError

NO_THREAD = (
    "The system will not start another thread. Close some programs, raise its limit on memory or "
    "processes (ulimit -v, ulimit -u), or use fewer workers, and try again."
)


def start_thread(thread: Thread, otherwise: Callable[[], None] = lambda: None) -> None:
    """Start a thread. If the system refuses, call `otherwise` and raise a `BanditError`."""
    try:
        thread.start()
    except RuntimeError:
        otherwise()
        raise BanditError(NO_THREAD) from None


def stop_gently_on_hangup() -> None:
    """Treat a closed terminal as SIGTERM, unless `nohup` says to go on. For the main thread."""
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, _hang_up)


def _hang_up(*_: object) -> None:
    """Handle a closed terminal: discard further output, and raise SIGTERM."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the shell sends a second, which would abandon
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for output in (1, 2):  # writing to a closed terminal fails
        os.dup2(nowhere, output)
    signal.raise_signal(signal.SIGTERM)
