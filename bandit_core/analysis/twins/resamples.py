"""Resampling a policy on a seed's truth: with fresh luck, and with the seed's own."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bandit_core.analysis.twins.fitting import Fitted, FittedPolicy, as_policy
from bandit_core.cache import SeedCache
from bandit_core.cores import across_cores
from bandit_core.policies.comparators import COMPARATORS, Told, is_own
from bandit_core.policies.formulas import Policy
from bandit_core.policies.simulate import Batch, in_a_key, in_batches, play_to_the_end
from bandit_core.tracked import tracked
from bandit_core.worlds.game import Game
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats, Resample

MOST_RESAMPLES, FEWEST_RESAMPLES = 64, 8  # on fresh luck; half as many more are on the seed's own
RESAMPLED_CELLS = 600_000  # resamples x rounds x arms for one seed, which bounds the time

Simulated = str | Fitted  # a comparator's id, or a policy that was fitted to a player
Policies = Mapping[str, Policy | Told]  # by the name of each one's own random draws


class Resampled(NamedTuple):
    """The mean and variance of a policy's regret over resamples of one seed."""

    usual: float  # its mean on fresh luck
    variance: float  # on fresh luck
    luck: float = 0  # its mean on the seed's own luck, less `usual`
    own_variance: float = 0  # on the seed's own luck, and so from its own randomness alone


_resampled = SeedCache[Resampled]("resamples", 500_000)


def fresh_resamples(setup: Setup) -> int:
    """How often a seed is resampled on fresh luck: 600,000 / (rounds x arms), from 8 to 64."""
    return min(
        max(RESAMPLED_CELLS // (setup.horizon * setup.arms), FEWEST_RESAMPLES), MOST_RESAMPLES
    )


def policy_of(who: Simulated) -> Policy | Told:
    """The policy that a comparator's id, or a fit, stands for."""
    return COMPARATORS[who].policy if isinstance(who, str) else as_policy(who)


def resampled_regret(
    policies: Policies,
    setup: Setup,
    seeds: Sequence[int],
    fresh: int,
    own: int,
    shuffle_labels: bool = False,
    is_users: bool = False,
) -> Floats:
    """Total regret with shape (policies, seeds, resamples): on fresh luck, and then the seed's own.

    Every policy meets the same fresh luck, so part of their Monte Carlo errors cancels.
    """
    again = [Resample(seed, n, n <= fresh) for seed in seeds for n in range(1, 1 + fresh + own)]
    parts, rows = in_batches(setup, again)
    cells = len(policies) * len(again) * setup.horizon * setup.arms
    results = across_cores(
        partial(_total_regrets, policies, shuffle_labels), parts, cells, is_users
    )
    regret = [next(results) for _ in tracked(parts, "Resampling the seeds")]
    return np.hstack(regret)[:, rows].reshape(len(policies), len(seeds), -1)


def _total_regrets(policies: Policies, shuffle_labels: bool, part: Batch) -> Floats:
    """Each policy's total regret on a batch, with shape (policies, seeds).

    The episodes are made once for them all.
    """
    setup, seeds = part
    episode = setup.episode(seeds)
    totals = []
    best = episode.means.max(axis=2)
    for name, policy in policies.items():
        game = Game(setup, seeds, shuffle_labels or is_own(name), episode)
        regrets = best - play_to_the_end(name, policy, game).chosen_means()
        totals.append(regrets.cumsum(axis=1)[:, -1].copy())
    return np.array(totals)


def summarised(regret: Floats, fresh: int) -> list[Resampled]:
    """Each seed's means and variances, from one policy's `resampled_regret`."""
    found = []
    for usual, own in zip(regret[:, :fresh], regret[:, fresh:], strict=True):
        luck = (own.mean() - usual.mean(), own.var(ddof=1)) if len(own) else ()
        found.append(Resampled(*map(float, (usual.mean(), usual.var(ddof=1), *luck))))
    return found


def resample(who: Simulated, setup: Setup, seeds: Sequence[int], own_luck: bool) -> list[Resampled]:
    """Each seed's mean and variance of regret over resamples of a comparator or twin. Cached."""
    return _resampled.get(
        _key(who, setup, own_luck), seeds, lambda new: _resample([who], setup, new, own_luck)[0]
    )


def resample_together(comparators: Iterable[str], setup: Setup, seeds: Sequence[int]) -> None:
    """Cache the comparators' resamples on fresh luck, which is quicker than one at a time."""
    by_lacking = defaultdict[tuple[int, ...], list[str]](list)
    for id_ in comparators:
        if lacking := _resampled.lacking(_key(id_, setup, False), seeds):
            by_lacking[tuple(lacking)].append(id_)
    for new, ids in by_lacking.items():
        for id_, found in zip(ids, _resample(ids, setup, new, False), strict=True):
            _resampled.add(_key(id_, setup, False), dict(zip(new, found, strict=True)))


def _key(who: Simulated, setup: Setup, own_luck: bool) -> Hashable:
    return in_a_key(who) if isinstance(who, str) else who, setup.without_tools, own_luck


def _resample(
    whos: Sequence[Simulated], setup: Setup, seeds: Sequence[int], own_luck: bool
) -> list[list[Resampled]]:
    """Resample each comparator or twin on each seed, without the cache."""
    policies = {_name(who): policy_of(who) for who in whos}
    fresh = fresh_resamples(setup)
    own = fresh // 2 if own_luck else 0
    is_users = any(map(is_own, policies))
    regret = resampled_regret(policies, setup, seeds, fresh, own, is_users=is_users)
    return [summarised(policy_regret, fresh) for policy_regret in regret]


def _name(who: Simulated) -> str:
    """The name of the policy's stream of random draws."""
    return who if isinstance(who, str) else who.id if isinstance(who, FittedPolicy) else "twin"
