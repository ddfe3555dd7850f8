"""The puzzles' even rates, against published figures and a simulation of each stated process."""

import numpy as np
import pytest

from bandit_core.prompts.puzzles.even_rates import Position, even_rate
from bandit_core.prompts.puzzles.forms import PUBLIC, form_puzzles

SLOW = Position("slow", 2, mean_delays=(2, 10, 40), silent_ages=(3, 8, 15, 22))
DRAWS = 400_000


@pytest.mark.parametrize(
    ("position", "rate"),
    [
        (Position("horizon", 1, 1, rounds_left=30), 0.704),
        pytest.param(Position("delay", 1, 1, 12, 30, (5,)), 0.518, marks=pytest.mark.full_size),
        (Position("silence", 2, mean_delays=(20,), silent_ages=(1, 2, 3, 4)), 0.7305),
        (Position("silence", 2, mean_delays=(20,), silent_ages=(37, 38, 39, 40)), 0.4419),
        (SLOW._replace(click_ages=(1, 2)), 0.4511),
        (SLOW._replace(click_ages=(25, 31)), 0.6880),
        (Position("change", results=(1,) * 8 + (0,) * 4, redrawn_one_in=10), 0.2556),
        (Position("change", results=(0,) * 4 + (1,) * 8, redrawn_one_in=10), 0.8174),
    ],
)
def test_an_even_rate_is_that_of_an_independent_solver(position, rate):
    assert round(even_rate(position), len(str(rate)) - 2) == rate


def public(skill, keep=lambda position: True):
    """Three puzzles of the skill, of different positions."""
    puzzles = [own for own in form_puzzles(PUBLIC, True) if own.position.skill == skill]
    return [puzzle for puzzle in puzzles if keep(puzzle.position)][:3]


def assert_is_the_mean(even, rates, weights):
    mean = np.average(rates, weights=weights)
    error = np.sqrt(np.sum((weights * (rates - mean)) ** 2)) / weights.sum()
    assert error < 0.004
    assert abs(mean - even) < 4 * error + 1e-4


@pytest.mark.parametrize("skill", ["silence", "slow"])
def test_after_silence_it_is_the_mean_rate_of_simulated_arms_with_that_history(skill):
    chance = np.random.default_rng(0)
    for puzzle in public(skill, lambda position: position.clicks <= 3):
        position, rates = puzzle.position, chance.random(DRAWS)
        per_round = 1 / (1 + chance.choice(position.mean_delays, DRAWS))
        weights = rates**position.clicks
        for age in position.click_ages:
            weights *= per_round * (1 - per_round) ** (age - 1)
        for age in position.silent_ages:
            weights *= (chance.random(DRAWS) > rates) | (chance.geometric(per_round) > age)
        assert_is_the_mean(puzzle.even_at, rates, weights)


def test_after_changes_it_is_the_mean_rate_of_simulated_arms_with_those_results():
    chance = np.random.default_rng(0)
    for puzzle in public("change"):
        rates = chance.random(DRAWS)
        for result in puzzle.position.results:
            rates = chance.choice(rates[(chance.random(DRAWS) < rates) == result], DRAWS)
            redrawn = chance.random(DRAWS) < 1 / puzzle.position.redrawn_one_in
            rates = np.where(redrawn, chance.random(DRAWS), rates)
        assert rates.mean() == pytest.approx(puzzle.even_at, abs=0.004)


def simulated_gain(position, known, chance):
    """What a first pull of the uncertain arm gains, by regression on simulated games.

    From the last round back, each state pulls on if its games did better than the known arm.
    """
    rates = chance.beta(1 + position.clicks, 1 + position.misses, DRAWS)
    results = chance.random((position.rounds_left, DRAWS)) < rates
    clicks, gains = results.cumsum(axis=0) - results, np.zeros(DRAWS)
    for before in clicks[:0:-1]:
        gains += rates - known
        gains *= np.bincount(before, gains)[before] > 0
    return np.mean(gains + rates - known)


def test_with_rounds_left_exploring_pays_in_simulated_games_just_below_it_and_not_above():
    chance = np.random.default_rng(0)
    for puzzle in public("horizon", lambda position: 5 <= position.rounds_left <= 20):
        below, above = (puzzle.even_at + shift for shift in (-0.003, 0.003))
        assert simulated_gain(puzzle.position, below, chance) > 0
        assert simulated_gain(puzzle.position, above, chance) < 0


def simulated_value_with_delay(position, known, chance):
    """The clicks from each first arm, known and then uncertain, under simulated reports.

    Each state is solved from the last round back, from draws of its next reports.
    """
    draws, per_round, values = 3_000, 1 / (1 + position.mean_delays[0]), {}

    def by_arm(clicks, misses, pending, left):
        mean = (1 + clicks) / (2 + clicks + misses)
        return [
            now + (later(clicks, misses, pending + arm, left - 1) if left > 1 else 0)
            for arm, now in enumerate((known, mean))
        ]

    def later(*state):
        if state not in values:
            clicks, misses, pending, left = state
            reports = chance.binomial(pending, per_round, 10 * draws)
            hits = chance.binomial(reports, chance.beta(1 + clicks, 1 + misses, reports.size))
            outcomes = np.bincount(64 * reports + hits)
            values[state] = sum(
                outcomes[code] * max(by_arm(clicks + hit, misses + got - hit, pending - got, left))
                for code in np.flatnonzero(outcomes).tolist()
                for got, hit in [divmod(code, 64)]
            ) / len(reports)
        return values[state]

    return by_arm(position.clicks, position.misses, position.pending, position.rounds_left)


@pytest.mark.parametrize(
    "position", [Position("delay", 1, 0, 0, 6, (1,)), Position("delay", 0, 1, 2, 6, (2,))]
)
def test_with_late_results_the_simulated_best_arm_changes_at_it(position):
    even, chance = even_rate(position), np.random.default_rng(0)
    mean = (1 + position.clicks) / (2 + position.clicks + position.misses)
    assert even > mean + 0.015  # so that a solver which never explored would fail
    below, above = (simulated_value_with_delay(position, even + by, chance) for by in (-0.01, 0.01))
    assert (np.argmax(below), np.argmax(above)) == (1, 0)
