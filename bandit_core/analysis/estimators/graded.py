"""The graded analysis, which adds up what each move cost against the engine's.

That sum estimates a run's regret beyond the engine's, on average over the prior. So the engine and
each comparator are taken at their means on fresh seeds, and not on the run's own.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bandit_core.analysis.abandoned import moves_to_the_end
from bandit_core.analysis.estimators.estimates import (
    UNSEEN,
    Estimates,
    Spread,
    TTest,
    as_played,
    t_test,
)
from bandit_core.analysis.estimators.estimator import (
    Estimator,
    Weights,
    regret_by_seed,
    weighted_trials,
)
from bandit_core.analysis.grading.grades import (
    grade_moves,
    grading_work,
    is_unbiased,
    why_ungradable,
)
from bandit_core.analysis.twins.resamples import Simulated, policy_of
from bandit_core.cache import cached
from bandit_core.policies.simulate import simulate, total_regret
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.tracked import listening, tracked
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.playable import Move
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

FRESH_SEEDS = 64  # for each of a study's seeds, so that their error shows in its variance
TRIAL_WORK, FEWEST_TRIALS, MOST_TRIALS = 720_000, 8, 40  # of grading, in a power simulation


class Graded(Estimator):
    """The graded total plus the engine's expected regret, against a comparator's."""

    id = "graded"
    title = "From the moves' grades"
    quantity = "Graded regret"
    difference_name = "Graded difference"
    interval_names = ("95% interval",)
    methods = (
        "A run's regret beyond a near-optimal policy's was estimated as the sum of its moves' "
        "expected costs, by rollouts from the posterior; the result was set against the "
        "comparator's expected regret. Intervals are 95% t-intervals over seeds, widened to "
        "allow for one unseen run as bad as random play."
    )

    def why_unfit(self, setup: Setup) -> str:
        """Why the set-up's grades are missing or biased; empty if they can be used."""
        if (why := why_ungradable(setup)) or is_unbiased(setup):
            return why
        return (
            "Grades are unbiased only where the rates are drawn from a Beta prior, such as "
            "beta:1,1, with no segments and no slow best arms. Change the set-up, or the analysis."
        )

    def of_runs(
        self, store: Store, runs: Sequence[Run], training: Sequence[Run], rivals: Collection[str]
    ) -> dict[str, Estimates]:
        """Each seed's graded total plus the engine's expected regret, by comparator.

        It is the same for every comparator. Runs that share a seed are averaged.
        """
        setup = runs[0].setup
        regret = regret_by_seed(runs)
        totals = defaultdict(list)
        for run in tracked(runs, "Grading the runs"):
            moves = moves_to_the_end(store, run)
            totals[run.seed].append(_total(setup, run.seed, run.player.shuffled, moves))
        engine = self.of_comparator("engine", setup, list(regret)).values
        values = engine + [np.mean(totals[seed]) for seed in regret]
        played = as_played(list(regret), list(regret.values()))
        rare = np.full(len(values), _rare_variance(setup))
        return dict.fromkeys(rivals, replace(played, values=values, plain_variance=rare))

    def of_comparator(self, id_: str, setup: Setup, seeds: Sequence[int]) -> Estimates:
        """For each seed, the mean regret on fresh seeds that no player and no other seed has."""
        first = (MAX_SEED + 1 + FRESH_SEEDS * seed for seed in seeds)
        fresh = [start + at for start in first for at in range(FRESH_SEEDS)]
        return as_played(seeds, total_regret(id_, setup, fresh).reshape(-1, FRESH_SEEDS).mean(1))

    def test(self, differences: Estimates, reference: bool = False) -> TTest:
        """The t-test of the differences."""
        return t_test(differences, reference)

    def spread(
        self, weights: Weights, player: Simulated, rival: Simulated | None, duel: bool
    ) -> Spread:
        """The variance of simulated runs' graded totals, and that of the fresh seeds' mean."""
        totals = weighted_trials(_trial_totals, weights, player, "player")
        if duel and rival:
            totals = totals - weighted_trials(_trial_totals, weights, rival, "rival")
        fresh = 0 if duel else super().spread(weights, "engine", rival, duel).variance
        rare = (1 + duel) * sum(
            weight**2 * _rare_variance(setup) for setup, weight in weights.items()
        )
        return Spread(float(totals.var(ddof=1)) + fresh / FRESH_SEEDS, rare)


def _rare_variance(setup: Setup) -> float:
    """The variance that makes `Spread.on` allow for one unseen run as bad as random play.

    A greedy player's totals are small but for a rare, stuck run. A plain t-test that has not
    met one flatters it.
    """
    random, engine = (total_regret(id_, setup, range(200)) for id_ in ("uniform", "engine"))
    return float((random - engine).mean() ** 2 / UNSEEN)


def _total(setup: Setup, seed: int, shuffled: bool, moves: Sequence[Move]) -> float:
    """The sum of the moves' costs, graded without reporting progress."""
    with listening(lambda *_: None):  # progress is counted in runs, and not in moves
        return grade_moves(setup, seed, shuffled, moves).total


@cached(200)
def _trial_totals(setup: Setup, who: Simulated, side: str) -> Floats:
    """The graded totals of a policy's simulated runs, for a power calculation."""
    seeds = range(min(max(TRIAL_WORK // grading_work(setup), FEWEST_TRIALS), MOST_TRIALS))
    choices = simulate(side, setup, seeds, policy_of(who)).choices.tolist()
    totals = []
    for seed in tracked(seeds, "Grading simulated runs"):
        moves = [Move(t, arm, 0, 0, None) for t, arm in enumerate(choices[seed], start=1)]
        totals.append(_total(setup, seed, False, moves))
    return np.array(totals)
