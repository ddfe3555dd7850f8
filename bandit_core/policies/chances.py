"""How likely a policy is to choose each arm in a state that someone else met."""

from collections.abc import Iterable
from copy import deepcopy

import numpy as np

from bandit_core.policies import formulas
from bandit_core.policies.comparators import (
    CLICKS,
    COMPARATORS,
    RESTLESS,
    Comparator,
    Told,
    playable,
)
from bandit_core.policies.draws import Draws
from bandit_core.policies.trackers import Tracker
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

DRAWN_SCORES = 4_000  # for one state of a policy that draws; the others are exact
RATE_GRID = np.sin((np.arange(96) + 0.5) / 96 * np.pi / 2) ** 2  # finest near 0 and 1

# Ways of playing that a diagnosis looks for, beside the comparators.
HABITS = {
    "pending-as-miss": Comparator(
        "Pending as miss", formulas.pending_as_miss, "Greedy, counting a pending pull as no click."
    ),
    "repeat-last": Comparator(
        "Repeat last",
        formulas.repeat_last,
        "Plays its last arm again.",
        CLICKS + RESTLESS,
    ),
    "delay-aware": Comparator(
        "Delay-aware",
        formulas.delay_aware,
        "Gittins, counting pending pulls as answers to come.",
        (),
    ),
}
KNOWN = COMPARATORS | HABITS


def candidates(setup: Setup) -> list[str]:
    known = [id_ for id_ in playable(setup) if id_ != "try-once-greedy"]  # a form of greedy
    return known + [id_ for id_, habit in HABITS.items() if habit.plays(setup)]


class Chances:
    def __init__(self, id_: str, arms: int) -> None:
        policy = deepcopy(KNOWN[id_].policy)
        assert not isinstance(policy, Told)
        self._policy = policy
        self._draws = Draws(f"{id_} chances", range(max(100, DRAWN_SCORES // arms)), arms)

    def at(self, seen: Observation, missed: Iterable[Observation] = ()) -> Floats:
        """By arm, for a batch of one. `missed` are the run's states since it was last asked."""
        if isinstance(self._policy, Tracker):
            for earlier in missed:
                self._policy.remember(earlier)
        chances: Floats = best_shares(self._policy(seen, self._draws)).mean(axis=0)
        return chances


def best_shares(scores: Floats) -> Floats:
    """Each row's chances by arm, where the highest score plays and ties break at random."""
    best = scores == scores.max(axis=1, keepdims=True)
    shares: Floats = best / best.sum(axis=1, keepdims=True)
    return shares


def thompson_chances(seen: Observation, draws: Draws) -> Floats:
    """The chance that each arm's posterior draw is the highest, by integration over a grid."""
    counts = np.stack([seen.reward, seen.trials - seen.reward], axis=2) + 0.5
    log_mass = counts @ np.log([RATE_GRID, 1 - RATE_GRID])  # the half is for the grid's spacing
    mass = np.exp(np.maximum(log_mass - log_mass.max(axis=2, keepdims=True), -50))
    mass /= mass.sum(axis=2, keepdims=True)
    below = mass.cumsum(axis=2) - mass / 2
    chances: Floats = (mass / below * below.prod(axis=1, keepdims=True)).sum(axis=2)
    chances /= chances.sum(axis=1, keepdims=True)
    return chances
