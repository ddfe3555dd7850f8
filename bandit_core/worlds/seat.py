"""All that a player may do in a run. Nothing here leads to the truth."""

from collections.abc import Iterator
from typing import Protocol

from bandit_core.worlds.observation import Observation


class Seat(Protocol):
    """The player's side of a `Session`."""

    @property
    def seed(self) -> int:
        """For a player's own randomness."""

    @property
    def played(self) -> int:
        """Rounds so far."""

    @property
    def seen(self) -> Observation: ...

    @property
    def over(self) -> bool: ...

    def seen_before(self) -> Iterator[Observation]:
        """What it saw in each round that is already played."""

    def pull(self, arm: int, invalid: str | None = None) -> float:
        """Play a round. Gives the reward that was reported in it.

        `invalid` is what was wrong with an answer, for a player that has a fallback of its own.
        """

    def fall_back(self, why: str) -> None:
        """Play a uniformly random arm, for a player that gave none."""
