"""Slow statistics, worked out off the page. The page shows their progress, and then the result."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, Generic, TypeVar

import streamlit as st
from cachetools import LRUCache

from bandit_core.errors import BanditError
from bandit_core.process import start_thread
from bandit_core.tracked import listening
from bandit_core.ui.shared.plain_text import lead

T = TypeVar("T")

PATIENCE_S = 0.15  # work that is done by then shows no progress
LOOK_S = 0.25  # between two looks at it
UNWATCHED_S = 90  # after which it stops, since a local model needs the processor
MOST_KEPT = 64


class _Unwatched(Exception):
    """Raised inside a job to end it, when no page has looked at it for a while."""


class _Job(Generic[T]):
    """A piece of work on its own thread, with its progress and its outcome."""

    def __init__(self, work: Callable[[], T]) -> None:
        self.outcome = Future[T]()
        self.doing = "Starting"
        self.share = 0.0
        self.watched = time.monotonic()
        start_thread(threading.Thread(target=self._run, args=(work,), daemon=True))

    def _run(self, work: Callable[[], T]) -> None:
        try:
            with listening(self._hear):
                self.outcome.set_result(work())
        except _Unwatched:
            self.outcome.cancel()
        except Exception as error:  # which the page raises, as if it had done the work
            self.outcome.set_exception(error)

    def _hear(self, doing: str, done: int, steps: int) -> None:
        """Record the work's progress, or end the work if no page is watching."""
        if done < steps and time.monotonic() - self.watched > UNWATCHED_S:
            raise _Unwatched
        self.doing = doing
        self.share = done / steps


_jobs = LRUCache[Hashable, _Job[Any]](MOST_KEPT)
_turn = threading.Lock()


def worked_out(
    title: str, inputs: Hashable, work: Callable[[], T], meanwhile: str = ""
) -> T | None:
    """Run `work` in the background, and return its result, or draw its progress and return None.

    The result is cached under `title` and `inputs`, which must hold all that decides it.
    `meanwhile` is a sentence that stands above the progress.
    """
    with _turn:
        known = _jobs.get((title, inputs))
        job: _Job[T] = known if known and not known.outcome.cancelled() else _Job(work)
        _jobs[title, inputs] = job
    wait([job.outcome], PATIENCE_S)
    if not job.outcome.done() or job.outcome.cancelled():
        if meanwhile:
            lead(meanwhile)
        _show_progress(title, job)
        return None
    if job.outcome.exception():  # its cause may pass, so the next visit tries again
        with _turn:
            _jobs.pop((title, inputs), None)
    return job.outcome.result()


def after(playing: threading.Thread, work: Callable[[], object]) -> threading.Thread:
    """Run `work` in the background once `playing` ends, to fill the cache for the next page."""

    def run() -> None:
        playing.join()
        with suppress(BanditError):  # a page that needs the result will meet it again
            work()

    thread = threading.Thread(target=run, daemon=True)
    with suppress(BanditError):
        start_thread(thread)
    return thread


def _show_progress(title: str, job: _Job[Any]) -> None:
    @st.fragment(run_every=LOOK_S)
    def draw() -> None:
        job.watched = time.monotonic()
        if job.outcome.done():
            st.rerun()
        st.progress(job.share, f"{title}. {job.doing}…")

    draw()
