"""What the store holds."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from bandit_core.models.player import Player
from bandit_core.worlds.episode import Setup

Status = Literal["running", "paused", "stopped", "complete"]
Command = Literal["play", "pause", "step", "stop"]
Decision = Literal["accepted", "rejected"]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Run:
    id: int
    uid: str
    created_at: str
    setup: Setup
    player: Player
    seed: int
    fingerprint: str
    system_prompt: str
    status: Status
    message: str  # why it stopped, or why it is trying again
    command: Command  # what its owner is to do next
    rounds: int
    reward: float
    regret: float
    invalid: int
    calls: int  # those that brought an answer; the next three are their totals
    latency_s: float
    tokens: int | None  # None is unknown
    cost_usd: float | None
    answered_by: tuple[str, ...]
    decision: Decision | None
    decision_reason: str | None

    @property
    def active(self) -> bool:
        return self.status in ("running", "paused")


@dataclass(frozen=True)
class Move:
    round: int
    arm: int
    reward: float
    regret: float
    invalid: str | None = None  # why the fallback played, where it did


@dataclass(frozen=True)
class Call:
    round: int
    prompt: str
    outcome: str  # "valid", a kind of invalid answer, or "failed" where none came
    latency_s: float
    answer: str = ""
    ending: str = ""
    stop_reason: str = ""
    arm: int | None = None  # the model's own choice, where it was valid
    reason: str = ""
    error: str = ""
    answered_by: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    at: str = field(default_factory=now)
