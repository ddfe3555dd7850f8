"""The adjusted analysis, which takes each seed's luck out of the regret: a control variate.

A seed's luck is a twin's mean regret on that seed's clicks and delays, less its mean on fresh ones.
The twin never saw the seed, so luck has a mean of zero, however badly the twin fits.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bandit_core.analysis.abandoned import moves_to_the_end
from bandit_core.analysis.estimators.estimates import (
    Estimates,
    Spread,
    Terms,
    TTest,
    independent_sum,
    t_test,
)
from bandit_core.analysis.estimators.estimator import (
    TRIAL_CELLS,
    Estimator,
    Weights,
    regret_by_seed,
    weighted_trials,
)
from bandit_core.analysis.twins.choices import played_from
from bandit_core.analysis.twins.cross_fitting import Twin, twins
from bandit_core.analysis.twins.resamples import (
    Resampled,
    Simulated,
    fresh_resamples,
    policy_of,
    resample,
    resample_together,
    resampled_regret,
)
from bandit_core.cache import cached
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

TRIAL_FRESH, TRIAL_OWN = 8, 3  # resamples of each seed in a power simulation


class Adjusted(Estimator):
    """Regret less the seed's luck, against the comparator's expected regret."""

    id = "adjusted"
    title = "With the luck taken out"
    quantity = "Adjusted regret"
    difference_name = "Adjusted difference"
    interval_names = ("95% interval",)
    methods = (
        "Each seed's luck was estimated by replaying a policy fitted to the player's other seeds, "
        "and subtracted; the result was set against the comparator's expected regret. Intervals "
        "are 95% t-intervals over seeds, widened to allow for a poor fit."
    )

    def why_unfit(self, setup: Setup) -> str:
        """Why the set-up cannot be adjusted, or "". A twin needs repeats of one game."""
        differ = "The adjusted analysis needs repeats of one test. On an archive, choose paired."
        return "" if setup.seeds_are_repeats else differ

    def of_runs(
        self, store: Store, runs: Sequence[Run], training: Sequence[Run], rivals: Collection[str]
    ) -> dict[str, Estimates]:
        """Each seed's regret less its luck, by the id of each comparator in `rivals`.

        Twins are fitted to the `training` runs. Where none fits, that comparator stands in.
        """
        setup = runs[0].setup
        regret = regret_by_seed(runs)
        played = [played_from(run, moves_to_the_end(store, run)) for run in training]
        fitted = dict(zip(regret, twins(setup, played, list(regret)), strict=True))
        if rivals and all(fitted.values()):  # no comparator stands in, so it is alike for them all
            return dict.fromkeys(rivals, adjusted_regret(setup, regret, fitted, min(rivals)))
        return {id_: adjusted_regret(setup, regret, fitted, id_) for id_ in rivals}

    def prepare(self, comparators: Iterable[str], setup: Setup, seeds: Sequence[int]) -> None:
        """Resample the comparators together and cache the results, which saves time later."""
        resample_together(comparators, setup, seeds)

    def of_comparator(self, id_: str, setup: Setup, seeds: Sequence[int]) -> Estimates:
        """Each seed's mean regret over resamples on fresh luck, and its Monte Carlo error."""
        return usual_regret(
            seeds, resample(id_, setup, seeds, own_luck=False), fresh_resamples(setup)
        )

    def test(self, differences: Estimates, reference: bool = False) -> TTest:
        """`t_test` of the differences: a t-test with a floor and an added term in its variance."""
        return t_test(differences, reference)

    def spread(
        self, weights: Weights, player: Simulated, rival: Simulated | None, duel: bool
    ) -> Spread:
        """The sum of three variances, taking each player to be its own twin.

        They are that of the expected difference between seeds, as when each draws its own rates
        (by a one-way analysis of variance), each player's own randomness, and Monte Carlo error.
        """
        one = weighted_trials(_trial_resamples, weights, player, "player")
        other = weighted_trials(_trial_resamples, weights, rival, "rival") if rival else 0 * one
        (ours, our_own), (theirs, their_own) = (
            np.hsplit(trials, [TRIAL_FRESH]) for trials in (one, other)
        )
        within = _mean_variance(ours - theirs)
        resamples = min(map(fresh_resamples, weights))
        between = max(0, float((ours - theirs).mean(axis=1).var(ddof=1)) - within / TRIAL_FRESH)
        own = _mean_variance(our_own) + duel * _mean_variance(their_own)
        variance = between + own * (1 + 2 / resamples) + within / resamples
        return Spread(variance, within if duel else _mean_variance(ours))


