"""One run being played. Every player drives it, and it is the only writer of moves."""

from collections.abc import Callable, Iterator
from functools import cached_property

from bandit_core.errors import InputError
from bandit_core.models.messages import Call
from bandit_core.play.replay import require_its_episode
from bandit_core.store import Store
from bandit_core.store.records import AnyRun
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move, Playable, Rounds
from bandit_core.worlds.streams import Ints, Stream


def fallback_arms(setup: Playable, seed: int) -> Ints:
    """For each round, the random arm that plays if the player gives none."""
    arms: Ints = Stream("fallback", [seed]).integers(setup.arms, setup.horizon)[0]
    return arms


class Session:
    """It takes the run up at its stored round. A pull is held until `commit`."""

    def __init__(self, store: Store, run: AnyRun) -> None:
        require_its_episode(run)
        self._store, self.run = store, run
        self.roll_back()

    def roll_back(self) -> None:
        """Drop the pulls that are not committed."""
        self._rounds = self._from_the_start()
        self.uncommitted: list[Move] = []
        for move in self._store.moves(self.run.id):
            self._rounds.move(move.arm)

    def _from_the_start(self) -> Rounds:
        return self.run.player.start(self.run.setup, self.run.seed)

    @property
    def seed(self) -> int:
        return self.run.seed

    @property
    def played(self) -> int:
        return self._rounds.played

    @property
    def over(self) -> bool:
        return self.played == self.run.setup.horizon

    @property
    def seen(self) -> Observation:
        return self._rounds.observe()

    def seen_before(self) -> Iterator[Observation]:
        again = self._from_the_start()
        for move in self._store.moves(self.run.id) + self.uncommitted:
            yield again.observe()
            again.move(move.arm)

    def pull(self, arm: int) -> float:
        if not 0 <= arm < self.run.setup.arms:
            raise InputError(f"Choose an arm from 0 to {self.run.setup.arms - 1}.")
        self._refuse_if_over()
        self.uncommitted.append(self._rounds.move(arm))
        return self.last_feedback

    @property
    def last_feedback(self) -> float:
        return self._rounds.last_feedback()

    def fall_back(self, why: str) -> None:
        self._refuse_if_over()
        self.uncommitted.append(self._rounds.move(int(self._fallback_arms[self.played]), why))

    def _refuse_if_over(self) -> None:
        if self.over:
            raise InputError(f"Run {self.run.id} has played all its rounds.")

    @cached_property
    def _fallback_arms(self) -> Ints:
        return fallback_arms(self.run.setup, self.seed)

    def commit(self, call: Call | None = None, also: Callable[[], None] = lambda: None) -> None:
        """The pulls, the call that chose them and whatever `also` writes: all, or nothing yet."""
        with self._store.db.transaction():
            self._store.record(self.run.id, call, self.uncommitted)
            also()
        self.uncommitted = []
