"""What a run can be played on: a world's set-up, or a battery of probes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

from pydantic import ConfigDict

from bandit_core.settings import Frozen, Json
from bandit_core.worlds.episode import MAX_SEED, Episode
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.parts.agent_tools import SandboxKind, Tools
from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.parts.past_tests import PastTests


@dataclass(frozen=True)
class Move:
    """One played round: the arm that was pulled, with its reward and its regret."""

    round: int
    arm: int
    reward: float
    regret: float
    fallback: str | None = None  # why the fallback played, where it did


class Rounds(Protocol):
    """One seed, played a round at a time."""

    played: int

    def observe(self) -> Observation: ...

    def move(self, arm: int, fallback: str | None = None) -> Move: ...

    def last_feedback(self) -> float:
        """The reward that was reported in the round just played, whichever pulls earned it."""


class Playable(Frozen, ABC):
    """What a run is played on, a set-up or a battery. The defaults describe a plain bandit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    shuffles_itself: ClassVar[bool] = False  # its labels, so that a player's need no shuffling
    has_history: ClassVar[bool] = True  # whether a player can be shown its pulls one by one
    seeds_are_repeats: ClassVar[bool] = True  # of one game, so that a twin can be fitted to them
    states_the_round: ClassVar[bool] = True  # in its prompt

    horizon: int

    @property
    @abstractmethod
    def arms(self) -> int: ...

    @property
    @abstractmethod
    def label(self) -> str:
        """A name that tells it from every other. Exports hold it, so it is never reworded."""

    @property
    @abstractmethod
    def kinds(self) -> frozenset[str]:
        """The kinds of problem that it poses, each of which brings its comparators."""

    @property
    def changes(self) -> bool:
        """Whether the true means move during an episode."""
        return False

    @property
    def window(self) -> int:
        """How many rounds count as recent; 0 where players are shown no recent counts."""
        return 0

    @property
    def delays(self) -> Delay | None:
        """How feedback is delayed, or None in a world that has no delays."""
        return None

    @property
    def prior(self) -> tuple[float, float] | None:
        """The shapes of the Beta distribution that the rates are drawn from, if they are."""
        return None

    @property
    def states_rules(self) -> bool:
        """Whether every player is told the prior and the delay."""
        return False

    @property
    def readers_per_pull(self) -> int:
        return 1

    @property
    def segments(self) -> int:
        """The number of kinds of reader, each with its own rates."""
        return 1

    @property
    def names(self) -> tuple[str, ...]:
        """The arms' own names, where they have any."""
        return ()

    @property
    def segment_names(self) -> tuple[str, ...]:
        return ()

    @property
    def only_clicks(self) -> bool:
        """Whether a miss is never reported."""
        return "only clicks" in self.kinds

    @property
    def tools(self) -> Tools | None:
        """The tool settings, where a model plays through tools in a conversation."""
        return None

    @property
    def sandbox(self) -> SandboxKind | None:
        """The sandbox that a player with tools is offered, if any."""
        return self.tools.sandbox if self.tools and self.tools.has_sandbox else None

    @property
    def from_a_log(self) -> bool:
        """Whether it holds the user's own data: a click log, or an archive of past tests."""
        return False

    @property
    def archive(self) -> PastTests | None:
        """The user's past tests, where each seed plays one of them."""
        return None

    @property
    def seeds(self) -> Sequence[int]:
        """The seeds that it can play, in rising order."""
        return range(MAX_SEED + 1)

    def at(self, seed: int) -> Self:
        """An equal copy for one seed's run, which holds no other seed's data."""
        return self

    @abstractmethod
    def record(self) -> Json:
        """Every field, as it is stored and printed."""

    @abstractmethod
    def fingerprint(self, seed: int) -> str:
        """A hash of all that the seed decides."""

    @abstractmethod
    def start(
        self, seed: int, shuffle_labels: bool = False, naming: Naming = "hidden"
    ) -> Rounds: ...


class Episodic(Playable):
    """A `Playable` whose rounds are an episode's pulls. It is all that a `Game` needs."""

    @abstractmethod
    def episode(self, seeds: Sequence[int]) -> Episode: ...
