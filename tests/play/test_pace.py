"""An account's workers share one pace. Its limits are met here in simulated time."""

import heapq
import random

import pytest

from bandit_core.play.calling.account_pace import Pace
from tests.habits import SlidingWindow

CALLS = 2_000


def play_behind(most, seconds, workers, latency_s, alone_s=0.0):
    """The limit's window, and for each call the time that the rest was then expected to take."""
    now, expected = 0.0, []
    pace, window = Pace(lambda: now), SlidingWindow(most, seconds, lambda: now)
    free_at = [0.0] + [alone_s] * (workers - 1)
    while len(expected) < CALLS:
        now = heapq.heappop(free_at)
        if not (wait := pace.seconds_to_wait()):
            if wait := window.wait():
                pace.hold(wait, rate_limited=True)
            else:
                wait, left = latency_s, CALLS - len(expected)
                expected.append(left * max(pace.seconds_a_call(), latency_s / workers))
        heapq.heappush(free_at, now + wait + 1e-9)
    return window, expected


@pytest.mark.parametrize("workers", [4, 16])
@pytest.mark.parametrize(("most", "seconds", "latency_s"), [(20, 1, 0.05), (50, 60, 2)])
def test_the_calls_keep_to_the_limits_pace_and_the_time_left_is_known(
    most, seconds, latency_s, workers
):
    window, expected = play_behind(most, seconds, workers, latency_s)
    times, tenth = window.let_through, CALLS // 10
    assert times[-1] <= 1.15 * CALLS * seconds / most
    true = [times[-1] - at for at in times]
    assert expected[tenth:-tenth] == pytest.approx(true[tenth:-tenth], rel=0.25)


def test_a_limit_by_the_minute_is_used_in_full_although_one_worker_began_alone():
    window, _ = play_behind(500, 60, workers=16, latency_s=1, alone_s=3)
    assert window.let_through[-1] <= 1.15 * CALLS * 60 / 500


def test_one_workers_refusal_holds_the_others_back_and_an_idle_account_forgets_it():
    now = 0
    pace = Pace(lambda: now)
    assert [pace.seconds_to_wait() for _ in range(5)] == [0] * 5
    pace.hold(2, rate_limited=True)
    assert pace.seconds_to_wait() == 2
    now = 2
    assert (pace.seconds_to_wait(), pace.seconds_a_call() > 0) == (0, True)
    now = 3_600
    assert [pace.seconds_to_wait() for _ in range(5)] == [0] * 5


@pytest.mark.parametrize("seed", range(5))
def test_stray_refusals_do_not_slow_an_account_for_good(seed):
    now, chance = 0.0, random.Random(seed)
    pace, free_at = Pace(lambda: now), [0.0] * 4
    for _ in range(4_000):  # which four workers could make in 40 seconds
        now = heapq.heappop(free_at)
        while wait := pace.seconds_to_wait():
            now = heapq.heappushpop(free_at, now + wait + 1e-9)
        if chance.random() < 0.02:
            pace.hold(0, rate_limited=True)
        heapq.heappush(free_at, now + 0.04)
    assert now < 1.5 * 40


@pytest.mark.parametrize("wait_s", [0, 1, 20])
def test_two_early_refusals_cost_a_test_minutes_and_not_hours(wait_s):
    """One worker begins alone, so the first calls say little of what the server allows."""
    now = 0.0
    pace, free_at = Pace(lambda: now), [0.0] + [6.0] * 15
    for call in range(1_140):  # which 16 workers could make in 143 seconds
        now = heapq.heappop(free_at)
        while wait := pace.seconds_to_wait():
            now = heapq.heappushpop(free_at, now + wait + 1e-9)
        if call in (1, 11):
            pace.hold(wait_s, rate_limited=True)
        heapq.heappush(free_at, now + 2)
    assert now < 143 + 240
