"""The pace that an account's workers share, learnt from the server's rate limit.

A refusal costs the whole wait that comes with it, which is often rounded up. So the calls are
spaced out, at a rate that rises with every call and falls at every refusal.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from threading import Lock

from bandit_core.store import Store

WINDOW_S = 60  # the longest span over which servers usually count calls
IDLE_S = 180  # with no call, after which the limit is learnt afresh
SEARCH_S = 2  # of waiting that it takes to find a limit, and that does not come again
FIRST_SHARE, FIRST_GROWTH = 0.97, 1.01  # of the rate that was let through; and for each call
RECOVERY_CALLS = 800  # in which the rate climbs back to the one that was refused
# Stray refusals must not slow it for good. It keeps this share of any rate held for so many calls.
LOWEST_SHARE, TELLING_CALLS = 0.85, 30


class Pace:
    """Tells each worker of one account when it may make its next call."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = Lock()
        self.answered_at = -math.inf
        self._next_at = -math.inf
        self._forget()

    def _forget(self) -> None:
        """Reset all that was learnt of the rate limit."""
        self._rate = math.inf  # calls a second
        self._lowest_rate = 0.0
        self._growth = FIRST_GROWTH
        self._early_calls = deque[float]()  # their times, until the first refusal
        self._calls = 0  # let through since the rate last fell
        self._all_calls = 0.0  # let through since the first refusal
        self._first_refusal_at = self._last_refusal_at = -math.inf
        self._new_refusal_at: float | None = None

    def seconds_to_wait(self) -> float:
        """How long until a call may be made. At 0, the caller has the next place."""
        with self._lock:
            now = self._clock()
            if now < self._next_at:
                return self._next_at - now
            if now > self._next_at + IDLE_S:
                self._forget()
            if self._new_refusal_at is not None:  # by now the calls in flight are known too
                self._slow_down(self._new_refusal_at, now)
                self._new_refusal_at = None
            self._count(now)
            self._rate *= self._growth
            gap = 1 / self._rate
            self._next_at = max(self._next_at, now - gap) + gap
            return 0

    def answered(self) -> None:
        """Note that one of the account's calls was answered just now."""
        self.answered_at = self._clock()

    def hold(self, seconds: float, rate_limited: bool) -> None:
        """Keep every worker back after a refused call. A rate limit also slows the later calls."""
        with self._lock:
            now = self._clock()
            self._next_at = max(self._next_at, now + seconds)
            self._calls -= 1
            self._all_calls -= 1
            if self._early_calls:
                self._early_calls.pop()
            if rate_limited and self._new_refusal_at is None:
                self._new_refusal_at = now

    def seconds_a_call(self) -> float:
        """The time for each call that the rate limit allows; 0 until one has been met."""
        if self._rate == math.inf or (now := self._clock()) > self._next_at + IDLE_S:
            return 0
        measured = (now - self._first_refusal_at - SEARCH_S) / max(self._all_calls, 1)
        return max(1 / self._rate, measured)

    def _count(self, now: float) -> None:
        """Count a call that is let through at `now`."""
        self._calls += 1
        self._all_calls += 1
        if self._rate == math.inf:
            self._early_calls.append(now)
            while self._early_calls[0] < now - WINDOW_S:
                self._early_calls.popleft()

    def _slow_down(self, refused_at: float, now: float) -> None:
        """Lower the rate of calls after a refusal, going by how many got through before it."""
        if self._rate == math.inf:
            if not self._early_calls:  # none was let through, so nothing is known of the limit
                return
            span = max(refused_at - self._early_calls[0], now - refused_at)
            self._rate = FIRST_SHARE * len(self._early_calls) / span
            self._first_refusal_at = refused_at
            # Some of these drew on an allowance that was saved up before.
            self._all_calls = len(self._early_calls) / 2
            self._early_calls.clear()
        elif self._calls > 0:
            # The limit lies between the rate that was refused and the rate that was kept up.
            kept_up = self._calls / (refused_at - self._last_refusal_at)
            fall = min(kept_up / self._rate, FIRST_SHARE) ** 0.25
            if self._calls >= TELLING_CALLS:
                self._lowest_rate = max(self._lowest_rate, LOWEST_SHARE * kept_up)
            self._rate = max(self._rate * fall, self._lowest_rate)
            self._growth = fall ** (-1 / RECOVERY_CALLS)
        else:  # the last wait was only too short
            self._calls = 0
            return
        self._calls = 0
        self._last_refusal_at = refused_at


_paces: dict[tuple[object, str], Pace] = {}


def pace_of(store: Store, account: str) -> Pace:
    """The one pace of this account's runs in this program."""
    return _paces.setdefault((store.home, account), Pace())
