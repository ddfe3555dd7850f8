"""Regret round by round: a player's beside the comparators' on the same episodes."""

from collections.abc import Iterable, Sequence

import numpy as np

from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.streams import Floats


def run_curves(store: Store, runs: Sequence[Run]) -> Floats:
    """Cumulative regret, with shape (runs, rounds). The runs must be equally long."""
    regrets = [[move.regret for move in store.moves(run.id)[: run.rounds]] for run in runs]
    return np.cumsum(np.array(regrets, dtype=np.float64), axis=1)


def comparator_curves(
    comparators: Iterable[str], setup: Setup, seeds: tuple[int, ...], rounds: int
) -> dict[str, Floats]:
    """By name, with shape (seeds, rounds). A partial run meets them after as many rounds."""
    return {
        COMPARATORS[id_].name: simulate(id_, setup, seeds).regret[:, :rounds] for id_ in comparators
    }
