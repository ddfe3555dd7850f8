"""The smallest difference that a study can show, from how its players vary between seeds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.analysis.abandoned import moves_to_the_end
from bandit_core.analysis.estimators.estimates import Spread, independent_sum, t_test
from bandit_core.analysis.estimators.estimator import Estimator, Weights
from bandit_core.analysis.intervals import detectable
from bandit_core.analysis.twins.choices import played_from
from bandit_core.analysis.twins.cross_fitting import twins
from bandit_core.analysis.twins.fitting import FittedPolicy
from bandit_core.analysis.twins.resamples import Simulated
from bandit_core.analysis.verdicts.boundaries import ALPHA, t_boundary
from bandit_core.analysis.verdicts.compare import is_whole, training_runs
from bandit_core.analysis.verdicts.control import CONTROL, level_guesses, regret_from, strength_of
from bandit_core.analysis.verdicts.design import Sweep
from bandit_core.analysis.verdicts.planned import count_comparisons, pairings
from bandit_core.analysis.verdicts.rules import Rule
from bandit_core.players.player import Player
from bandit_core.policies.simulate import total_regret
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.studies.plan import Plan
from bandit_core.tracked import tracked
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Stream

FEWEST_EARLIER, MOST_EARLIER = 3, 40  # seeds of a player's own that give its spread
STAND_IN = FittedPolicy("greedy", lapse=0.05)  # for a player with too few
TRIAL_SEEDS = 5


@dataclass(frozen=True)
class Power:
    """How much a plan's comparisons vary between seeds, and so what it can detect."""

    spreads: dict[Setup, list[Spread]]  # of one seed's difference, in each comparison
    slopes: dict[Sweep, list[Spread]]  # of one seed's slope, and of it less the primary's
    comparisons: int
    measured: int  # how many of the groups have play of their own to go by

    def detectable(self, seeds: int, setup: Setup | None = None) -> float | None:
        """Return the smallest difference in regret that so many seeds can detect.

        It is for the comparison that varies most: on this set-up, or on any. None with too few
        seeds.
        """
        own = (
            spread
            for on, spreads in self.spreads.items()
            if setup in (None, on)
            for spread in spreads
        )
        return self._of_the_widest(list(own), seeds)

    def detectable_slopes(self, seeds: int) -> dict[str, float | None]:
        """Return each sweep's smallest detectable slope, by name, for the one that varies most."""
        return {sweep.name: self._of_the_widest(own, seeds) for sweep, own in self.slopes.items()}

    def _of_the_widest(self, spreads: Sequence[Spread], seeds: int) -> float | None:
        widest = max((spread.on(seeds) for spread in spreads), default=0)
        return detectable(widest, seeds, max(self.comparisons, 1))


@dataclass(frozen=True)
class _Likeness:
    """A policy that is simulated in a player's place, before the player has played."""

    policy: Simulated
    measured: bool
    excess: float = 0  # of its earlier runs' variance over that policy's


def power_of(store: Store, plan: Plan, rule: Rule) -> Power:
    """Estimate, by simulation, how much each of the plan's comparisons varies between seeds."""
    design = plan.design
    estimator = rule.estimator
    groups = tracked(plan.groups, "Simulating the players")
    like = {group: _likeness(store, estimator, *group, design.stand_in) for group in groups}
    primary = _Likeness(design.stand_in, measured=True)

    def spread(
        weights: Weights, ours: _Likeness, theirs: _Likeness | None, duel: bool = False
    ) -> Spread:
        found = estimator.spread(weights, ours.policy, theirs.policy if theirs else None, duel)
        excess = sum(side.excess for side in (ours, theirs) if side)
        excess *= sum(weight**2 for weight in weights.values())
        return Spread(found.variance + excess, found.plain_variance)

    spreads: dict[Setup, list[Spread]] = {setup: [] for _, setup in plan.groups}
    for (player, setup), other in pairings(design, rule):
        ours = like[player, setup]
        weights = {setup: 1.0}
        if not isinstance(other, str):
            spreads[setup].append(spread(weights, ours, like[other], duel=True))
        elif other == CONTROL:
            spreads[setup].append(_against_its_control(player, setup))
        elif other != player.comparator:
            spreads[setup].append(spread(weights, ours, _Likeness(other, measured=True)))
    slopes: dict[Sweep, list[Spread]] = {}
    for sweep, player in design.swept:
        ours = like[player, next(iter(sweep.values))]
        rivals = [None] if player.comparator == design.primary else [None, primary]
        slopes.setdefault(sweep, []).extend(spread(sweep.weights, ours, rival) for rival in rivals)
    measured = sum(likeness.measured for likeness in like.values())
    return Power(spreads, slopes, count_comparisons(design, rule), measured)


