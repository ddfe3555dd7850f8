"""The rates of a user's own click log: each arm replays its own rows, shuffled by the seed."""

import json
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy
from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter

from bandit_core.settings import Json, setting
from bandit_core.wording import counted
from bandit_core.worlds.episode import MAX_ARMS, MIN_ARMS
from bandit_core.worlds.parts.rates import Rates
from bandit_core.worlds.streams import Floats, Ints, Stream

# For each arm's name, its kinds of row as (clicked, delay, how many). The rows get shuffled, so
# this is all of the log that matters, and it is small enough to keep in the set-up.
Tally = dict[str, list[tuple[bool, NonNegativeInt, PositiveInt]]]
# For each segment's name, each arm's (clicks, rows).
SegmentTally = dict[str, list[tuple[NonNegativeInt, PositiveInt]]]
MAX_ROWS = 10**12
DAMAGED = "The log's tally is damaged. Read the log again"


@lru_cache(maxsize=16)
def _parsed(tally: str) -> dict[str, Ints]:
    """Parse and check a `Tally`: for each arm, an array of rows (clicked, delay, how many)."""
    kinds: Tally = TypeAdapter(Tally).validate_json(tally)
    if not all(kinds.values()) or any(
        max(row) > MAX_ROWS for rows in kinds.values() for row in rows
    ):
        raise ValueError(DAMAGED)
    return {name: np.array(rows, dtype=np.int64) for name, rows in kinds.items()}


@lru_cache(maxsize=16)
def _parsed_segments(tally: str) -> dict[str, Ints]:
    """Parse and check a `SegmentTally`: for each segment, an array of each arm's (clicks, rows)."""
    segments: SegmentTally = TypeAdapter(SegmentTally).validate_json(tally or "{}")
    if not all(clicks <= rows <= MAX_ROWS for arms in segments.values() for clicks, rows in arms):
        raise ValueError(DAMAGED)
    return {name: np.array(arms, dtype=np.int64) for name, arms in segments.items()}


