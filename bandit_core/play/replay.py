"""Looking back at a run, by replaying its moves."""

from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import numpy as np

from bandit_core.errors import InputError
from bandit_core.models.messages import Call
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move
from bandit_core.worlds.streams import Floats


def require_its_episode(run: AnyRun) -> None:
    """Raise unless this installation makes the same episode from the run's seed."""
    if run.fingerprint != run.setup.fingerprint(run.seed):
        raise InputError(
            f"Run {run.id} was played on an episode that this installation does not make from "
            "the same seed. Open it with the version that played it."
        )


@dataclass(frozen=True)
class Step:
    """One replayed move, with what the player saw before and after it."""

    seen: Observation
    move: Move
    due: int  # the round after which its feedback shows; past the horizon, it never does
    after: Observation

    @property
    def kind(self) -> str:
        """Whether the move was "invalid", "exploiting" (a best-looking arm) or "exploring"."""
        if self.move.fallback:
            return "invalid"
        own = self.seen.in_segment()  # and where the rates change, its recent counts too
        looks_best = any(view.best_looking[0, self.move.arm] for view in (own, own.recent or own))
        return "exploiting" if looks_best else "exploring"


@dataclass(frozen=True)
class Round:
    """One round of a stored run: its move, what was seen, the true means and the calls."""

    before: Observation
    move: Move | None  # None before the run's first move
    after: Observation
    means: Floats  # the truth, by arm
    calls: list[Call]  # any failed attempts, then the call that was answered


class _KeptReplay:
    """A run's replayed moves, cached and extended on demand.

    Moves are only appended, so it cannot go stale.
    """

    def __init__(self, store: Store, run_id: int) -> None:
        self._store = store
        self._run_id = run_id
        self._turn = Lock()
        require_its_episode(run := store.run(run_id))
        self._game = run.setup.start(run.seed, run.player.shuffled, run.player.naming)
        self._steps = list[Step]()
        self.start = self._game.observe()
        self.means: Floats = self._game.episode.means[0]

    def steps(self, rounds: int) -> list[Step]:
        """The first `rounds` steps, after catching up with the store."""
        with self._turn:
            for move in self._store.moves(self._run_id, after=len(self._steps)):
                seen = self._steps[-1].after if self._steps else self.start
                [due] = self._game.pull(np.array([move.arm]))
                self._steps.append(Step(seen, move, int(due), self._game.observe()))
            return self._steps[:rounds]


_kept = lru_cache(maxsize=4)(_KeptReplay)


def steps_of(store: Store, run: Run) -> list[Step]:
    """Each move of the run, with what the player saw before and after it."""
    return _kept(store, run.id).steps(run.rounds)


def true_means(store: Store, run: Run) -> Floats:
    """The run's true means, with shape (rounds, arms), under the labels that the player saw."""
    return _kept(store, run.id).means


def look_back(store: Store, run: Run, number: int) -> Round:
    """Round `number` as it was played; 0 is the start."""
    kept = _kept(store, run.id)
    calls = store.calls_for_round(run.id, number)
    if not (steps := kept.steps(number)):
        return Round(kept.start, None, kept.start, kept.means[0], calls)
    last = steps[-1]
    return Round(last.seen, last.move, last.after, kept.means[len(steps) - 1], calls)
