"""The thread that owns a run. It takes its orders from the store, and commits every turn there."""

import atexit
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress

from bandit_core.errors import BanditError, StoreError
from bandit_core.models.faults import Fault
from bandit_core.play.caps import AtTheCap
from bandit_core.play.turns import Turn
from bandit_core.store import Store
from bandit_core.store.records import STOPS, Command, Status

ATTEMPTS, UNATTENDED_ATTEMPTS = 6, 11  # about 8 seconds, and about 4 minutes
FIRST_WAIT_S = 0.25  # doubled after each failed attempt
LONGEST_WAIT_S, LONGEST_UNATTENDED_WAIT_S = 60, 900
POLL_S = 0.05
EXIT_GRACE_S = 15
HOLDING = "The last answer is held for up to {:.0f} s, and no new call is made."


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
        self.at_the_cap = False
        self._turns, self._pace_s = turns, pace_s
        self._ownership = store.claim(run_id, command)

    def stop(self) -> None:
        with suppress(StoreError):  # it holds in this process all the same
            self.store.send(self.run_id, "stop")

    def run(self) -> None:
        message = "The run was stopped by an error in LLM Bandit. The terminal has the details."
        try:
            with closing(self._turns):
                message = self._play()
        except BanditError as error:
            message, self.at_the_cap = str(error), isinstance(error, AtTheCap)
        finally:
            self._tell("stopped", message)
            self._ownership.release()

    def _play(self) -> str:
        """Play until the end or a stop, and say which."""
        failures = 0
        run = self.store.any_run(self.run_id)
        longest = LONGEST_UNATTENDED_WAIT_S if run.study else LONGEST_WAIT_S
        attempts = ATTEMPTS
        while self._may_go_on(retrying=failures > 0):
            turn = next(self._turns)
            self._commit(turn, longest)
            if turn.last:
                return ""
            if turn.fault or failures:
                self._tell("running", str(turn.fault or ""))
            if turn.fault:
                failures += 1
                self._wait(_retry_wait(turn.fault, failures, attempts, longest))
            else:
                # A server that has answered may only be restarting, and nobody watches a study.
                failures, attempts = 0, UNATTENDED_ATTEMPTS if run.study else ATTEMPTS
                self._wait(self._pace_s)
        return "The run was stopped on request."

    def _commit(self, turn: Turn, longest: float) -> None:
        """A call is paid for, so it is held while a disk is cleared or a lock is lifted."""
        until, held = time.monotonic() + longest, False
        while True:
            try:
                turn.commit()
                break
            except StoreError as error:
                if not turn.call:
                    raise
                if time.monotonic() > until:
                    raise StoreError(
                        f"{error} The last call was lost; the rest are kept."
                    ) from None
                held = True
                self._tell("running", f"{error} {HOLDING.format(longest)}")
                time.sleep(FIRST_WAIT_S)
        if held:
            self._tell("running")

    def _tell(self, status: Status, message: str = "") -> None:
        with suppress(StoreError):
            self.store.set_status(self.run_id, status, message)

    def _may_go_on(self, retrying: bool) -> bool:
        """Waits while the run is paused. A step sees its call through any retries."""
        command = self.store.take_command(self.run_id)
        if command == "pause" and not retrying:
            self._tell("paused")
            while (command := self.store.take_command(self.run_id)) == "pause":
                time.sleep(POLL_S)
            self._tell("running")
        return command not in STOPS

    def _wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            if self.store.command(self.run_id) in STOPS:
                return
            time.sleep(min(left, POLL_S))


def _retry_wait(fault: Fault, failures: int, attempts: int, longest: float) -> float:
    """Seconds until the next attempt. Raises the fault where there is to be none."""
    if fault.retry_after is None or fault.retry_after > longest or failures >= attempts:
        raise fault
    return max(fault.retry_after, FIRST_WAIT_S * 2.0 ** (failures - 1))


@atexit.register
def _let_calls_land() -> None:
    """A call in flight is already paid for, so give it a moment to reach the store."""
    workers = [thread for thread in threading.enumerate() if isinstance(thread, Worker)]
    until = time.monotonic() + EXIT_GRACE_S
    with suppress(KeyboardInterrupt):
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.join(max(0, until - time.monotonic()))
