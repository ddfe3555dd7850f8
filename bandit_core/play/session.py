"""One run being played. Every player drives it, and it is the only writer of moves."""

from collections.abc import Callable, Iterator
from functools import cached_property

from bandit_core.errors import InputError
from bandit_core.models.messages import Call
from bandit_core.play.replay import require_its_episode
from bandit_core.players.player import Player
from bandit_core.store import Store
from bandit_core.store.records import AnyRun
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move, Playable
from bandit_core.worlds.streams import Ints, Stream

OVER = "The episode is over, so nothing was played."


def fallback_arms(setup: Playable, seed: int) -> Ints:
    """For each round, the random arm that plays if the player gives none."""
    arms: Ints = Stream("fallback", [seed]).integers(setup.arms, setup.horizon)[0]
    return arms


class UnstoredSession:
    """One episode being played in memory, with no store. That is all that training needs."""

    def __init__(self, setup: Playable, player: Player, seed: int) -> None:
        self._setup, self._player, self.seed = setup, player, seed
        self.roll_back()

    def roll_back(self) -> None:
        """Drop the pulls that are not committed."""
        self._rounds = self._setup.start(self.seed, self._player.shuffled, self._player.naming)
        self.uncommitted: list[Move] = []
        for move in self._committed():
            self._rounds.move(move.arm)

    def _committed(self) -> list[Move]:
        return []

    @property
    def played(self) -> int:
        """The number of rounds played."""
        return self._rounds.played

    @property
    def over(self) -> bool:
        return self.played == self._setup.horizon

    @property
    def seen(self) -> Observation:
        return self._rounds.observe()

    def seen_before(self) -> Iterator[Observation]:
        """What the player saw in each round that is already played."""
        again = self._setup.start(self.seed, self._player.shuffled, self._player.naming)
        for move in self._committed() + self.uncommitted:
            yield again.observe()
            again.move(move.arm)

    def pull(self, arm: int, invalid: str | None = None) -> float:
        """Play a round, and return the reward reported in it.

        `invalid` is what was wrong with the answer, for a player that has a fallback of its own.
        """
        if not 0 <= arm < self._setup.arms:
            raise InputError(f"Choose an arm from 0 to {self._setup.arms - 1}.")
        self._refuse_if_over()
        self.uncommitted.append(self._rounds.move(arm, invalid))
        return self.last_feedback

    @property
    def last_feedback(self) -> float:
        """The reward that was reported in the round just played."""
        return self._rounds.last_feedback()

    def fall_back(self, why: str) -> None:
        """Play a random arm in place of an invalid answer, and record `why`."""
        self._refuse_if_over()
        self.uncommitted.append(self._rounds.move(int(self._fallback_arms[self.played]), why))

    def _refuse_if_over(self) -> None:
        if self.over:
            raise InputError(self._why_no_more())

    def _why_no_more(self) -> str:
        return OVER

    @cached_property
    def _fallback_arms(self) -> Ints:
        return fallback_arms(self._setup, self.seed)


class Session(UnstoredSession):
    """A stored run being played, from the round it has reached. A pull is held until `commit`."""

    def __init__(self, store: Store, run: AnyRun) -> None:
        require_its_episode(run)
        self._store, self.run = store, run
        super().__init__(run.setup, run.player, run.seed)

    def _committed(self) -> list[Move]:
        return self._store.moves(self.run.id)

    def _why_no_more(self) -> str:
        return f"Run {self.run.id} has played all its rounds."

    def commit(self, call: Call | None = None, also: Callable[[], None] = lambda: None) -> None:
        """Store the pulls, the call that chose them and what `also` writes, all or nothing."""
        with self._store.db.transaction():
            self._store.record(self.run.id, call, self.uncommitted)
            also()
        self.uncommitted = []
