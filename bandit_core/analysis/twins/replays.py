"""Replaying a policy on a seed's truth: with fresh luck, and with the seed's own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandit_core.analysis.twins.fitting import Fitted, FittedPolicy, as_policy
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.formulas import Policy
from bandit_core.policies.seed_cache import SeedCache
from bandit_core.policies.simulate import simulate
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats, Replay

MOST_REPLAYS, FEWEST_REPLAYS = 64, 8  # on fresh luck; half as many more are on the seed's own
REPLAYED_CELLS = 600_000  # replays x rounds x arms for one seed, which bounds the time
EPISODES_AT_ONCE = 1_000

Simulated = str | Fitted  # a comparator's id, or a policy that was fitted to a player


class Replayed(NamedTuple):
    """The mean and variance of a policy's regret over replays of one seed."""

    usual: float  # its mean on fresh luck
    variance: float  # on fresh luck
    luck: float = 0  # its mean on the seed's own luck, less `usual`
    own_variance: float = 0  # on the seed's own luck, and so from its own randomness alone


_replayed = SeedCache[Replayed](2_000_000, len)


def fresh_replays(setup: Setup) -> int:
    """How often a seed is replayed on fresh luck: 600,000 / (rounds x arms), from 8 to 64."""
    return min(max(REPLAYED_CELLS // (setup.horizon * setup.arms), FEWEST_REPLAYS), MOST_REPLAYS)


def policy_of(who: Simulated) -> Policy | Told:
    """The policy that a comparator's id, or a fit, stands for."""
    return COMPARATORS[who].policy if isinstance(who, str) else as_policy(who)


def replayed_regret(
    name: str,
    policy: Policy | Told,
    setup: Setup,
    seeds: Sequence[int],
    fresh: int,
    own: int,
    shuffle_labels: bool = False,
) -> tuple[Floats, Floats]:
    """Total regret on fresh luck and on each seed's own: shapes (seeds, fresh) and (seeds, own).

    Every policy meets the same fresh luck, so part of their Monte Carlo errors cancels. `name`
    chooses the policy's own random draws.
    """
    numbers, parts = range(1, 1 + fresh + own), []
    at_once = max(1, EPISODES_AT_ONCE // len(numbers))
    title = COMPARATORS[name].name if name in COMPARATORS else "a policy"
    for start in tracked(range(0, len(seeds), at_once), f"Replaying {title}"):
        some = seeds[start : start + at_once]
        again = [Replay(seed, number, number <= fresh) for seed in some for number in numbers]
        played = simulate(name, setup, again, policy, shuffle_labels)
        parts.append(played.regret[:, -1].reshape(len(some), -1).copy())
    regret = np.concatenate(parts)
    return regret[:, :fresh], regret[:, fresh:]


def replay_policy(
    name: str,
    policy: Policy | Told,
    setup: Setup,
    seeds: Sequence[int],
    own_luck: bool,
    shuffle_labels: bool = False,
) -> list[Replayed]:
    """Each seed's mean and variance of regret on fresh luck and, with `own_luck`, on its own."""
    fresh, found = fresh_replays(setup), []
    both = replayed_regret(name, policy, setup, seeds, fresh, own_luck * fresh // 2, shuffle_labels)
    for usual, own in zip(*both, strict=True):
        luck = (own.mean() - usual.mean(), own.var(ddof=1)) if own_luck else ()
        found.append(Replayed(*map(float, (usual.mean(), usual.var(ddof=1), *luck))))
    return found


def replay(who: Simulated, setup: Setup, seeds: Sequence[int], own_luck: bool) -> list[Replayed]:
    """Each seed's mean and variance of regret over replays of a comparator or twin. Cached."""
    name = who if isinstance(who, str) else who.id if isinstance(who, FittedPolicy) else "twin"
    policy = policy_of(who)
    key = (name, policy if isinstance(who, str) else who, setup.without_tools, own_luck)
    return _replayed.get(key, seeds, lambda new: replay_policy(name, policy, setup, new, own_luck))
