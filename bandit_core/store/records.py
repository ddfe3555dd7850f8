"""What the store holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bandit_core.models.dialect import Dialect
from bandit_core.players.outside_player import setup_label
from bandit_core.players.player import Absence, Origin, Player, with_origin
from bandit_core.prompts.battery import Battery
from bandit_core.worlds.episode import arms_by_label
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Flags, Floats

Status = Literal["running", "paused", "stopped", "complete"]
Command = Literal["play", "pause", "step", "stop", "forget", "abandon"]
Decision = Literal["accepted", "rejected"]
Reuse = Literal["nothing", "comparators", "everything"]  # whose finished runs a study adopts
EarlyStop = Literal["invalid", "cap"]  # the causes for which a standard test stops, once each

# "forget" is a stop because its key was forgotten. Only "abandon" drops the call in flight.
STOPS: tuple[Command, ...] = ("stop", "forget", "abandon")


@lru_cache(maxsize=1_000)  # equal answerers are then one object
def _from_origin(player: Player, origin: Origin) -> Player:
    return with_origin(player, origin)


@dataclass(frozen=True)
class Waiting:
    """A run's wait for a slow call, or between two attempts. Times are seconds since the epoch."""

    since: float
    attempt: int
    until: float | None = None  # when the next attempt is due, where none is in flight


@dataclass(frozen=True)
class AnyRun:
    """A stored run, of a world or of a battery: its player, status, totals and budget."""

    id: int
    uid: str
    created_at: str
    setup: Playable
    player: Player
    seed: int
    fingerprint: str
    system_prompt: str
    status: Status
    message: str  # why it stopped, or why it is trying again
    command: Command  # what its owner is to do next
    rounds: int
    reward: float | None
    regret: float | None
    invalid: int
    calls: int  # those that brought an answer; the next three are their totals
    latency_s: float
    tokens: int | None  # None is unknown
    cost_usd: float | None
    answered_by: tuple[str, ...]
    decision: Decision | None
    decision_reason: str | None
    budget: int | None
    study: str | None
    recording: bool  # imported, and never played on
    key_variable: str = ""  # that the user named for its server's key
    kills: int = 0  # times that its program ended while playing, perhaps with a call in flight
    waiting: Waiting | None = None
    dialects: tuple[Dialect, ...] = ()  # of its scored calls, in the order that they were used
    bad_arms: int = 0  # that an outside agent asked for, none of which played anything
    source: str = ""  # shared by the imported runs of one colleague; empty for one's own

    @cached_property
    def answerer(self) -> Player:
        """Its player, told apart from the same one with another reported model or source."""
        return _from_origin(self.named_as, Origin(self.answered_by, self.source))

    @property
    def answers(self) -> int:
        """How many times its player has been asked, and so could have given an invalid answer."""
        return min(self.rounds, self.player.most_answers)

    @property
    def answers_left(self) -> int:
        return min(self.setup.horizon, self.player.most_answers) - self.answers

    @property
    def is_a_conversation(self) -> bool:
        """Whether its calls are the turns of a conversation that the app holds."""
        return bool(self.player.server and self.player.server.converses)

    @property
    def dialects_that_count(self) -> tuple[Dialect, ...]:
        """Its dialects. A conversation meets its server's habits one by one, so only its last."""
        return self.dialects[-1:] if self.is_a_conversation else self.dialects

    @cached_property
    def named_as(self) -> Player:
        """The player whose name it goes under."""
        return self.player

    @property
    def place(self) -> tuple[Player, Playable, int]:
        """Its player, set-up and seed. A study has one run for each such place."""
        return self.player, self.setup, self.seed

    @property
    def setup_label(self) -> str:
        """Its set-up's label, without any setting that was not in force for its player."""
        return setup_label(self.player, self.setup)

    @cached_property
    def arms_by_label(self) -> list[int]:
        """The world's own index of the arm that the player saw under each label."""
        if not self.player.shuffled:
            return list(range(self.setup.arms))
        return [int(arm) for arm in arms_by_label([self.seed], self.setup.arms)[0]]

    def name_of(self, label: int) -> str | None:
        """Return the name of the arm under this label, whether or not the player was shown it."""
        names = self.setup.names
        return names[self.arms_by_label[label]] if names else None

    @property
    def never_answered(self) -> bool:
        return bool(self.player.server) and not self.calls

    @property
    def absence(self) -> Absence:
        """Why a stopped run's person or outside agent is not playing; empty for other runs."""
        if self.status != "stopped":
            return ""
        return self.player.if_stopped if self.stopping else self.player.if_left

    @cached_property
    def awaits_person(self) -> bool:
        return self.absence == "awaited" and not self.recording

    @property
    def ended_early(self) -> bool:
        """Whether a person ended it early. That is for good: they may since have seen the truth."""
        return self.absence == "ended"

    @property
    def abandoned(self) -> bool:
        """Whether an outside agent left it unfinished. The agent may yet come back to it."""
        return self.absence == "abandoned"

    @property
    def was_quit(self) -> bool:
        """Whether its own player left it, after at least one round."""
        return (self.abandoned or self.ended_early) and self.rounds > 0

    @property
    def can_be_accepted(self) -> bool:
        return self.status == "complete" or self.was_quit

    @cached_property
    def active(self) -> bool:
        return self.status in ("running", "paused")

    @property
    def stopping(self) -> bool:
        return self.command in STOPS


