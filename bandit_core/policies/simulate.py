"""Comparators playing episodes."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.game import Game
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats, Ints

BATCH_CELLS = 5_000_000  # seeds x rounds x arms at once, which bounds memory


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
        policy = deepcopy(
            policy or COMPARATORS[comparator].policy
        )  # a tracker starts with no memory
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


def simulate_policy(
    policy: Policy | Told, name: str, setup: Setup, seeds: tuple[int, ...]
) -> Result:
    regret, reward, choices = [], [], []
    for batch in _batches(setup, seeds):
        game, chooser = Game(setup, batch), Chooser(name, setup, batch, policy)
        while not game.over:
            game.pull(chooser.choose(game.observe()))
        regret.append(game.regrets().cumsum(axis=1))
        reward.append(game.rewards.sum(axis=1))
        choices.append(game.choices)
    return Result(np.concatenate(regret), np.concatenate(reward), np.concatenate(choices))


def _batches(setup: Setup, seeds: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    size = min(1_000, max(1, BATCH_CELLS // (setup.horizon * setup.arms)))
    return (seeds[start : start + size] for start in range(0, len(seeds), size))
