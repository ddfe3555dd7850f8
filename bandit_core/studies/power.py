"""The smallest difference that a study can show, from how its players vary between seeds."""

from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.abandoned import moves_to_the_end
from bandit_core.analysis.estimators.estimates import Spread, independent_sum, t_test
from bandit_core.analysis.estimators.estimator import Estimator
from bandit_core.analysis.intervals import detectable
from bandit_core.analysis.twins.choices import played_from
from bandit_core.analysis.twins.cross_fitting import twins
from bandit_core.analysis.twins.fitting import FittedPolicy
from bandit_core.analysis.twins.replays import Simulated
from bandit_core.analysis.verdicts.compare import is_whole, training_runs
from bandit_core.analysis.verdicts.planned import count_comparisons, duels
from bandit_core.analysis.verdicts.rules import Rule
from bandit_core.players.player import Player
from bandit_core.policies.simulate import total_regret
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.studies.plan import Plan
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup

FEWEST_EARLIER, MOST_EARLIER = 3, 40  # seeds of a player's own that give its spread
STAND_IN = FittedPolicy("greedy", lapse=0.05)  # for a player with too few
TRIAL_SEEDS = range(5)


@dataclass(frozen=True)
class Power:
    spreads: dict[Setup, list[Spread]]  # of one seed's difference, in each comparison
    comparisons: int
    measured: int  # how many of the groups have play of their own to go by

    def detectable(self, seeds: int, setup: Setup | None = None) -> float | None:
        """For the comparison that varies most: on this set-up, or on any."""
        own = (it for on, spreads in self.spreads.items() if setup in (None, on) for it in spreads)
        widest = max((spread.on(seeds) for spread in own), default=0)
        return detectable(widest, seeds, max(self.comparisons, 1))


@dataclass(frozen=True)
class _Likeness:
    """What a player is taken to be, before it plays."""

    policy: Simulated
    measured: bool
    excess: float = 0  # of its earlier runs' variance over that policy's


def power_of(store: Store, plan: Plan, rule: Rule) -> Power:
    primary, estimator = plan.fields.primary, rule.estimator
    groups = tracked(plan.groups, "Simulating the players")
    like = [_likeness(store, estimator, player, setup, primary) for player, setup in groups]
    spreads: dict[Setup, list[Spread]] = {setup: [] for _, setup in plan.groups}

    def add(setup: Setup, ours: _Likeness, theirs: _Likeness, duel: bool) -> None:
        found = estimator.spread(setup.without_tools, ours.policy, theirs.policy, duel)
        variance = found.variance + ours.excess + theirs.excess
        spreads[setup].append(Spread(variance, found.plain_variance))

    for (player, setup), ours in zip(plan.groups, like, strict=True):
        if player.comparator != primary:
            add(setup, ours, _Likeness(primary, measured=True), duel=False)
    for one, other in duels(plan.groups, rule):
        add(plan.groups[one][1], like[one], like[other], duel=True)
    return Power(spreads, count_comparisons(plan.design, rule), sum(it.measured for it in like))


def _likeness(
    store: Store, estimator: Estimator, player: Player, setup: Setup, primary: str
) -> _Likeness:
    """A few earlier runs seldom show the whole spread, so a policy fitted to them is simulated."""
    if player.comparator and player.installed:
        return _Likeness(player.comparator, measured=True)
    if not (earlier := _earlier_runs(store, player, setup)):
        return _Likeness(STAND_IN, measured=False)
    training = training_runs(earlier)
    played = [played_from(run, moves_to_the_end(store, run)) for run in training]
    policy = twins(setup, played, [earlier[-1].seed + 1])[0] or "uniform"
    ours = estimator.of_runs(store, earlier, training, [primary])[primary]
    theirs = estimator.of_comparator(primary, setup, ours.seeds)
    seen = t_test(independent_sum([(1, ours), (-1, theirs)])).spread
    simulated = estimator.spread(setup.without_tools, policy, primary, duel=False)
    return _Likeness(policy, measured=True, excess=max(0, seen.variance - simulated.variance))


def _earlier_runs(store: Store, player: Player, setup: Setup) -> list[Run]:
    """One a seed, with the labels shuffled or not."""
    for alike in (player, player.varied({"shuffle_labels": not player.shuffled}).on(setup)):
        own = {it.seed: it for it in store.runs(setup) if it.player == alike and is_whole(it)}
        if len(own) >= FEWEST_EARLIER:
            return [own[seed] for seed in sorted(own)[:MOST_EARLIER]]
    return []


def largest_difference(setup: Setup, primary: str) -> float:
    """From the primary comparator, for a player that always pulls the best arm, or the worst."""
    worst = np.ptp(setup.episode(TRIAL_SEEDS).means, axis=2).sum(axis=1).mean()
    theirs = total_regret(primary, setup, TRIAL_SEEDS).mean()
    return float(max(theirs, worst - theirs))
