"""A run is rebuilt by replaying its moves. Resuming and reviewing both start here."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bandit_core.errors import InputError
from bandit_core.models.messages import Call
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.episode import fingerprint
from bandit_core.worlds.game import Game, Move
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats


def replay(run: Run, moves: Iterable[Move] = ()) -> Game:
    if run.fingerprint != fingerprint(run.setup, run.seed):
        raise InputError(
            f"Run {run.id} was played on an episode that this installation does not make from "
            "the same seed. Open it with the version that played it."
        )
    game = Game(run.setup, [run.seed], run.player.shuffle_labels)
    for move in moves:
        game.pull(np.array([move.arm]))
    return game


@dataclass(frozen=True)
class Round:
    before: Observation
    move: Move | None  # None before the run's first move
    after: Observation
    means: Floats  # the truth, by arm
    calls: list[Call]  # any failed attempts, then the call that was answered


def look_back(store: Store, run: Run, number: int) -> Round:
    """Round `number` as it was played; 0 is the start."""
    moves = store.moves(run.id)[:number]
    game = replay(run, moves[:-1])
    before = game.observe()
    if moves:
        game.pull(np.array([moves[-1].arm]))
    calls = store.calls_for_round(run.id, number)
    return Round(
        before,
        moves[-1] if moves else None,
        game.observe(),
        game.episode.means[0, max(0, len(moves) - 1)],
        calls,
    )
