"""The probability that a policy chooses each arm, worked out exactly or on a grid."""

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats


def best_shares(scores: Floats) -> Floats:
    """Each arm's probability, where the highest score plays and ties break at random.

    Both arrays have shape (rows, arms).
    """
    best = scores == scores.max(axis=1, keepdims=True)
    shares: Floats = best / best.sum(axis=1, keepdims=True)
    return shares


def chance_of_highest(log_mass: Floats) -> Floats:
    """The probability that each arm's independent draw is the highest, with shape (rows, arms).

    `log_mass` is each arm's unnormalised distribution on one rising grid: (rows, arms, points).
    """
    mass = np.exp(np.maximum(log_mass - log_mass.max(axis=2, keepdims=True), -50))
    mass /= mass.sum(axis=2, keepdims=True)
    below = mass.cumsum(axis=2) - mass / 2
    chances: Floats = (mass / below * below.prod(axis=1, keepdims=True)).sum(axis=2)
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def thompson_chances(seen: Observation, draws: Draws, points: int = 96) -> Floats:
    """The probability that Thompson sampling chooses each arm, with shape (seeds, arms)."""
    grid = np.sin((np.arange(points) + 0.5) / points * np.pi / 2) ** 2  # finest near 0 and 1
    counts = np.stack([seen.reward, seen.trials - seen.reward], axis=2) + 0.5
    return chance_of_highest(counts @ np.log([grid, 1 - grid]))  # the half is for that spacing
