"""Comparators playing episodes."""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from bandit_core.cache import SeedCache
from bandit_core.cores import across_cores
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, SHIPPED, Told, is_own
from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy
from bandit_core.worlds.game import Game, batches
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats, Ints

Batch = tuple[Setup, list[int]]

_regret_curves = SeedCache[Floats]("regret", 12_000_000, len)  # about 100 MB
_arms = SeedCache[Ints]("arms", 1_000_000, len)


class Chooser:
    """Makes one comparator's choices on a batch of seeds. Show it every round once, in order."""

    def __init__(self, comparator: str, policy: Policy, seeds: Sequence[int], arms: int) -> None:
        self._policy = deepcopy(policy)  # a tracker with no memory
        self._draws = Draws(comparator, seeds, arms)
        self._rows = np.arange(len(seeds))

    def choose(self, seen: Observation) -> Ints:
        """Each seed's arm with the highest score. Ties break at random."""
        scores = np.asarray(self._policy(seen, self._draws))
        if scores.shape != seen.pulls.shape or np.isnan(scores).any():
            raise InputError("A policy gives a score, never NaN, in the shape of `seen.pulls`.")
        arms: Ints = scores.argmax(axis=1)
        best = scores == scores[self._rows, arms][:, None]
        lots = self._draws.uniform()
        if np.count_nonzero(best) > len(arms):  # some seed has a tie
            arms = (best * lots).argmax(axis=1)
        return arms


class Result(NamedTuple):
    """A policy's regret, total reward and choices on each simulated seed."""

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
    """Play a comparator on each seed's episode.

    If `policy` is given, that plays instead, and `comparator` only names its stream of draws.
    """
    parts, rows = in_batches(setup, seeds)
    work = partial(_simulate, comparator, policy or COMPARATORS[comparator].policy, shuffle_labels)
    cells = len(seeds) * setup.horizon * setup.arms
    is_users = bool(policy) or is_own(comparator)
    results = across_cores(work, parts, cells, is_users)
    return Result(*(np.concatenate(each)[rows] for each in zip(*results, strict=True)))


def _simulate(comparator: str, policy: Policy | Told, shuffle_labels: bool, part: Batch) -> Result:
    shuffle_labels |= is_own(comparator)  # which might simply favour the best arm's number
    game = play_to_the_end(comparator, policy, Game(*part, shuffle_labels))
    return Result(game.regrets().cumsum(axis=1), game.rewards.sum(axis=1), game.choices)


def play_to_the_end(comparator: str, policy: Policy | Told, game: Game) -> Game:
    """Let the policy play the game's remaining rounds. `comparator` names its stream of draws."""
    playing = policy.knowing(game.episode.means) if isinstance(policy, Told) else policy
    chooser = Chooser(comparator, playing, game.seeds, game.setup.arms)
    while not game.over:
        game.pull(chooser.choose(game.observe()))
    return game


def in_batches(setup: Setup, seeds: Sequence[int]) -> tuple[list[Batch], Ints | slice]:
    """Split seeds into batches that can play together, with the index that restores their order."""
    split = [
        (part, own[batch]) for part, own in setup.by_arms(seeds) for batch in batches(part, own)
    ]
    order = [at for _, places in split for at in places]
    rows = slice(None) if order == sorted(order) else np.argsort(order)  # a slice copies nothing
    return [(part, [seeds[at] for at in places]) for part, places in split], rows


def regret_of(comparator: str, setup: Setup, seeds: Sequence[int]) -> Floats:
    """A comparator's cumulative regret, with shape (seeds, rounds). Cached."""
    return np.array(_curves(comparator, setup, seeds))


def arms_of(comparator: str, setup: Setup, seeds: Sequence[int]) -> Ints:
    """The arms that a comparator pulls, with shape (seeds, rounds). Cached."""
    key = (in_a_key(comparator), setup.without_tools)
    return np.array(_arms.get(key, seeds, lambda new: simulate(comparator, setup, new).choices))


def total_regret(comparator: str, setup: Setup, seeds: Sequence[int]) -> Floats:
    """A comparator's regret over each seed's whole episode, with shape (seeds,). Cached."""
    return np.array([curve[-1] for curve in _curves(comparator, setup, seeds)])


def _curves(comparator: str, setup: Setup, seeds: Sequence[int]) -> list[Floats]:
    """Each seed's cumulative regret, from the cache. Only the seeds that it lacks are played."""
    key = (in_a_key(comparator), setup.without_tools)
    return _regret_curves.get(key, seeds, lambda new: simulate(comparator, setup, new).regret)


def in_a_key(comparator: str) -> Hashable:
    """What stands for a comparator in a cache key: its id, with its policy if not built in.

    The id of a user's own may name other code tomorrow.
    """
    found = COMPARATORS[comparator]
    return comparator if found is SHIPPED.get(comparator) else (comparator, found.policy)
