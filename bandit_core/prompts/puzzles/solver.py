"""Exact dynamic programming for one uncertain arm beside one whose rate is known."""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from bandit_core.worlds.streams import Floats


class Position(NamedTuple):
    """The uncertain arm's counts, under a uniform prior and a geometric delay."""

    clicks: int
    misses: int
    pending: int
    rounds_left: int
    mean_delay: int
    # Where only clicks are reported, which is in a last round: the age of the youngest silent
    # pull. The others were made in the rounds before it.
    silent_for: int = 0


@cache
def even_at(position: Position) -> float:
    """The known rate at which both arms are equally good. Below it, the uncertain one is better."""
    if position.silent_for:
        return _mean_after_silence(position)
    return float(scipy.optimize.brentq(gain_from_exploring, 0, 1, args=(position,), xtol=1e-4))


def gain_from_exploring(known: float, position: Position) -> float:
    """Expected clicks from the uncertain arm now, less from the known one, with best play after."""
    size = position.pending + position.rounds_left + 1
    clicks, misses = np.ogrid[:size, :size]
    mean = (1 + position.clicks + clicks) / (
        2 + position.clicks + position.misses + clicks + misses
    )
    arrives = 1 / (1 + position.mean_delay)
    # By further clicks, further misses and pending pulls. Each step back allows one pull fewer.
    value = np.zeros((size, size, size))
    for n in range(size - 1, position.pending, -1):
        later = _before_arrivals(value, mean[:, :, None], arrives)
        keep, explore = known + later[:n, :n, :n], mean[:n, :n, None] + later[:n, :n, 1:]
        value = np.maximum(keep, explore)
    return float((explore - keep)[0, 0, position.pending])


def _before_arrivals(value: Floats, mean: Floats, arrives: float) -> Floats:
    """The expected value, when each pending result is about to arrive with this chance."""
    size, expected = len(value), np.zeros_like(value)
    by_arrivals, by_pending = np.ogrid[:size, :size]
    chances = np.asarray(scipy.stats.binom.pmf(by_arrivals, by_pending, arrives))
    for arrivals in range(size):
        n = size - arrivals
        expected[:n, :n, arrivals:] += chances[arrivals, arrivals:] * value
        click = mean[: n - 1, : n - 1]
        value = click * value[1:, :-1, :-1] + (1 - click) * value[:-1, 1:, :-1]
    return expected


def _mean_after_silence(position: Position) -> float:
    rates = (np.arange(10_000) + 0.5) / 10_000
    ages = position.silent_for + np.arange(position.pending)[:, None]
    due = 1 - (position.mean_delay / (1 + position.mean_delay)) ** ages
    likelihood = rates**position.clicks * (1 - due * rates).prod(axis=0)
    return float(np.average(rates, weights=likelihood))
