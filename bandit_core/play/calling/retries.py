"""Whether a failed call is tried again, and after how long."""

import time

from bandit_core.models.faults import Fault
from bandit_core.play.calling.account_pace import Pace
from bandit_core.wording import duration

ATTEMPTS, PATIENT_ATTEMPTS = 6, 11  # about 8 seconds, and about 4 minutes
FIRST_WAIT_S = 0.25  # doubled after each failed attempt
LONGEST_WAIT_S, LONGEST_UNATTENDED_WAIT_S = 60, 900
MOST_WAITING_S = 1_800  # as the server asks, while no call of the account is answered
LONG_CALL_S, LONG_ATTEMPTS = 25, 2  # a call that fails so late has probably been billed
TOO_LONG = (
    "{attempts} attempts at one answer each failed after a long wait, and each may be billed. "
    "Lower the reasoning effort, or raise the timeout of any gateway on the way."
)


class Retries:
    """Counts one run's failed attempts at its next answer."""

    def __init__(self, pace: Pace, in_a_study: bool) -> None:
        self._pace = pace
        self._in_a_study = in_a_study
        self._has_answered = False
        self.longest_wait_s = LONGEST_UNATTENDED_WAIT_S if in_a_study else LONGEST_WAIT_S
        self._start_counting()

    def _start_counting(self) -> None:
        self.attempts = self._failures = self._long_failures = 0
        self._since = time.monotonic()

    def answered(self) -> None:
        """Note that an answer came, and start counting failures afresh."""
        self._pace.answered()
        self._has_answered = True
        self._start_counting()

    def wait_after(self, fault: Fault, latency_s: float) -> float:
        """Seconds until the next attempt. Raises a fault where there is to be none."""
        self.attempts += 1
        if fault.retry_after is None or fault.retry_after > self.longest_wait_s:
            raise fault
        self._long_failures += fault.timed_out or (latency_s > LONG_CALL_S and not fault.unbilled)
        if self._long_failures == LONG_ATTEMPTS:
            raise Fault(TOO_LONG.format(attempts=LONG_ATTEMPTS), str(fault))
        crowded = fault.status in (402, 429)  # by the account's own calls
        if crowded and self._pace.answered_at > self._since:  # another worker's got through
            self._failures = 0
            self._since = time.monotonic()
        # A wait that was asked for is no failure, unless each attempt may be billed.
        if fault.retry_after and (fault.unbilled or fault.status in (429, 503, 529)):
            if time.monotonic() - self._since > MOST_WAITING_S:
                raise Fault(f"No call was answered for {duration(MOST_WAITING_S)}.", str(fault))
            seconds = fault.retry_after
        else:
            self._failures += 1
            # A server that has answered may only be restarting, and nobody watches a study.
            patient = crowded or (self._in_a_study and self._has_answered)
            if self._failures >= (PATIENT_ATTEMPTS if patient else ATTEMPTS):
                raise fault
            seconds = max(fault.retry_after, FIRST_WAIT_S * 2.0 ** (self._failures - 1))
        if crowded or fault.retry_after:
            self._pace.hold(fault.retry_after, rate_limited=fault.status == 429)
        return seconds
