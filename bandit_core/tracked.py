"""Progress reports from long work to whoever listens: a page, the terminal, or nobody."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Inputs = TypeVarTuple("Inputs")
Listener = Callable[[str, int, int], None]  # what is being done, steps done, and steps in all

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def tracked(steps: Collection[T], doing: str) -> Iterator[T]:
    """Yield the steps, reporting progress to the current listener under the label `doing`."""
    tell = _listener.get() or (lambda *_: None)
    for done, step in enumerate(steps):
        tell(doing, done, len(steps))
        yield step
    if steps:
        tell(doing, len(steps), len(steps))


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of `tracked` work within this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def quietly(work: Callable[[*Inputs], T], *inputs: *Inputs) -> T:
    """Call `work` without reporting its progress, where it is one step of longer work."""
    with listening(lambda *_: None):
        return work(*inputs)
