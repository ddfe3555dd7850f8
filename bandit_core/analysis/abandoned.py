"""Scores the unplayed rounds of an abandoned run as uniformly random play.

Otherwise quitting a bad start would pay. Nothing here is stored, so the run can be resumed.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bandit_core.play.session import fallback_arms
from bandit_core.store import Store
from bandit_core.store.records import MoveColumns, Run
from bandit_core.worlds.playable import Move


def random_moves(run: Run) -> list[Move]:
    """A move for each unplayed round, with the expected reward and regret of a random arm."""
    if run.rounds == run.setup.horizon:
        return []
    means = run.setup.episode([run.seed]).means[0]
    arms = fallback_arms(run.setup, run.seed)
    reward = means.mean(axis=1).tolist()
    best = means.max(axis=1).tolist()
    return [
        Move(t + 1, int(arms[t]), reward[t], best[t] - reward[t], "abandoned")
        for t in range(run.rounds, run.setup.horizon)
    ]


def played_out(run: Run) -> Run:
    """The run, with the reward and regret of random play added for its unplayed rounds."""
    if not (moves := random_moves(run)):
        return run
    reward, regret = np.sum([(move.reward, move.regret) for move in moves], axis=0).tolist()
    return replace(run, reward=run.reward + reward, regret=run.regret + regret)


def moves_to_the_end(store: Store, run: Run) -> list[Move]:
    """A move for every round of the episode: the run's own, and then random ones."""
    return store.moves(run.id)[: run.rounds] + random_moves(run)


def columns_to_the_end(store: Store, runs: Iterable[Run]) -> MoveColumns:
    """Several runs' moves, finished by random play, as arrays with shape (runs, rounds)."""
    arms, regrets, own = [], [], []
    for run in runs:
        played = store.columns(run)
        random = MoveColumns.of((move.arm, move.regret, False) for move in random_moves(run))
        arms.append(np.hstack([played.arms, random.arms]))
        regrets.append(np.hstack([played.regrets, random.regrets]))
        own.append(np.hstack([played.own, random.own]))
    return MoveColumns(np.array(arms), np.array(regrets), np.array(own))
