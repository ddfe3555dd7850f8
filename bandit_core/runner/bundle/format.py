"""The log inside a bundle, format 1. Everything else in the zip is derived from it."""

from pydantic import BaseModel, ConfigDict, Field

from bandit_core.models.messages import Call, Json
from bandit_core.models.player import Player
from bandit_core.store.records import Cap, Review
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.game import Move

FORMAT = 1
MANIFEST, RUNS, CALLS, REPORT = "bundle.json", "runs.jsonl", "calls.jsonl", "report.html"
MAX_BYTES, MAX_UNPACKED_BYTES, MAX_LINE_BYTES = 200_000_000, 2_000_000_000, 20_000_000
IN_EVERY_BUNDLE = (
    *("thompson", "ucb1", "thompson-2023", "uniform", "greedy", "posterior-greedy", "gittins"),
    *("most-pending", "discounted-thompson", "discounted-posterior-greedy", "sliding-ucb"),
    *("round-robin", "kalman-ucb", "best-fixed", "oracle"),
)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class StudyRecord(Record):
    id: str = Field(pattern="^[0-9a-f]{16}$")
    created_at: str = Field(pattern=r"^\d{4}-\d\d-\d\dT[\d:.+]+$")
    frozen: str
    caps: tuple[Cap, ...] = Field(min_length=1)


class Manifest(Record):
    format: int
    runs: int
    studies: list[StudyRecord]
    more_comparators: tuple[str, ...] = ()  # written only where there are some

    @property
    def comparators(self) -> tuple[str, ...]:
        """Those that it reports on, so that it still verifies once another is added."""
        return (*IN_EVERY_BUNDLE, *self.more_comparators)


class RunRecord(Record):
    uid: str = Field(pattern="^[0-9a-f]{32}$")
    created_at: str = Field(pattern=r"^\d{4}-\d\d-\d\dT[\d:.+]+$")
    study: str | None
    setup: Json
    player: Player
    seed: int = Field(ge=0, le=MAX_SEED)
    fingerprint: str
    system_prompt: str
    message: str
    calls: int = Field(ge=0)  # its lines of calls.jsonl, which follow the order of the runs
    moves: list[Move]
    reviews: list[Review]


class CallRecord(Record):
    run: str
    ai_generated: bool
    call: Call
