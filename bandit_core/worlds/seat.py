"""All that a player may do in a run. Nothing here reveals the true means."""

from collections.abc import Iterator
from typing import Protocol

from bandit_core.worlds.observation import Observation


class Seat(Protocol):
    """The player's side of a `Session`."""

    @property
    def seed(self) -> int:
        """The run's seed, for a player's own randomness."""

    @property
    def played(self) -> int:
        """The number of rounds played so far."""

    @property
    def seen(self) -> Observation: ...

    @property
    def over(self) -> bool: ...

    def seen_before(self) -> Iterator[Observation]:
        """Yield the observation that the player had in each round already played."""

    def pull(self, arm: int, invalid: str | None = None) -> float:
        """Play a round. Gives the reward that was reported in it.

        `invalid` is what was wrong with an answer, for a player that has a fallback of its own.
        """

    def fall_back(self, why: str) -> None:
        """Play a uniformly random arm, for a player that gave none."""