class AdjustedAsIndependent(Adjusted):
    """The adjusted analysis of rule 3, which takes two players' errors as independent.

    Its intervals are too wide.
    """

    def combine(self, terms: Terms) -> Estimates:
        """The weighted sum, with the variances added."""
        return independent_sum(terms)


ADJUSTED = Adjusted()


def adjusted_regret(
    setup: Setup, regret: Mapping[int, float], fitted: Mapping[int, Twin], stand_in: str
) -> Estimates:
    """Each seed's regret less its luck. The comparator `stand_in` is the twin where none fits."""
    by_twin = defaultdict(list)
    resamples = dict[int, Resampled]()
    for seed, twin in fitted.items():
        by_twin[twin or stand_in].append(seed)
    for who, seeds in by_twin.items():
        resamples.update(zip(seeds, resample(who, setup, seeds, own_luck=True), strict=True))
    found = without_luck(regret, [resamples[seed] for seed in regret])
    seed = max(regret, key=lambda seed: abs(resamples[seed].luck))
    in_its_place = "" if fitted[seed] else COMPARATORS[stand_in].name
    return replace(found, example=_example(seed, regret[seed], resamples[seed].luck, in_its_place))


def usual_regret(seeds: Sequence[int], resamples: Sequence[Resampled], fresh: int) -> Estimates:
    """Each seed's mean regret over `fresh` resamples on fresh luck, with that mean's variance."""
    usual, variance, *_ = np.transpose(resamples)
    return Estimates(tuple(seeds), usual, usual, variance / fresh, 0 * usual)


def without_luck(regret: Mapping[int, float], resamples: Sequence[Resampled]) -> Estimates:
    """Each seed's regret less the luck that its twin's resamples show."""
    _, variance, luck, own_variance = np.transpose(resamples)
    played = np.array(list(regret.values()))
    return Estimates(tuple(regret), played - luck, played, own_variance, variance)


def _example(seed: int, regret: float, luck: float, stand_in: str) -> str:
    """A sentence for the reader that shows the adjustment on one seed."""
    digits = 0 if abs(luck) >= 5 else 1
    regret, luck = round(regret, digits), round(luck, digits)  # so that they add up as shown
    twin = "A policy that plays like this player"
    if stand_in:
        twin = f"No policy fits its other runs, so {stand_in} stands in. It"
    return (
        f"On seed {seed}, regret was {regret:.{digits}f}. {twin} does {abs(luck):.{digits}f} "
        f"{'worse' if luck > 0 else 'better'} than usual on this seed, so "
        f"{regret - luck:z.{digits}f} is the better estimate."
    )


@cached(200)
def _trial_resamples(setup: Setup, who: Simulated, side: str) -> Floats:
    """Simulate a policy's regret for a power calculation, with shape (seeds, resamples).

    The first resamples are on fresh luck, and the rest on the seed's own.
    """
    cells = setup.horizon * setup.arms * (TRIAL_FRESH + TRIAL_OWN)
    seeds = range(max(4, min(300, TRIAL_CELLS // cells)))
    regret: Floats = resampled_regret({side: policy_of(who)}, setup, seeds, TRIAL_FRESH, TRIAL_OWN)[
        0
    ]
    return regret


def _mean_variance(resamples: Floats) -> float:
    return float(resamples.var(axis=1, ddof=1).mean())
