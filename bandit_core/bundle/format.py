"""A bundle's format. The log is the evidence, and the tables and plans follow from it."""

from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bandit_core.models.messages import Call
from bandit_core.settings import Json
from bandit_core.store.records import Adoption, Cap, Review
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.playable import Move

MANIFEST, RUNS, CALLS, REPORT = "bundle.json", "runs.jsonl", "calls.jsonl", "report.html"
MAX_BYTES, MAX_UNPACKED_BYTES, MAX_LINE_BYTES = 200_000_000, 2_000_000_000, 20_000_000
DECIMALS = 6  # of a table's numbers
TOLERANCE = 0.51 * 10**-DECIMALS  # the rounding, and a little for a float's last bits


@dataclass(frozen=True)
class Format:
    """One version of the bundle format, described by all that differs between the versions."""

    columns: dict[str, str]  # by table, those that it must have; a later one is checked if present
    rule: int  # of analysis, for the runs that belong to no study
    study_rules: tuple[int, ...] | None  # those that a study may have; None is any
    comparators: tuple[str, ...] = ()  # that it reports on without naming them
    # Whether it has hashes, and each call's judge and request. If not, its report is evidence.
    hashed: bool = True
    labelled: bool = True  # whether moves.csv gives the world's arm beside the player's label
    withholds: bool = True  # whether a study's plan may lack its private parts
    in_force: bool = True  # whether runs.csv names only the settings that bound the player
    # Whether reported models and sources are groups apart, and invalid answers can void a score.
    by_origin: bool = False


_FIRST_COLUMNS = {
    "runs.csv": "run study player provider model ai_generated answered_by setup seed status "
    "decision rounds invalid calls reward regret latency_s tokens cost_usd",
    "moves.csv": "run round arm reward regret fallback",
    "differences.csv": "run seed comparator difference",
    "comparisons.csv": "study setup player against kind n difference bootstrap_low bootstrap_high "
    "t_low t_high holm_p verdict",
    "probes.csv": "run probe pairs effect low high",
}
_SECOND_COLUMNS = _FIRST_COLUMNS | {
    "studies.csv": "study created_at rule cap_at budget_usd max_calls"
}
_THIRD_COLUMNS = _SECOND_COLUMNS | {
    name: f"{_SECOND_COLUMNS[name]} {added}"
    for name, added in {
        "moves.csv": "label delay",
        "differences.csv": "adjusted_difference",
        "comparisons.csv": "adjusted_difference adjusted_low adjusted_high",
    }.items()
}
_FIFTH_COLUMNS = _THIRD_COLUMNS | {
    "comparisons.csv": f"{_THIRD_COLUMNS['comparisons.csv']} second_look",
    "looks.csv": "study seeds contrast z boundary settled",
}
_FIRST_COMPARATORS = (
    *("thompson", "ucb1", "thompson-2023", "uniform", "greedy", "posterior-greedy", "gittins"),
    *("most-pending", "discounted-thompson", "discounted-posterior-greedy", "sliding-ucb"),
    *("round-robin", "kalman-ucb", "best-fixed", "oracle"),
)
FORMATS = {
    1: Format(
        _FIRST_COLUMNS, 1, (1,), _FIRST_COMPARATORS, hashed=False, labelled=False, withholds=False
    ),
    2: Format(_SECOND_COLUMNS, 2, (1, 2), labelled=False, withholds=False),
    3: Format(_THIRD_COLUMNS, 3, (1, 2, 3), withholds=False, in_force=False),
    4: Format(_THIRD_COLUMNS, 5, None),
    5: Format(_FIFTH_COLUMNS, 5, None),
    6: Format(_FIFTH_COLUMNS, 5, None, by_origin=True),
}
NEWEST = max(FORMATS)


def plan_file(study: str) -> str:
    """The name, within a bundle, of the plan of the study with this id."""
    return f"plan-{study}.toml"


class Record(BaseModel):
    """The base of a bundle's JSON records: frozen, with no unknown fields, NaN or infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class StudyRecord(Record):
    """A study as the manifest lists it: its frozen plan, rule of analysis and caps."""

    id: str = Field(pattern="^[0-9a-f]{16}$")
    created_at: str = Field(pattern=r"^\d{4}-\d\d-\d\dT[\d:.+]+$")
    frozen: str
    rule: int = 1  # of analysis
    caps: tuple[Cap, ...] = Field(min_length=1)
    hash_as_shared: str | None = None  # where private parts of `frozen` are withheld
    seen_groups: tuple[int, ...] = ()  # from format 6. It is taken as logged


class Manifest(Record):
    """The contents of bundle.json: the format, the studies and each file's hash."""

    format: int = Field(ge=1, le=NEWEST)
    runs: int
    studies: list[StudyRecord]
    comparators: tuple[str, ...] = ()  # in its tables, so that it outlives a new comparator
    files: dict[str, str] = {}  # each one's SHA-256
    more_comparators: tuple[str, ...] = ()  # format 1 names only those beyond its usual ones

    @model_validator(mode="after")
    def _in_its_own_format(self) -> Self:
        if not self.traits.hashed and (self.comparators or self.files):
            raise ValueError(f"format {self.format} has no hashes or list of comparators")
        for study in self.studies:
            if study.rule not in (self.traits.study_rules or [study.rule]):
                raise ValueError(f"format {self.format} has no rule {study.rule}")
            if study.hash_as_shared and not self.traits.withholds:
                raise ValueError(f"format {self.format} withholds nothing")
        return self

    @property
    def traits(self) -> Format:
        """The description of this bundle's version of the format."""
        return FORMATS[self.format]

    @property
    def reported_on(self) -> tuple[str, ...]:
        """The ids of all the comparators that the bundle's tables report on."""
        return (*self.traits.comparators, *self.comparators, *self.more_comparators)


class RunRecord(Record):
    """A line of runs.jsonl: one run, with its set-up, player, moves and reviews."""

    uid: str = Field(pattern="^[0-9a-f]{32}$")
    created_at: str = Field(pattern=r"^\d{4}-\d\d-\d\dT[\d:.+]+$")
    study: str | None
    setup: Json
    player: Json
    seed: int = Field(ge=0, le=MAX_SEED)
    fingerprint: str
    system_prompt: str
    message: str
    calls: int = Field(ge=0)  # its lines of calls.jsonl, which follow the order of the runs
    moves: list[Move]
    reviews: list[Review]
    arms_by_label: list[int] | None = None  # from format 3. Its moves and calls hold labels
    adoptions: list[Adoption] = []  # from format 5
    source: str = Field("", pattern="^[0-9a-z]{0,32}$")  # from format 6, where it was imported


class CallRecord(Record):
    """A line of calls.jsonl: one call, and the uid of its run."""

    run: str
    ai_generated: bool
    call: Call
