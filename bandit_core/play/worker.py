"""The thread that owns a run. It takes its orders from the store, and commits every turn there."""

import atexit
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

from filelock import BaseFileLock

from bandit_core.errors import BanditError, StoreError
from bandit_core.models.faults import DAILY_QUOTA, Fault
from bandit_core.play.calling.account_pace import pace_of
from bandit_core.play.calling.retries import Retries
from bandit_core.play.caps import AtTheCap
from bandit_core.play.forget import HeldKey
from bandit_core.play.turns import Turn, turns
from bandit_core.play.waste import Streak
from bandit_core.players.player import model_key
from bandit_core.store import Store
from bandit_core.store.records import STOPS, AnyRun, Command, Status, Waiting
from bandit_core.store.store import INTERRUPTED
from bandit_core.wording import counted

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
    """A thread that plays one run until it ends or is stopped, holding the run's lock."""

    def __init__(
        self,
        store: Store,
        run_id: int,
        key: str,
        ownership: BaseFileLock,
        pace_s: float = 0,
        pause_on_invalid: bool = False,
        calls_left: Callable[[], int] | None = None,
    ) -> None:
        """`calls_left` counts the calls still to be made in the run's study."""
        super().__init__(name=f"run {run_id}", daemon=True)
        self.store, self.run_id = store, run_id
        self.at_the_cap = False
        self.warning = ""  # of a streak of invalid answers, once it has played one
        self._turns = turns(store, run_id, key)
        self._ownership = ownership
        self._key = HeldKey(store, key)
        self._calls_left = calls_left
        self._pace_s = pace_s
        self.pause_on_invalid = pause_on_invalid
        self._stepping = False
        self._why_stopped = STOPPED

    def stop(self, why: str = STOPPED) -> None:
        """Ask the run to stop, with `why` as its message. It does not wait for the stop."""
        self._why_stopped = why
        with suppress(StoreError):  # it holds in this process all the same
            self.store.send(self.run_id, "stop")

    def run(self) -> None:
        """Play, and then record why play ended and release the run's lock."""
        message = "The run was stopped by an error in LLM Bandit. The terminal has the details."
        try:
            with closing(self._turns):
                message = self._play()
        except BanditError as error:
            message = str(error)
            self.at_the_cap = isinstance(error, AtTheCap)
        finally:
            del self._key
            self._tell("stopped", message)
            self._ownership.release()

    def _play(self) -> str:
        """Play until the end or a stop. Return why it stopped, or "" at the end."""
        run = self.store.any_run(self.run_id)
        pace = pace_of(self.store, run.player.account)
        retries = Retries(pace, bool(run.study))
        streak = Streak(self.store, self.run_id)
        while self._may_go_on():
            if seconds := pace.seconds_to_wait():
                self._wait(time.time() + seconds)
                continue
            turn = next(self._turns)
            self._commit(turn, retries.longest_wait_s)
            if fault := turn.fault:
                if fault.daily_calls is not None:
                    return f"{DAILY_QUOTA} {self._days_to_go(run, fault.daily_calls)}".strip()
                seconds = retries.wait_after(fault, turn.call.latency_s if turn.call else 0)
                self._wait_to_retry(fault, retries.attempts, seconds)
                continue
            if turn.call and not turn.call.is_an_answer:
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
            if retries.attempts:
                self._tell("running")
            retries.answered()
            self._stepping = False
            self._wait(time.time() + self._pace_s)
        return KEY_FORGOTTEN if self.store.command(self.run_id) == "forget" else self._why_stopped

    def _days_to_go(self, run: AnyRun, daily_calls: int) -> str:
        """Say how many days the remaining calls would take under a daily quota.

        A quota of 0 is unknown, and the answers of the last 24 hours stand in for it.
        """
        own = [
            other
            for other in self.store.all_runs()
            if model_key(other.player) == model_key(run.player)
        ]
        yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
        if not (daily_calls := daily_calls or self.store.answers_since(own, yesterday)):
            return ""
        left = self._calls_left() if self._calls_left else self.store.any_run(run.id).answers_left
        days = counted(math.ceil(left / daily_calls), "more day")
        return f"At {daily_calls:,} calls a day, the {left:,} that are left would take {days}."

    def _commit(self, turn: Turn, longest: float) -> None:
        """Store the turn. If it has a paid call, retry a failing store for `longest` seconds."""
        until = time.monotonic() + longest
        held = False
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
                time.sleep(5 * POLL_S)
        if held:
            self._tell("running")

    def _tell(self, status: Status, message: str = "") -> None:
        """Record the run's status, ignoring a store that fails."""
        with suppress(StoreError):
            self.store.set_status(self.run_id, status, message)

    def _may_go_on(self, trouble: str = "") -> bool:
        """Wait while the run is paused, and return False if it is told to stop.

        A single step sees its call through any trials and retries.
        """
        command = self._take_command()
        if command == "pause" and not self._stepping:
            self._tell("paused", trouble)
            while (command := self._take_command()) == "pause":
                time.sleep(POLL_S)
            self._tell("running")
        self._stepping = command == "step" or (self._stepping and command == "pause")
        return command not in STOPS

    def _take_command(self) -> Command:
        """Take the run's order from the store, which is "forget" if its key was forgotten."""
        if self._key.is_forgotten():
            self.store.send(self.run_id, "forget")
        return self.store.take_command(self.run_id)

    def _wait_to_retry(self, fault: Fault, failures: int, seconds: float) -> None:
        """Show the fault as the run's status, and wait `seconds` before the next attempt.

        A pause holds the next attempt back, and does not shorten the wait for it.
        """
        waiting = Waiting(time.time(), failures, until := time.time() + seconds)
        while True:
            self._tell("running", str(fault))
            if seconds >= 1:
                with suppress(StoreError):
                    self.store.set_waiting(self.run_id, waiting)
            if self._wait(until) or not self._may_go_on(str(fault)):
                return

    def _wait(self, until: float) -> bool:
        """Sleep until the time `until`. Return False if a stop or a pause cuts that short."""
        while (left := until - time.time()) > 0:
            command = self.store.command(self.run_id)
            pausing = command == "pause" and not self._stepping
            if command in STOPS or pausing or self._key.is_forgotten():
                return False
            time.sleep(min(left, POLL_S))
        return True


@atexit.register
def _let_calls_land() -> None:
    """Stop every worker at exit, giving paid calls in flight a moment to reach the store."""
    workers = [thread for thread in threading.enumerate() if isinstance(thread, Worker)]
    until = time.monotonic() + EXIT_GRACE_S
    with suppress(KeyboardInterrupt):
        for worker in workers:
            worker.stop(INTERRUPTED)
        for worker in workers:
            worker.join(max(0, until - time.monotonic()))