@dataclass(frozen=True)
class Run(AnyRun):
    """A stored run of a world: one player's game on one seed, with its reward and regret."""

    setup: Setup
    reward: float
    regret: float


@dataclass(frozen=True)
class BatteryRun(AnyRun):
    """A stored run of a battery. Its rounds are questions answered, with no reward or regret."""

    setup: Battery

    @cached_property
    def named_as(self) -> Player:
        """The player whose name it goes under.

        In the standard test, that is the player of its games, for whom labels are shuffled.
        """
        return self.player.varied({"shuffle_labels": True}) if self.study else self.player


class MoveColumns(NamedTuple):
    """A run's moves, as arrays with shape (rounds,), or several runs' with shape (runs, rounds)."""

    arms: NDArray[np.int16]
    regrets: Floats
    own: Flags  # the player's, and not the fallback's

    @classmethod
    def of(cls, rows: Iterable[tuple[int, float, bool]]) -> Self:
        """Build read-only columns from rows of (arm, regret, whether the player chose it)."""
        table = np.fromiter(rows, [("arm", np.int16), ("regret", float), ("own", bool)])
        table.flags.writeable = False  # since the store keeps it
        return cls(table["arm"], table["regret"], table["own"])


@dataclass(frozen=True)
class Budget:
    """A hard cap on one run or a study. None is no cap."""

    id: int
    cap_usd: float | None
    max_calls: int | None
    held_usd: float  # spent, plus the worst case of each call whose cost is not known
    calls: int  # attempts, failed ones too


@dataclass(frozen=True)
class Review:
    """One decision to accept or reject a run."""

    at: str
    rounds: int  # that the run had then
    decision: Decision
    reason: str


@dataclass(frozen=True)
class Cap:
    """A study's limits on dollars and calls, and when they were set. None is no limit."""

    at: str
    budget_usd: float | None
    max_calls: int | None

    @property
    def amounts(self) -> tuple[float | None, int | None]:
        return self.budget_usd, self.max_calls


@dataclass(frozen=True)
class Adoption:
    """A record that a study reuses a run that is stored under another study, or under none."""

    study: str
    origin: str | None  # the study that it was played for
    second_look: bool  # it was played before its part in this study's analysis was fixed

    @property
    def is_its_own(self) -> bool:
        """Whether the study did play the run, which an import had stored under another."""
        return self.origin == self.study


@dataclass(frozen=True)
class Study:
    """A stored study: its frozen plan, its caps and its state of play."""

    id: str
    frozen: str  # the plan and its prompts, as JSON
    rule: int  # of analysis, as it was registered
    source: str  # a hash of the plan as it was written, where that is known
    written_caps: str  # those of the plan's file when it was last run, where that is known
    created_at: str
    budget: int
    recording: bool
    reuse: Reuse
    early_stops: tuple[EarlyStop, ...]  # that it has still to watch for
    seen_groups: tuple[int, ...]  # the indices of those that play seeds again, as a second look
    stops: tuple[int | None, ...]  # for each group, the seeds at which a look stopped it
    pausing: bool
    message: str  # what holds it up
    caps: tuple[Cap, ...]  # every one that it has had, oldest first
    active: bool
