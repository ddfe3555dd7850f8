"""A method of analysis: how runs become a difference in regret, with an interval and a verdict."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from statistics import fmean
from typing import ClassVar

import numpy as np

from bandit_core.analysis.estimators.estimates import (
    Estimates,
    Spread,
    Terms,
    TTest,
    as_played,
    independent_sum,
    paired_sum,
)
from bandit_core.analysis.intervals import Paired, paired
from bandit_core.analysis.twins.resamples import Simulated, policy_of
from bandit_core.cache import afresh, cached
from bandit_core.policies.comparators import COMPARATORS, is_own
from bandit_core.policies.simulate import simulate, total_regret
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

TRIAL_CELLS = 6_000_000  # episodes x rounds x arms of one policy in a power simulation

Difference = Paired | TTest
Weights = Mapping[Setup, float]  # of each set-up's regret in a contrast


def regret_by_seed(runs: Iterable[Run]) -> dict[int, float]:
    """Each seed's regret, in seed order. Runs that share a seed are averaged."""
    by_seed: dict[int, list[float]] = defaultdict(list)
    for run in runs:
        by_seed[run.seed].append(run.regret)
    return {seed: fmean(by_seed[seed]) for seed in sorted(by_seed)}


@dataclass(frozen=True)
class Estimator:
    """The paired analysis, which takes each run's regret as it was played.

    Another method overrides what it does otherwise, and gets a line in `rules.RULES`.
    """

    id: ClassVar[str] = "paired"  # a plan's `analysis`
    title: ClassVar[str] = "With the luck left in: the paired bootstrap"
    quantity: ClassVar[str] = "Regret"  # what it estimates, as a column or an axis names it
    difference_name: ClassVar[str] = "Difference"
    interval_names: ClassVar[tuple[str, ...]] = ("95% bootstrap", "95% t-interval")
    methods: ClassVar[str] = (
        "Differences were paired by seed. A verdict needs both a 95% percentile bootstrap "
        "interval and a 95% t-interval to exclude zero. A sweep's slope has only the t-interval."
    )

    def why_unfit(self, setup: Setup) -> str:
        """Why this analysis cannot be used on the set-up; empty if it can."""
        return ""

    def of_runs(
        self, store: Store, runs: Sequence[Run], training: Sequence[Run], rivals: Collection[str]
    ) -> dict[str, Estimates]:
        """One player's regret on each seed of `runs`, for its comparison with each comparator.

        `training` are the player's runs that a model of it may be fitted to.
        """
        regret = regret_by_seed(runs)
        return dict.fromkeys(rivals, as_played(list(regret), list(regret.values())))

    def prepare(self, comparators: Iterable[str], setup: Setup, seeds: Sequence[int]) -> None:
        """Do ahead any work that speeds up `of_comparator` on these seeds. Here there is none."""

    def of_comparator(self, id_: str, setup: Setup, seeds: Sequence[int]) -> Estimates:
        """A comparator's regret on each seed."""
        return as_played(seeds, total_regret(id_, setup, seeds))

    def combine(self, terms: Terms) -> Estimates:
        """A weighted sum of estimates on the same seeds: a difference of players, or a slope."""
        return paired_sum(terms)

    def test(self, differences: Estimates, reference: bool = False) -> Difference:
        """The mean of the differences, with its intervals and verdict."""
        return paired(differences.values, reference)

    def spread(
        self, weights: Weights, player: Simulated, rival: Simulated | None, duel: bool
    ) -> Spread:
        """How one seed's difference between two policies varies, by simulation, for the power.

        In a `duel` the rival is another player. Otherwise it is a comparator, or none for a slope.
        """
        ours = weighted_trials(_trial_regret, weights, player, "player")
        theirs = weighted_trials(_trial_regret, weights, rival, "rival") if rival else 0
        return Spread(float((ours - theirs).var(ddof=1)))

    def against(self, ours: Estimates, comparator: str, setup: Setup) -> Difference:
        """The test of a player's estimates less a comparator's, on the player's seeds."""
        theirs = self.of_comparator(comparator, setup, ours.seeds)
        differences = independent_sum([(1, ours), (-1, theirs)])
        return self.test(differences, COMPARATORS[comparator].reference)


PAIRED = Estimator()


def weighted_trials(
    trial: Callable[[Setup, Simulated, str], Floats], weights: Weights, who: Simulated, side: str
) -> Floats:
    """Run `trial` on each set-up and give the weighted sum, whose first axis is the seed."""
    # The id of a user's own policy may name other code tomorrow, so it is no key for the disk.
    with afresh() if isinstance(who, str) and is_own(who) else nullcontext():
        terms = [
            weight * trial(setup.without_tools, who, f"{side} {at}" if at else side)
            for at, (setup, weight) in enumerate(weights.items())
        ]
    seeds = min(map(len, terms))
    total: Floats = np.sum([term[:seeds] for term in terms], axis=0)
    return total


def _trial_regret(setup: Setup, who: Simulated, side: str) -> Floats:
    """Simulate a policy's total regret on many seeds, for a power calculation.

    `side` names its random draws, so that equal policies still differ.
    """
    seeds = setup.seeds[: max(20, min(1_000, TRIAL_CELLS // (setup.horizon * setup.arms)))]
    seeds = seeds if seeds[1:] else [*seeds, *seeds]  # a variance needs two
    return _simulated_regret(setup, tuple(seeds), who, side)


@cached(200)
def _simulated_regret(setup: Setup, seeds: tuple[int, ...], who: Simulated, side: str) -> Floats:
    return simulate(side, setup, seeds, policy_of(who)).regret[:, -1].copy()
