"""How likely a policy is to choose each arm in a state that someone else met."""

from collections.abc import Iterable
from copy import deepcopy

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
    return playable(setup) + [id_ for id_, habit in HABITS.items() if habit.plays(setup)]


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
        scores = self._policy(seen, self._draws)
        best = scores == scores.max(axis=1, keepdims=True)
        chances: Floats = (best / best.sum(axis=1, keepdims=True)).mean(axis=0)
        return chances
