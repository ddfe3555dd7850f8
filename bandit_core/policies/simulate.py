"""Comparators playing episodes."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, Told, is_own
from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy
from bandit_core.policies.seed_cache import SeedCache
from bandit_core.worlds.game import Game, batches
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats, Ints

_regret_curves = SeedCache[Floats](12_000_000, len)  # about 100 MB


class Chooser:
    """One comparator's choices on a batch of seeds. Show it every round once, in order."""

    def __init__(self, comparator: str, policy: Policy, seeds: Sequence[int], arms: int) -> None:
        self._policy = deepcopy(policy)  # a tracker with no memory
        self._draws = Draws(comparator, seeds, arms)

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
    comparator: str,
    setup: Setup,
    seeds: Sequence[int],
    policy: Policy | Told | None = None,
    shuffle_labels: bool = False,
) -> Result:
    """With a policy of the user's own, `comparator` only names its stream of draws."""
    regret, reward, choices = [], [], []
    policy = policy or COMPARATORS[comparator].policy
    shuffle_labels |= is_own(comparator)  # which might simply favour the best arm's number
    order: list[int] = []
    for part, places in _batches(setup, seeds):
        game = Game(part, batch := [seeds[at] for at in places], shuffle_labels)
        order += places
        playing = policy.knowing(game.episode.means) if isinstance(policy, Told) else policy
        chooser = Chooser(comparator, playing, batch, part.arms)
        while not game.over:
            game.pull(chooser.choose(game.observe()))
        regret.append(game.regrets().cumsum(axis=1))
        reward.append(game.rewards.sum(axis=1))
        choices.append(game.choices)
        del game, playing, chooser  # before the next is made, or both would be in memory
    rows = slice(None) if order == sorted(order) else np.argsort(order)  # a slice copies nothing
    return Result(
        np.concatenate(regret)[rows], np.concatenate(reward)[rows], np.concatenate(choices)[rows]
    )


def _batches(setup: Setup, seeds: Sequence[int]) -> Iterator[tuple[Setup, list[int]]]:
    for part, places in setup.by_arms(seeds):
        yield from ((part, places[batch]) for batch in batches(part, places))


def regret_of(comparator: str, setup: Setup, seeds: Sequence[int]) -> Floats:
    """Cumulative, with shape (seeds, rounds)."""
    return np.array(_curves(comparator, setup, seeds))


def total_regret(comparator: str, setup: Setup, seeds: Sequence[int]) -> Floats:
    return np.array([curve[-1] for curve in _curves(comparator, setup, seeds)])


def _curves(comparator: str, setup: Setup, seeds: Sequence[int]) -> list[Floats]:
    key = (comparator, COMPARATORS[comparator].policy, setup.without_tools)
    return _regret_curves.get(key, seeds, lambda new: simulate(comparator, setup, new).regret)
