"""Regret round by round: a player's beside the comparators' on the same episodes."""

from collections.abc import Iterable, Mapping

import numpy as np

from bandit_core.analysis.abandoned import columns_to_the_end
from bandit_core.analysis.behaviour.exploration import by_round
from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.simulate import arms_of, regret_of, total_regret
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats


def run_curve(store: Store, run: Run) -> Floats:
    """Cumulative regret so far, with shape (1, rounds played)."""
    return store.columns(run).regrets.cumsum()[None]


def group_curves(store: Store, group: Group) -> Floats:
    """Cumulative regret of the runs that count, with shape (runs, horizon)."""
    return columns_to_the_end(store, group.runs).regrets.cumsum(axis=1)


def comparator_curves(
    comparators: Iterable[str], setup: Setup, seeds: tuple[int, ...], rounds: int
) -> dict[str, Floats]:
    """Each comparator's cumulative regret by name, with shape (seeds, rounds)."""
    return {COMPARATORS[id_].name: regret_of(id_, setup, seeds)[:, :rounds] for id_ in comparators}


def cost_points(
    groups: Mapping[str, Group], comparators: Iterable[str]
) -> dict[str, tuple[float, float]]:
    """Dollars a run and mean regret, by name, for groups of known cost and for comparators."""
    points = {
        name: (cost / len(group.runs), float(np.mean([run.regret for run in group.runs])))
        for name, group in groups.items()
        if (cost := total_cost(group.runs)) is not None
    }
    setup = next(iter(groups.values())).setup.joined(group.setup for group in groups.values())
    seeds = sorted({seed for group in groups.values() for seed in group.seeds})
    return points | {
        COMPARATORS[id_].name: (0.0, float(total_regret(id_, setup, seeds).mean()))
        for id_ in comparators
    }


def exploration_curves(
    store: Store, groups: Mapping[str, Group], comparators: Iterable[str]
) -> dict[str, dict[str, Floats]]:
    """Suffix failure and K·MinFrac at each round, by group and comparator: shape (rounds,)."""
    setup = next(iter(groups.values())).setup
    curves = {}
    for name, group in groups.items():
        arms, regrets, own = columns_to_the_end(store, group.runs)
        curves[name] = by_round(setup.arms, arms.astype(np.int64), regrets == 0, own)
    seeds = sorted({seed for group in groups.values() for seed in group.seeds})
    for id_ in comparators:
        best = np.diff(regret_of(id_, setup, seeds), prepend=0) == 0
        curves[COMPARATORS[id_].name] = by_round(
            setup.arms, arms_of(id_, setup, seeds), best, np.ones_like(best)
        )
    return curves
