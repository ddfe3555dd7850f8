"""The thread that owns a run. It takes its orders from the store, and commits every turn there."""

import atexit
import threading
import time
from contextlib import closing, suppress

from filelock import BaseFileLock

from bandit_core.errors import BanditError, StoreError
from bandit_core.models.faults import Fault
from bandit_core.play.caps import AtTheCap
from bandit_core.play.forget import HeldKey
from bandit_core.play.turns import Turn, turns
from bandit_core.play.waste import Streak
from bandit_core.store import Store
from bandit_core.store.records import STOPS, Command, Status, Waiting
from bandit_core.store.store import INTERRUPTED

ATTEMPTS, UNATTENDED_ATTEMPTS = 6, 11  # about 8 seconds, and about 4 minutes
FIRST_WAIT_S = 0.25  # doubled after each failed attempt
LONGEST_WAIT_S, LONGEST_UNATTENDED_WAIT_S = 60, 900
POLL_S = 0.05
EXIT_GRACE_S = 15
STOPPED = "The run was stopped on request."
KEY_FORGOTTEN = "The run was stopped because its key was forgotten. Give the key again to resume."
PAUSED_ON_INVALID = (
    "It waits here so that you do not pay for more. Resuming gives the same result as if it had "
    "never paused."
)
HOLDING = "The last answer is held for up to {:.0f} s, and no new call is made."


class Worker(threading.Thread):
    def __init__(
        self,
        store: Store,
        run_id: int,
        key: str,
        ownership: BaseFileLock,
        pace_s: float = 0,
        pause_on_invalid: bool = False,
    ) -> None:
        super().__init__(name=f"run {run_id}", daemon=True)
        self.store, self.run_id = store, run_id
        self.at_the_cap = False
        self.warning = ""  # of a streak of invalid answers, once it has played one
        self._turns, self._ownership = turns(store, run_id, key), ownership
        self._key = HeldKey(store, key)
        self._pace_s, self.pause_on_invalid = pace_s, pause_on_invalid
        self._stepping, self._why_stopped = False, STOPPED

    def stop(self, why: str = STOPPED) -> None:
        self._why_stopped = why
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
            del self._key
            self._tell("stopped", message)
            self._ownership.release()

    def _play(self) -> str:
        """Play until the end or a stop, and say which."""
        run = self.store.any_run(self.run_id)
        longest = LONGEST_UNATTENDED_WAIT_S if run.study else LONGEST_WAIT_S
        attempts, failures, streak = ATTEMPTS, 0, Streak(self.store, self.run_id)
        while self._may_go_on():
            turn = next(self._turns)
            self._commit(turn, longest)
            if turn.fault:
                failures += 1
                self._wait_to_retry(
                    turn.fault, failures, _retry_wait(turn.fault, failures, attempts, longest)
                )
                continue
            if turn.call and not turn.call.scored:
                continue
            if turn.call and not streak.warning:
                streak.add(turn.call)
                if turn.last:
                    streak.end()
                self.warning = streak.warning
                if self.warning and self.pause_on_invalid:
                    return f"{self.warning}\n{PAUSED_ON_INVALID}"
            if turn.last:
                return ""
            if failures:
                self._tell("running")
            # A server that has answered may only be restarting, and nobody watches a study.
            failures, attempts = 0, UNATTENDED_ATTEMPTS if run.study else ATTEMPTS
            self._stepping = False
            self._wait(time.time() + self._pace_s)
        return KEY_FORGOTTEN if self.store.command(self.run_id) == "forget" else self._why_stopped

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

    def _may_go_on(self, trouble: str = "") -> bool:
        """Waits while the run is paused. A step sees its call through any trials and retries."""
        command = self._take_command()
        if command == "pause" and not self._stepping:
            self._tell("paused", trouble)
            while (command := self._take_command()) == "pause":
                time.sleep(POLL_S)
            self._tell("running")
        self._stepping = command == "step" or (self._stepping and command == "pause")
        return command not in STOPS

    def _take_command(self) -> Command:
        if self._key.is_forgotten():
            self.store.send(self.run_id, "forget")
        return self.store.take_command(self.run_id)

    def _wait_to_retry(self, fault: Fault, failures: int, seconds: float) -> None:
        """A pause holds the next attempt back, and does not shorten the wait for it."""
        waiting = Waiting(time.time(), failures, until := time.time() + seconds)
        while True:
            self._tell("running", str(fault))
            if seconds >= 1:
                with suppress(StoreError):
                    self.store.set_waiting(self.run_id, waiting)
            if self._wait(until) or not self._may_go_on(str(fault)):
                return

    def _wait(self, until: float) -> bool:
        """Gives whether the time ran out, with no order to stop or pause first."""
        while (left := until - time.time()) > 0:
            command = self.store.command(self.run_id)
            pausing = command == "pause" and not self._stepping
            if command in STOPS or pausing or self._key.is_forgotten():
                return False
            time.sleep(min(left, POLL_S))
        return True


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
            worker.stop(INTERRUPTED)
        for worker in workers:
            worker.join(max(0, until - time.monotonic()))
