"""Replaying a policy on a seed's truth: with fresh luck, and with the seed's own."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bandit_core.analysis.fitting import Fitted, FittedRule, as_policy
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.formulas import Policy
from bandit_core.policies.simulate import simulate
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Replay

MOST_REPLAYS, FEWEST_REPLAYS = 64, 8  # on fresh luck; half as many more are on the seed's own
REPLAYED_CELLS = 600_000  # replays x rounds x arms for one seed, which bounds the time
SEEDS_AT_ONCE, MOST_KEPT = 10, 500_000


class Replayed(NamedTuple):
    """A policy's regret on one seed's truth."""

    usual: float  # its mean on fresh luck
    variance: float  # on fresh luck
    luck: float = 0  # its mean on the seed's own luck, less `usual`
    own_variance: float = 0  # on the seed's own luck, and so from its own randomness alone


_kept: dict[Hashable, dict[int, Replayed]] = {}


def fresh_replays(setup: Setup) -> int:
    return min(max(REPLAYED_CELLS // (setup.horizon * setup.arms), FEWEST_REPLAYS), MOST_REPLAYS)


def replay_policy(
    name: str,
    policy: Policy | Told,
    setup: Setup,
    seeds: Sequence[int],
    own_luck: bool,
    shuffle_labels: bool = False,
) -> list[Replayed]:
    """Every policy meets the same fresh luck, so part of their Monte Carlo errors cancels."""
    fresh, found = fresh_replays(setup), []
    numbers = range(1, 1 + fresh + own_luck * fresh // 2)
    title = COMPARATORS[name].name if name in COMPARATORS else "a twin"
    for start in tracked(range(0, len(seeds), SEEDS_AT_ONCE), f"Replaying {title}"):
        some = seeds[start : start + SEEDS_AT_ONCE]
        again = [Replay(seed, number, number <= fresh) for seed in some for number in numbers]
        played = simulate(name, setup, again, policy, shuffle_labels)
        for regret in played.regret[:, -1].reshape(len(some), -1):
            usual, own = np.split(regret, [fresh])
            luck = (own.mean() - usual.mean(), own.var(ddof=1)) if own_luck else ()
            found.append(Replayed(*map(float, (usual.mean(), usual.var(ddof=1), *luck))))
    return found


def replay(who: str | Fitted, setup: Setup, seeds: Sequence[int], own_luck: bool) -> list[Replayed]:
    """Of a comparator or a twin. It is kept by seed, so one more run costs one more seed."""
    if isinstance(who, str):
        name, policy = who, COMPARATORS[who].policy
    else:
        name, policy = who.id if isinstance(who, FittedRule) else "twin", as_policy(who)
    key = (name, policy if isinstance(who, str) else who, setup.without_tools, own_luck)
    known = _kept.setdefault(key, {})
    if new := [seed for seed in seeds if seed not in known]:
        known.update(zip(new, replay_policy(name, policy, setup, new, own_luck), strict=True))
        if sum(map(len, list(_kept.values()))) > MOST_KEPT:
            _kept.clear()
    return [known[seed] for seed in seeds]
