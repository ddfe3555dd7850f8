"""Long arithmetic, shared among the processor's cores."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from multiprocessing import current_process
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

LEAST_CELLS = 12_000_000  # episodes x rounds x arms, below which starting the workers costs more
MOST_WORKERS, IDLE_S = 4, 20


def across_cores(
    work: Callable[[A], T], parts: Sequence[A], cells: int, is_users: bool
) -> Iterator[T]:
    """Each part's result, in order. Where workers cannot start, or die, this process does it.

    With `is_users`, the work is a user's own code, which stays in the process that loaded it.
    """
    done = 0
    # A worker of the user's own pool may start none of its own.
    if cells >= LEAST_CELLS and parts[1:] and not (is_users or current_process().daemon):
        import loky  # unlike multiprocessing, it does not run the user's script again

        if (workers := min(loky.cpu_count(), MOST_WORKERS)) > 1:
            with suppress(OSError, NotImplementedError, BrokenExecutor):
                pool = loky.get_reusable_executor(workers, timeout=IDLE_S, initializer=_be_quiet)
                for result in pool.map(work, parts):
                    done += 1
                    yield result
    yield from map(work, parts[done:])


def _be_quiet() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the process that asked
