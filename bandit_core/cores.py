"""Long arithmetic, shared among the processor's cores."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing import current_process, parent_process
from threading import Thread
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

LEAST_CELLS = 12_000_000  # episodes x rounds x arms, below which starting the workers costs more
MOST_WORKERS, IDLE_S = 4, 20


def across_cores(
    work: Callable[[A], T], parts: Sequence[A], cells: int, is_users: bool
) -> Iterator[T]:
    """Yield `work(part)` for each part in order, using other processes if the job is large.

    `cells` is its size: episodes x rounds x arms. Where workers cannot start, or die, this process
    does the work. So it does with `is_users`, since a user's own code stays where it was loaded.
    """
    done = 0
    # A worker of the user's own pool may start none of its own.
    if cells >= LEAST_CELLS and parts[1:] and not (is_users or current_process().daemon):
        import loky  # unlike multiprocessing, it does not run the user's script again

        if (workers := min(loky.cpu_count(), MOST_WORKERS)) > 1:
            with suppress(OSError, RuntimeError):
                pool = loky.get_reusable_executor(
                    workers, timeout=IDLE_S, initializer=_follow_parent, initargs=(os.getpid(),)
                )
                for result in pool.map(work, parts):
                    done += 1
                    yield result
    yield from map(work, parts[done:])


def _follow_parent(parent_id: int) -> None:
    """Set up a worker, so that it ends when the process that asked does, and not before."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_when_orphaned() -> None:
        if sys.platform == "win32" and (parent := parent_process()):
            parent.join()  # there, an orphan keeps its parent's id
        else:
            while os.getppid() == parent_id:
                time.sleep(1)
        os._exit(1)

    Thread(target=end_when_orphaned, daemon=True).start()
