"""The thread that owns a run. It takes its orders from the store, and commits every turn there."""

import atexit
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress

from bandit_core.errors import BanditError, StoreError
from bandit_core.models.faults import Fault
from bandit_core.runner.turns import Turn
from bandit_core.store import Store
from bandit_core.store.records import Command

ATTEMPTS = 6
FIRST_WAIT_S = 0.25  # doubled after each failed attempt
LONGEST_WAIT_S, LONGEST_UNATTENDED_WAIT_S = 60, 900
POLL_S = 0.05
EXIT_GRACE_S = 15


class Worker(threading.Thread):
    def __init__(
        self,
        store: Store,
        run_id: int,
        turns: Generator[Turn],
        command: Command = "play",
        pace_s: float = 0,
    ) -> None:
        super().__init__(name=f"run {run_id}", daemon=True)
        self.store, self.run_id = store, run_id
        self.error: StoreError | None = None  # the one failure that the store cannot record
        self._turns, self._pace_s = turns, pace_s
        self._ownership = store.claim(run_id, command)

    def run(self) -> None:
        message = "The run was stopped by an error in LLM Bandit. The terminal has the details."
        try:
            with closing(self._turns):
                message = self._play()
        except BanditError as error:
            message = str(error)
        finally:
            try:
                self.store.set_status(self.run_id, "stopped", message)
            except StoreError as error:
                self.error = error
            self._ownership.release()

    def _play(self) -> str:
        """Play until the end or a stop, and say which."""
        failures = 0
        run = self.store.run(self.run_id)
        longest = LONGEST_UNATTENDED_WAIT_S if run.study else LONGEST_WAIT_S
        while self._may_go_on(retrying=failures > 0):
            turn = next(self._turns)
            turn.commit(self.store, self.run_id)
            if turn.moves and turn.moves[-1].round == run.setup.horizon:
                return ""
            if turn.fault or failures:
                self.store.set_status(self.run_id, "running", str(turn.fault or ""))
            failures = failures + 1 if turn.fault else 0
            self._wait(_retry_wait(turn.fault, failures, longest) if turn.fault else self._pace_s)
        return "The run was stopped on request."

    def _may_go_on(self, retrying: bool) -> bool:
        """Waits while the run is paused. A step sees its call through any retries."""
        command = self.store.take_command(self.run_id)
        if command == "pause" and not retrying:
            self.store.set_status(self.run_id, "paused")
            while (command := self.store.take_command(self.run_id)) == "pause":
                time.sleep(POLL_S)
            self.store.set_status(self.run_id, "running")
        return command != "stop"

    def _wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if self.store.run(self.run_id).command == "stop":
                return
            time.sleep(min(left, POLL_S))


def _retry_wait(fault: Fault, failures: int, longest: float) -> float:
    """Seconds until the next attempt. Raises the fault where there is to be none."""
    if fault.retry_after is None or fault.retry_after > longest or failures >= ATTEMPTS:
        raise fault
    return max(fault.retry_after, FIRST_WAIT_S * 2.0 ** (failures - 1))


@atexit.register
def _let_calls_land() -> None:
    """A call in flight is already paid for, so give it a moment to reach the store."""
    workers = [thread for thread in threading.enumerate() if isinstance(thread, Worker)]
    until = time.monotonic() + EXIT_GRACE_S
    with suppress(StoreError, KeyboardInterrupt):
        for worker in workers:
            worker.store.send(worker.run_id, "stop")
        for worker in workers:
            worker.join(max(0, until - time.monotonic()))
