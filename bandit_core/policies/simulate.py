"""Comparators playing episodes."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.game import Game, batches
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats, Ints


class Chooser:
    """One comparator's choices on a batch of seeds. Show it every round once, in order."""

    def __init__(
        self,
        comparator: str,
        setup: Setup,
        seeds: Sequence[int],
        policy: Policy | Told | None = None,
    ) -> None:
        """With a policy of the user's own, `comparator` only names its stream of draws."""
        policy = deepcopy(policy or COMPARATORS[comparator].policy)  # a tracker with no memory
        if isinstance(policy, Told):
            truth = policy.scores(setup.episode(seeds).means)
            self._policy: Policy = lambda seen, draws: truth[:, seen.round - 1]
        else:
            self._policy = policy
        self._draws = Draws(comparator, seeds, setup.arms)

    def choose(self, seen: Observation) -> Ints:
        scores = np.asarray(self._policy(seen, self._draws))
        highest = scores.max(axis=-1, keepdims=True)
        if scores.shape != seen.pulls.shape or np.isnan(highest).any():
            raise InputError("A policy gives a score, never NaN, in the shape of `seen.pulls`.")
        best = scores == highest
        arms: Ints = np.argmax(best * self._draws.uniform(), axis=1)
        return arms


@dataclass(frozen=True)
class Result:
    regret: Floats  # (seeds, rounds), cumulative
    reward: Floats  # (seeds,)
    choices: Ints  # (seeds, rounds)


@lru_cache(maxsize=64)
def simulate(comparator: str, setup: Setup, seeds: tuple[int, ...]) -> Result:
    return simulate_policy(COMPARATORS[comparator].policy, comparator, setup, seeds)


def simulate_policy(policy: Policy | Told, name: str, setup: Setup, seeds: Sequence[int]) -> Result:
    parts = [_play(policy, name, setup, seeds[batch]) for batch in batches(setup, seeds)]
    return Result(*map(np.concatenate, zip(*parts, strict=True)))


def _play(
    policy: Policy | Told, name: str, setup: Setup, seeds: Sequence[int]
) -> tuple[Floats, Floats, Ints]:
    game, chooser = Game(setup, seeds), Chooser(name, setup, seeds, policy)
    while not game.over:
        game.pull(chooser.choose(game.observe()))
    return game.regrets().cumsum(axis=1), game.rewards.sum(axis=1), game.choices


def final_regret(comparator: str, setup: Setup, seeds: Sequence[int]) -> Floats:
    """By seed. Each is played once, so accepting one more run costs one more episode."""
    known, policy = _final_regrets(comparator, setup), COMPARATORS[comparator].policy
    new = [seed for seed in seeds if seed not in known]
    for batch in batches(setup, new):
        regret, _, _ = _play(policy, comparator, setup, new[batch])
        known.update(zip(new[batch], regret[:, -1].tolist(), strict=True))
    return np.array([known[seed] for seed in seeds])


@lru_cache(maxsize=500)
def _final_regrets(comparator: str, setup: Setup) -> dict[int, float]:
    return {}
