"""Long arithmetic, shared among the processor's cores."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")

LEAST_CELLS = 12_000_000  # episodes x rounds x arms, below which starting the workers costs more
MOST_WORKERS, IDLE_S = 4, 20


def across_cores(work: Callable[[A], T], parts: Sequence[A], cells: int) -> Iterator[T]:
    """Each part's result, in order. Where workers cannot start, or die, this process does it."""
    done = 0
    if cells >= LEAST_CELLS and len(parts) > 1:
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