def expected_seeds(plan: Plan, rule: Rule) -> dict[tuple[Player, Playable], float]:
    """Estimate how many seeds each group plays on average, when looks may stop it early.

    Each contrast is taken to be twice what is detectable. Its contrasts are taken as independent,
    and a look settles one with its t-test's power.
    """
    design = plan.design
    looks = plan.design.looks
    family = max(count_comparisons(design, rule), 1)
    effect = 2 * (detectable(1, looks[-1], family) or 0)  # in standard deviations of a seed
    bounds = [t_boundary(looks, at, ALPHA / family) for at in range(len(looks) - 1)]
    before = np.array(looks[:-1])
    settled = scipy.stats.nct.sf(bounds, before - 1, effect * np.sqrt(before))
    contrasts = Counter(side for sides in pairings(design, rule) for side in sides)
    for sweep, player in design.swept:
        tests = 1 + (player.comparator != design.primary)
        contrasts.update({(player, setup): tests for setup in sweep.values})
    return {
        group: looks[0] + float(np.diff(looks) @ (1 - settled ** contrasts[group]))
        for group in design.groups
    }


def _likeness(
    store: Store, estimator: Estimator, player: Player, setup: Setup, primary: str
) -> _Likeness:
    """Choose the policy to simulate for a player: itself, one fitted to its runs, or a stand-in.

    A few earlier runs seldom show the whole spread, so a policy fitted to them is simulated.
    """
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
    simulated = estimator.spread({setup: 1}, policy, primary, duel=False)
    return _Likeness(policy, measured=True, excess=max(0, seen.variance - simulated.variance))


def _against_its_control(player: Player, setup: Setup) -> Spread:
    """Estimate the spread of the difference between a model that is asked once and its control.

    The model is taken to guess at random, with one headline up to twice as likely as another.
    """
    level = level_guesses(setup, setup.seeds)
    drawn = 1 + Stream("trial guesses", list(level)).uniform(setup.arms)
    guesses = {
        seed: own[: len(level[seed])].tolist() for seed, own in zip(level, drawn, strict=True)
    }
    ours, theirs = (
        regret_from(setup, prior, strength_of(player), False) for prior in (guesses, level)
    )
    return Spread(float((ours - theirs).var()))


def _earlier_runs(store: Store, player: Player, setup: Setup) -> list[Run]:
    """Find the player's whole runs on the set-up, one a seed, with the labels shuffled or not.

    It gives none if there are too few, or on an archive, where no twin is fitted.
    """
    if not setup.seeds_are_repeats:
        return []
    for alike in (player, player.varied({"shuffle_labels": not player.shuffled}).on(setup)):
        played = (run for run in store.runs(setup) if run.player == alike and not run.recording)
        own = {run.seed: run for run in played if is_whole(run)}
        if len(own) >= FEWEST_EARLIER:
            return [own[seed] for seed in sorted(own)[:MOST_EARLIER]]
    return []


def largest_difference(setup: Setup, primary: str) -> float:
    """Estimate the most that any player's mean regret can differ from the primary comparator's.

    That is for a player that always pulls the best arm, or the worst.
    """
    seeds = setup.seeds[:TRIAL_SEEDS]
    worst = np.mean([np.ptp(setup.at(seed).episode([seed]).means, axis=2).sum() for seed in seeds])
    theirs = total_regret(primary, setup, seeds).mean()
    return float(max(theirs, worst - theirs))
