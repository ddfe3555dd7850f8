"""Taking the luck out of regret.

A seed's luck is the twin's regret on that seed's clicks and delays, less its regret on fresh ones.
The twin never saw the seed, so luck has a mean of zero, however badly the twin fits.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.adjusted import Adjusted, Estimates, Spread, difference
from bandit_core.analysis.choices import Played
from bandit_core.analysis.replays import Replayed, fresh_replays, replay
from bandit_core.analysis.twins import Twin, twins
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.worlds.setup import Setup


@dataclass(frozen=True)
class Luck:
    """Of one player on one set-up. Both mappings are by seed."""

    setup: Setup
    regret: Mapping[int, float]
    twins: Mapping[int, Twin]

    def replays(self, stand_in: str) -> dict[int, Replayed]:
        """By seed. The comparator `stand_in` is the twin wherever none fits."""
        by_twin = defaultdict(list)
        for seed, twin in self.twins.items():
            by_twin[twin or stand_in].append(seed)
        found: dict[int, Replayed] = {}
        for who, seeds in by_twin.items():
            found.update(zip(seeds, replay(who, self.setup, seeds, own_luck=True), strict=True))
        return found

    def estimates(self, stand_in: str, seeds: Collection[int] | None = None) -> Estimates:
        replays = self.replays(stand_in)
        chosen = {seed: replays[seed] for seed in sorted(self.regret if seeds is None else seeds)}
        return without_luck([self.regret[seed] for seed in chosen], list(chosen.values()))

    def against(self, comparator: str) -> Adjusted:
        theirs = expected(comparator, self.setup, sorted(self.regret))
        return difference(self.estimates(comparator), theirs, COMPARATORS[comparator].reference)


def luck_of(setup: Setup, regret: Mapping[int, float], teachers: Sequence[Played]) -> Luck:
    return Luck(setup, regret, dict(zip(regret, twins(setup, teachers, [*regret]), strict=True)))


def without_luck(regret: Sequence[float], replays: Sequence[Replayed]) -> Estimates:
    _, variance, luck, own_variance = np.transpose(replays)
    return Estimates(regret - luck, Spread(own_variance.mean(), variance.mean()))


def expected(comparator: str, setup: Setup, seeds: Sequence[int]) -> Estimates:
    """Its mean regret on each seed's truth, over fresh luck. Only Monte Carlo error is left."""
    usual, variance, *_ = np.transpose(replay(comparator, setup, seeds, own_luck=False))
    return Estimates(usual, Spread(variance.mean() / fresh_replays(setup), 0))
