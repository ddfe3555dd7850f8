"""Simple rules that value a puzzle's uncertain arm, and the scores that they can expect."""

from functools import cache

import numpy as np

from bandit_core.analysis.scoring.puzzle_marks import Answer
from bandit_core.prompts.puzzles.even_rates import even_rate
from bandit_core.prompts.puzzles.forms import MARGINS, NEAR_A_HALF
from bandit_core.prompts.puzzles.random_positions import SKILLS, Dice

CONSTANTS = np.arange(-0.15, 0.15, 0.005)


def answers_from(puzzles, value_of):
    """Those of a player that takes the uncertain arm when it values it above the known rate."""
    return [
        Answer(puzzle, puzzle.known_arm if value <= puzzle.known_rate else puzzle.uncertain_arm)
        for puzzle, value in zip(puzzles, map(value_of, puzzles), strict=True)
    ]


def with_noise(puzzles, spread, chance):
    return answers_from(puzzles, lambda puzzle: puzzle.even_at + chance.normal(0, spread))


@cache
def drawn(skill, count):
    """Positions of the skill that a form could hold, and their even rates."""
    dice, found = Dice("positions for expected scores", 0), []
    while len(found) < count:
        position = SKILLS[skill](dice)
        if position and abs((even := even_rate(position)) - 0.5) > NEAR_A_HALF:
            found.append((position, even))
    positions, evens = zip(*found, strict=True)
    return positions, np.array(evens)


def expected(evens, values):
    """A pair is solved when the value is within the margin. Each position meets every margin."""
    solved = [
        np.mean(np.abs(evens - values)[(evens - margin > 0.01) & (evens + margin < 0.99)] < margin)
        for margin in MARGINS
    ]
    return 100 * np.mean(solved)


def posterior_means(positions):
    """Under a uniform prior, with a silent pull counted as a miss."""
    clicks = np.array([position.clicks for position in positions])
    misses = np.array([position.misses + len(position.silent_ages) for position in positions])
    return (1 + clicks) / (2 + clicks + misses)


def blind_values(skill, positions):
    """The values of each rule that knows everything but the skill's fact."""

    def as_if(change):
        return np.array([even_rate(own._replace(**change(own))) for own in positions])

    means = posterior_means(positions)
    if skill == "horizon":
        return [as_if(lambda _, left=left: {"rounds_left": left}) for left in (1, 3, 6, 12, 25, 60)]
    if skill == "delay":  # a fixed share of what exploring is worth with instant results
        instant = as_if(lambda _: {"mean_delays": ()})
        return [means + share * (instant - means) for share in np.linspace(0, 1, 11)]
    if skill == "silence":  # a silent pull is a fixed share of a miss
        clicks = np.array([position.clicks for position in positions])
        silent = np.array([len(position.silent_ages) for position in positions])
        return [(1 + clicks) / (2 + clicks + share * silent) for share in np.linspace(0, 1, 11)]
    if skill == "slow":  # one delay, fixed or one of the stated three
        fixed = [as_if(lambda _, mean=mean: {"mean_delays": (mean,)}) for mean in (1, 4, 10, 30)]
        stated = [
            as_if(lambda own, at=at: {"mean_delays": own.mean_delays[at : at + 1]})
            for at in range(3)
        ]
        return fixed + stated
    return [0.5 + share * (means - 0.5) for share in (0.4, 0.6, 0.8, 1)]


def best_blind_score(skill, count):
    """Of those rules, each with the constant added that suits it best."""
    positions, evens = drawn(skill, count)
    rules = blind_values(skill, positions)
    return max(expected(evens, values + constant) for values in rules for constant in CONSTANTS)
