"""The smallest difference that a study can show, from how its players vary between seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.adjusted import Spread, difference
from bandit_core.analysis.adjusting import as_played
from bandit_core.analysis.compare import is_whole, regret_by_seed, teachers_among
from bandit_core.analysis.fitting import FittedRule
from bandit_core.analysis.intervals import detectable
from bandit_core.analysis.luck import expected, luck_of, without_luck
from bandit_core.analysis.planned import RULES, count_comparisons
from bandit_core.analysis.replays import replay
from bandit_core.players.player import Player
from bandit_core.policies.simulate import total_regret
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.studies.plan import Plan
from bandit_core.worlds.setup import Setup

FEWEST_EARLIER, MOST_EARLIER = 3, 40  # seeds of a player's own that give its spread
STAND_IN = FittedRule("greedy", lapse=0.05)  # for a player with too few
TRIAL_SEEDS = range(5)


@dataclass(frozen=True)
class Power:
    spreads: dict[Setup, list[Spread]]  # of each group's difference from the primary comparator
    comparisons: int
    measured: int  # how many of the spreads are the players' own
    adjusted: bool

    def detectable(self, seeds: int, setup: Setup | None = None) -> float | None:
        """For the comparison that varies most: on this set-up, or on any."""
        own = (spreads for on, spreads in self.spreads.items() if setup in (None, on))
        widest = max(_widest([it.on(seeds) for it in spreads], self.adjusted) for spreads in own)
        return detectable(widest, seeds, max(self.comparisons, 1))


def _widest(spreads: list[float], adjusted: bool) -> float:
    """Two adjusted players each bring their own spread to the difference between them."""
    return math.hypot(*sorted(spreads)[-2:]) if adjusted else max(spreads)


def power_of(store: Store, plan: Plan, rule: int) -> Power:
    spreads: dict[Setup, list[Spread]] = {}
    primary, measured = plan.fields.primary, 0
    for player, setup in plan.groups:
        earlier = _earlier_runs(store, player, setup)
        if not RULES[rule].adjusts:
            spread = _paired_spread(setup, primary, earlier)
        else:
            spread = _adjusted_spread(store, player, setup, primary, earlier)
        spreads.setdefault(setup, []).append(spread)
        measured += bool(earlier) or (RULES[rule].adjusts and bool(player.comparator))
    return Power(spreads, count_comparisons(plan.design, rule), measured, RULES[rule].adjusts)


def _earlier_runs(store: Store, player: Player, setup: Setup) -> list[Run]:
    """One a seed. A study shuffles the labels, which a trial by hand seldom did."""
    for alike in (player, player.varied({"shuffle_labels": not player.shuffled}).on(setup)):
        own = {it.seed: it for it in store.runs(setup) if it.player == alike and is_whole(it)}
        if len(own) >= FEWEST_EARLIER:
            return [own[seed] for seed in sorted(own)[:MOST_EARLIER]]
    return []


def _adjusted_spread(
    store: Store, player: Player, setup: Setup, primary: str, earlier: Sequence[Run]
) -> Spread:
    if earlier:
        teachers = [as_played(store, run) for run in teachers_among(earlier)]
        return luck_of(setup, regret_by_seed(earlier), teachers).against(primary).spread
    like = player.comparator if player.comparator and player.installed else STAND_IN
    replays = replay(like, setup, TRIAL_SEEDS, own_luck=True)
    ours = without_luck([it.usual + it.luck for it in replays], replays)
    return difference(ours, expected(primary, setup, TRIAL_SEEDS)).spread


def _paired_spread(setup: Setup, primary: str, earlier: Sequence[Run]) -> Spread:
    if earlier:
        seeds: Sequence[int] = [run.seed for run in earlier]
        regret = np.array([run.regret for run in earlier])
    else:
        seeds = range(max(10, min(200, 1_000_000 // (setup.horizon * setup.arms))))
        regret = total_regret("greedy" if primary != "greedy" else "ucb1", setup, seeds)
    return Spread(float(np.var(regret - total_regret(primary, setup, seeds), ddof=1)), 0)


def largest_difference(setup: Setup, primary: str) -> float:
    """From the primary comparator, for a player that always pulls the best arm, or the worst."""
    worst = np.ptp(setup.episode(TRIAL_SEEDS).means, axis=2).sum(axis=1).mean()
    theirs = total_regret(primary, setup, TRIAL_SEEDS).mean()
    return float(max(theirs, worst - theirs))
