"""Comparators playing episodes."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.game import Game, batches
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats, Ints

KEPT_ROUNDS = 12_000_000  # about 100 MB

_kept: dict[tuple[str, Setup], dict[int, Floats]] = {}


class Chooser:
    """One comparator's choices on a batch of seeds. Show it every round once, in order."""

    def __init__(
        self,
        comparator: str,
        setup: Setup,
        seeds: Sequence[int],
        policy: Policy | Told | None = None,
    ) -> None:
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


def simulate(
    comparator: str, setup: Setup, seeds: Sequence[int], policy: Policy | Told | None = None
) -> Result:
    """With a policy of the user's own, `comparator` only names its stream of draws."""
    regret, reward, choices = [], [], []
    for batch in batches(setup, seeds):
        game, chooser = Game(setup, seeds[batch]), Chooser(comparator, setup, seeds[batch], policy)
        while not game.over:
            game.pull(chooser.choose(game.observe()))
        regret.append(game.regrets().cumsum(axis=1))
        reward.append(game.rewards.sum(axis=1))
        choices.append(game.choices)
        del game  # before the next is made, or both would be in memory
    return Result(np.concatenate(regret), np.concatenate(reward), np.concatenate(choices))


def regret_of(comparator: str, setup: Setup, seeds: Sequence[int]) -> Floats:
    """Cumulative, with shape (seeds, rounds)."""
    return np.array(_curves(comparator, setup, seeds))


def total_regret(comparator: str, setup: Setup, seeds: Sequence[int]) -> Floats:
    return np.array([curve[-1] for curve in _curves(comparator, setup, seeds)])


def _curves(comparator: str, setup: Setup, seeds: Sequence[int]) -> list[Floats]:
    """`simulate`'s regret, kept by seed, so that one more accepted run costs one more episode."""
    known = _kept.setdefault((comparator, setup), {})
    if new := [seed for seed in seeds if seed not in known]:
        known.update(zip(new, simulate(comparator, setup, new).regret, strict=True))
        if sum(len(it) * of.horizon for (_, of), it in list(_kept.items())) > KEPT_ROUNDS:
            _kept.clear()
    return [known[seed] for seed in seeds]
