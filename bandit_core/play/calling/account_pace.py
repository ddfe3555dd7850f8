"""The pace that an account's workers share, learnt from the server's rate limit.

A refusal costs the whole wait that comes with it, which is often rounded up. So the calls are
spaced out, at a rate that falls at every refusal and climbs again while none comes.
"""

import math
import time
from collections import deque
from collections.abc import Callable
from threading import Lock

from bandit_core.store import Store

WINDOW_S = 60  # the longest span over which servers usually count calls
IDLE_S = 180  # with no refusal, after which the limit is learnt afresh
SEARCH_S = 2  # of waiting that it takes to find a limit, and that does not come again
FIRST_SHARE, FIRST_GROWTH = 0.97, 1.01  # of the rate that was let through; and for each call
# A refusal may have been a stray one. So the rate holds for a while, and then climbs steeply.
DOUBLING_S, STEEPNESS = 50, 6
# Many stray refusals must not wear it down. It keeps this share of a rate held for so many calls.
LOWEST_SHARE, TELLING_CALLS = 0.85, 30


class Pace:
    """Tells each worker of one account when it may make its next call."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = Lock()
        self.answered_at = -math.inf
        self._next_at = -math.inf
        self._recent_calls = deque[float]()  # when each call of the last window was let through
        self._rate = math.inf  # calls a second, just after the last refusal's wait
        self._lowest_rate = 0.0
        self._growth = FIRST_GROWTH
        self._calls = 0  # let through since the last refusal
        self._all_calls = 0.0  # let through since the first refusal
        self._first_refusal_at = self._last_refusal_at = self._resumed_at = -math.inf
        self._new_refusal_at: float | None = None

    def seconds_to_wait(self) -> float:
        """How long until a call may be made. At 0, the caller has the next place."""
        with self._lock:
            now = self._clock()
            if now < self._next_at:
                return self._next_at - now
            while self._recent_calls and self._recent_calls[0] < now - WINDOW_S:
                self._recent_calls.popleft()
            if self._new_refusal_at is not None:  # by now the calls in flight are known too
                self._slow_down(self._new_refusal_at, now)
                self._new_refusal_at = None
            self._calls += 1
            self._all_calls += 1
            self._recent_calls.append(now)
            self._rate *= self._growth
            gap = 1 / self._rate_at(now)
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
            if self._recent_calls:
                self._recent_calls.pop()
            if rate_limited and self._new_refusal_at is None:
                self._new_refusal_at = now

    def seconds_a_call(self) -> float:
        """The time for each call that the rate limit allows; 0 unless one was met lately."""
        now = self._clock()
        if (rate := self._rate_at(now)) == math.inf:
            return 0
        measured = (now - self._first_refusal_at - SEARCH_S) / max(self._all_calls, 1)
        return max(1 / rate, measured)

    def _rate_at(self, now: float) -> float:
        """The calls a second that are allowed at this time."""
        quiet_s = now - self._resumed_at
        if quiet_s > IDLE_S:
            return math.inf
        return self._rate * (1 + (quiet_s / DOUBLING_S) ** STEEPNESS)

    def _slow_down(self, refused_at: float, now: float) -> None:
        """Lower the rate of calls after a refusal, going by how many got through before it."""
        if not self._recent_calls:  # so nothing new is known of the limit
            return
        span = max(refused_at - self._recent_calls[0], now - refused_at)
        recent_rate = len(self._recent_calls) / span
        refused_rate = self._rate_at(refused_at)
        if refused_rate == math.inf:
            self._rate = FIRST_SHARE * recent_rate
            self._lowest_rate = 0
            self._growth = FIRST_GROWTH
            self._first_refusal_at = refused_at
            # Some of these drew on an allowance that was saved up before.
            self._all_calls = len(self._recent_calls) / 2
        elif self._calls > 0:
            # The limit lies between the rate that was refused and the rate that was kept up.
            kept_up = self._calls / (refused_at - self._last_refusal_at)
            fall = min(kept_up / refused_rate, FIRST_SHARE) ** 0.25
            if self._calls >= TELLING_CALLS:
                self._lowest_rate = max(self._lowest_rate, LOWEST_SHARE * kept_up)
            let_through = FIRST_SHARE * min(recent_rate, refused_rate)
            self._rate = max(refused_rate * fall, let_through, self._lowest_rate)
            self._growth = 1
        else:  # the last wait was only too short
            self._calls = 0
            return
        self._calls = 0
        self._last_refusal_at = refused_at
        self._resumed_at = now


_paces: dict[tuple[object, str], Pace] = {}


def pace_of(store: Store, account: str) -> Pace:
    """The one pace of this account's runs in this program."""
    return _paces.setdefault((store.home, account), Pace())
