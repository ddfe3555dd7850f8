"""Exact expected clicks on two arms with uniform priors and no delay, by dynamic programming."""

from collections.abc import Callable

import numpy as np

from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats


def expected_clicks(horizon: int, policy: Callable[[Observation], Floats] | None = None) -> float:
    """A policy's exact expected clicks on two arms, or with no policy the best possible.

    The policy must draw nothing at random. Its highest score is played.
    """
    # By the first arm's pulls, its clicks and the second arm's clicks, after t rounds.
    value = np.zeros((horizon + 1,) * 3)
    for t in reversed(range(horizon)):
        first, *clicks = np.indices((t + 1,) * 3).reshape(3, -1)
        possible = (clicks[0] <= first) & (clicks[1] <= t - first)
        n, x, y = first[possible], clicks[0][possible], clicks[1][possible]
        pulls, reward = np.array([[n, t - n], [x, y]], np.float64).swapaxes(1, 2)
        mean = (1 + reward) / (2 + pulls)
        after_click = np.column_stack([value[n + 1, x + 1, y], value[n, x, y + 1]])
        after_miss = np.column_stack([value[n + 1, x, y], value[n, x, y]])
        by_arm = mean * (1 + after_click) + (1 - mean) * after_miss
        seen = Observation(t + 1, horizon, pulls, pulls, reward, np.zeros((len(n), 0), np.int64))
        chosen = (policy(seen) if policy else by_arm).argmax(axis=1)
        value[n, x, y] = by_arm[np.arange(len(n)), chosen]
    return float(value[0, 0, 0])
