"""What is known of a puzzle's uncertain arm, and its even rate: the known rate that it is worth.

The arm's rate was drawn uniformly from 0 to 1. A pull of age a has had a chances to be reported,
each of 1 in (mean delay + 1). Stored tests rest on these figures, so a change is a new version.
"""

from typing import NamedTuple

import numpy as np
import scipy

from bandit_core.prompts.puzzles import solver
from bandit_core.worlds.streams import Floats

RATES = (np.arange(2_000) + 0.5) / 2_000


class Position(NamedTuple):
    """The facts about the uncertain arm. Each skill uses some of them."""

    skill: str
    clicks: int = 0
    misses: int = 0
    pending: int = 0
    rounds_left: int = 1
    mean_delays: tuple[int, ...] = ()  # one, or three that are equally likely
    silent_ages: tuple[int, ...] = ()  # where only clicks are reported
    click_ages: tuple[int, ...] = ()  # at which each click was reported
    results: tuple[int, ...] = ()  # 1 or 0, oldest first
    redrawn_one_in: int = 0  # the chance, after each round, that the rate is drawn again


def even_rate(position: Position) -> float:
    """The known rate at which both arms are equally good. Below it, the uncertain one is better."""
    if position.results:
        return _mean_after_changes(position.results, 1 / position.redrawn_one_in)
    if position.silent_ages:
        return _mean_after_silence(position)
    if position.mean_delays:
        return solver.even_at(_with_delay(position))
    facts = position.clicks, position.misses, position.rounds_left
    return float(scipy.optimize.brentq(_gain_with_instant_results, 0, 1, args=facts, xtol=1e-9))


def gain_from_exploring(known: float, position: Position) -> float:
    """Expected clicks from pulling the uncertain arm now, less from the known one.

    Play is the best possible afterwards. The gain is zero where `known` is the even rate.
    """
    if position.rounds_left == 1:
        return even_rate(position) - known
    if position.mean_delays:
        return solver.gain_from_exploring(known, _with_delay(position))
    counts = position.clicks, position.misses
    now = _gain_with_instant_results(known, *counts, position.rounds_left)
    a_round_later = _gain_with_instant_results(known, *counts, position.rounds_left - 1)
    return now - max(a_round_later, 0)


def _with_delay(position: Position) -> solver.Position:
    counts = position.clicks, position.misses, position.pending
    return solver.Position(*counts, position.rounds_left, position.mean_delays[0])


def _gain_with_instant_results(known: float, clicks: int, misses: int, rounds_left: int) -> float:
    """What pulling the uncertain arm now gains over keeping to the known one for good.

    By dynamic programming. A move to the known arm teaches nothing, so it is never undone.
    """
    later = np.zeros(rounds_left + 1)  # the gain over the known arm, by further clicks
    for pulls in reversed(range(rounds_left)):
        mean = (1 + clicks + np.arange(pulls + 1)) / (2 + clicks + misses + pulls)
        gain = mean - known + mean * later[1:] + (1 - mean) * later[:-1]
        later = np.maximum(gain, 0)
    return float(gain[0])


def _mean_after_silence(position: Position) -> float:
    """The posterior mean, over the rate and over the possible mean delays."""
    silent_ages, click_ages = np.array(position.silent_ages)[:, None], np.array(position.click_ages)
    likelihood: Floats = np.zeros_like(RATES)
    for delay in position.mean_delays:
        late = delay / (1 + delay)  # the chance that a report misses one more round
        of_the_clicks = RATES**position.clicks * np.prod((1 - late) * late ** (click_ages - 1))
        likelihood += of_the_clicks * (1 - (1 - late**silent_ages) * RATES).prod(axis=0)
    return float(np.average(RATES, weights=likelihood))


def _mean_after_changes(results: tuple[int, ...], chance: float) -> float:
    """The mean of a filter on a grid of rates. The rate may be redrawn after the last result."""
    belief = np.ones_like(RATES)
    for result in results:
        belief = belief * (RATES if result else 1 - RATES)
        belief = (1 - chance) * belief / belief.mean() + chance
    return float(np.average(RATES, weights=belief))
