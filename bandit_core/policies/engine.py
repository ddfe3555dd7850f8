"""The engine: a near-optimal comparator, against whose moves every other player's are graded.

Scores and grades rest on it, so any change to it is a new version of the grade and of the test.
"""

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Scores
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.parts.drawn_rates import UNIFORM


def engine(seen: Observation, draws: Draws) -> Scores:
    """`engine_scores` in the form of a policy. It draws nothing at random."""
    return engine_scores(seen)


def posterior_mean(seen: Observation) -> Scores:
    """Each arm's expected click rate."""
    own = seen.in_segment()
    a, b = seen.prior or UNIFORM
    # Where only clicks are reported, a young silent pull is hardly a miss yet.
    trials = own.trials if own.ripe is None else np.maximum(own.ripe * own.readers, own.reward)
    return (a + own.reward) / (a + b + trials)


def engine_scores(seen: Observation) -> Scores:
    """Score each arm by its posterior mean, plus what one more result is still worth.

    The bonus shrinks with pending pulls too, since their results are on the way. It falls to
    nothing when a result could no longer arrive in time to be used.
    """
    own = seen.in_segment()
    a, b = seen.prior or UNIFORM
    mean = posterior_mean(seen)
    # At one pull a round, the number pending estimates the mean delay (Little's law).
    delay = (seen.delay.mean_delay or 0) if seen.delay else seen.pending.sum(axis=1, keepdims=True)
    usable = np.maximum(seen.rounds_left - 1 - delay, 0) * seen.readers / seen.segments
    n = a + b + own.pulls * own.readers
    bonus = np.sqrt(mean * (1 - mean) * np.log1p(usable / n) / (2 * (n + 1)))
    # A tie goes to fewer pulls, and then fewer reports. Arms that still tie have the same counts,
    # so a grade does not depend on which of them is taken.
    scores: Scores = mean + bonus - 1e-11 * own.pulls - 1e-14 * own.reported
    return scores