class Log(Rates):
    """Click rates, and perhaps delays and segments, from the counts of a user's log."""

    tally: str  # a Tally, as JSON
    own_delays: bool = False  # the log's, in place of a delay profile
    with_replacement: bool = setting(
        False, "Sample with replacement", "Reuse the log's rows, where an arm has too few."
    )
    uneven: bool = False  # of the whole log's row counts
    segment_tally: str = ""  # a SegmentTally, as JSON, where it has a column of segments
    # These only say how it reads. With or without them it is the same log, and makes one group.
    spellings: tuple[str, ...] = ()  # the arms' names as they were written
    file: str = Field("", max_length=300)
    tests: int = 1  # whose rows it pools

    def _identity(self) -> tuple[object, ...]:
        return self.tally, self.own_delays, self.with_replacement, self.uneven, self.segment_tally

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Log) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    @classmethod
    def implied(cls, fields: Json) -> Json:
        arms = _parsed(str(fields.get("tally", "{}"))).values()
        if not MIN_ARMS <= len(arms) <= MAX_ARMS:
            raise ValueError(
                f"The log has {counted(len(arms), 'arm')}, and {MIN_ARMS} to "
                f"{MAX_ARMS} can be played. Check the arm column"
            )
        rates = [float(kinds[:, 0] @ kinds[:, 2] / kinds[:, 2].sum()) for kinds in arms]
        segments = _parsed_segments(str(fields.get("segment_tally", "")))
        counts = [*map(len, segments.values()), len(fields.get("spellings") or arms)]
        if set(counts) != {len(arms)}:
            raise ValueError(DAMAGED)
        if segments and fields.get("segments", 1) not in (1, len(segments)):
            raise ValueError("segments: the log's column gives their number. Leave it out")
        implied: Json = {"rates": rates} | ({"segments": len(segments)} if segments else {})
        return implied | ({"delay": "instant"} if fields.get("own_delays") else {})

    def check(self, horizon: int) -> None:
        name, fewest = min(self.rows.items(), key=lambda item: item[1])
        if fewest < horizon and not self.with_replacement:
            enough = sum(rows >= horizon for rows in self.rows.values())
            raise ValueError(
                f"Arm {name} has {counted(fewest, 'row')}, fewer than the {horizon} "
                f"rounds. Shorten the horizon, keep only the {enough} arms that have enough "
                "(--keep-largest), or sample with replacement (--with-replacement). If the file "
                "has a row an arm, choose its column of impressions (--impressions-column)"
            )

    @property
    def rows(self) -> dict[str, int]:
        """Each arm's number of rows, by name, in the order of the arms' numbers."""
        return {name: int(kinds[:, 2].sum()) for name, kinds in _parsed(self.tally).items()}

    @property
    def names(self) -> tuple[str, ...]:
        return self.spellings or tuple(_parsed(self.tally))

    @property
    def by_segment(self) -> dict[str, Ints]:
        """For each segment's name, a row an arm: its clicks, and its rows."""
        return _parsed_segments(self.segment_tally)

    def title(self, world: str) -> str:
        hashed = f"{zlib.crc32((self.tally + self.segment_tally).encode()):x}"
        return f"{self.file} ({hashed[:4]})" if self.file else f"{world} #{hashed}"

    @property
    def remarks(self) -> list[str]:
        return ["with replacement"] if self.with_replacement else []

    def share_later_than(self, rounds: int) -> float:
        """The share of the log's rows whose delay is this many rounds or more."""
        late = sum(kinds[kinds[:, 1] >= rounds, 2].sum() for kinds in _parsed(self.tally).values())
        return float(late / sum(self.rows.values()))

    def draw_at_any_rate(self, seeds: Sequence[int], horizon: int) -> tuple[Floats, Ints | None]:
        """Simulate the clicks, and resample any delays from the log.

        A log has too few rows to give each of many readers one.
        """
        luck, _ = super().draw(seeds, horizon, moving=True)
        if not self.own_delays:
            return luck, None
        again = self.model_copy(update={"with_replacement": True})
        return luck, again.draw(seeds, horizon, moving=False)[1]

    def draw(self, seeds: Sequence[int], horizon: int, moving: bool) -> tuple[Floats, Ints | None]:
        """Draw a row of the log for each pull, and return its click as luck, and any delay."""
        stream = Stream("log rows", seeds)
        drawn = []
        for kinds in _parsed(self.tally).values():
            ends = kinds[:, 2].cumsum()
            numbers = self._row_numbers(stream, int(ends[-1]), horizon)
            drawn.append(kinds[np.searchsorted(ends, numbers, "right")])
        rows = np.stack(drawn, axis=2)
        # A luck of 0 is a click at any rate above 0, and a luck of 1 never is.
        luck = np.where(rows[..., 0], 0.0, 1.0)
        if moving:  # spread evenly on its own side of the log's rate, so that it suits any rate
            luck += (np.array(self.rates) - luck) * super().draw(seeds, horizon, moving)[0]
        return luck, np.minimum(rows[..., 1], horizon) if self.own_delays else None

    def _row_numbers(self, stream: Stream, rows: int, horizon: int) -> Ints:
        """Pick one of an arm's rows for each of its pulls, with shape (seeds, rounds)."""
        if self.with_replacement:
            return stream.integers(rows, horizon)
        if rows <= 4 * horizon:
            return stream.permutation(rows)[:, :horizon]
        # Far more rows than rounds: draw plenty, and skip the repeats.
        plenty = stream.integers(rows, 2 * horizon + 50).tolist()
        return np.array([list(dict.fromkeys(draws))[:horizon] for draws in plenty])


def is_uneven(rows: Sequence[int]) -> bool:
    """Whether the arms' row counts are unequal, by a chi-squared test at 0.1%."""
    return len(rows) > 1 and bool(scipy.stats.chisquare(rows).pvalue < 0.001)


def tally_text(tally: Tally | SegmentTally) -> str:
    """Write a tally as the compact JSON that a set-up stores."""
    return json.dumps(tally, separators=(",", ":"))
