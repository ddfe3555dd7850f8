"""A user's own click log as a world: each arm replays its own rows, shuffled by the seed."""

import json
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np
import scipy
from pydantic import NonNegativeInt, PositiveInt, TypeAdapter

from bandit_core.settings import Json, setting
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.episode import MAX_ARMS, MIN_ARMS
from bandit_core.worlds.rates import Rates
from bandit_core.worlds.setup import World
from bandit_core.worlds.streams import Floats, Ints, Stream

# For each arm's name, its kinds of row as (clicked, delay, how many). The rows get shuffled, so
# this is all of the log that matters, and it is small enough to keep in the set-up.
Tally = dict[str, list[tuple[bool, NonNegativeInt, PositiveInt]]]
MAX_ROWS = 100_000_000


@lru_cache(maxsize=16)
def _parsed(tally: str) -> dict[str, Ints]:
    kinds: Tally = TypeAdapter(Tally).validate_json(tally)
    if not all(kinds.values()) or any(
        max(row) > MAX_ROWS for rows in kinds.values() for row in rows
    ):
        raise ValueError("The log's tally is damaged. Read the log again")
    return {name: np.array(rows, dtype=np.int64) for name, rows in kinds.items()}


class Log(Rates):
    tally: str  # a Tally, as JSON
    own_delays: bool = False  # the log's, in place of a delay profile
    with_replacement: bool = setting(
        False, "Sample with replacement", "Reuse the log's rows, where an arm has too few."
    )
    uneven: bool = False  # of the whole log's row counts

    @classmethod
    def implied(cls, fields: Json) -> Json:
        arms = _parsed(str(fields.get("tally", "{}"))).values()
        if not MIN_ARMS <= len(arms) <= MAX_ARMS:
            raise ValueError(
                f"The log has {len(arms)} arms, and {MIN_ARMS} to {MAX_ARMS} can be played. Check "
                "the arm column, or keep only the largest arms (--keep-largest)"
            )
        rates = [float(kinds[:, 0] @ kinds[:, 2] / kinds[:, 2].sum()) for kinds in arms]
        return {"rates": rates} | ({"delay": "instant"} if fields.get("own_delays") else {})

    def check(self, horizon: int) -> None:
        name, fewest = min(self.rows.items(), key=lambda item: item[1])
        if fewest < horizon and not self.with_replacement:
            enough = sum(rows >= horizon for rows in self.rows.values())
            raise ValueError(
                f"Arm {name} has {fewest} rows, fewer than the {horizon} rounds. Shorten the "
                f"horizon, keep only the largest arms (--keep-largest; {enough} have enough), or "
                "sample with replacement (--with-replacement)"
            )

    @property
    def rows(self) -> dict[str, int]:
        """By name, in the order of the arms' numbers."""
        return {name: int(kinds[:, 2].sum()) for name, kinds in _parsed(self.tally).items()}

    @property
    def log(self) -> Self:
        return self

    @property
    def mark(self) -> str:
        return f" #{zlib.crc32(self.tally.encode()):x}"

    @property
    def remarks(self) -> list[str]:
        return ["with replacement"] * self.with_replacement

    def warnings(self, horizon: int) -> list[str]:
        rows, rates, found = np.array(list(self.rows.values())), np.array(self.rates), []
        if self.uneven:
            found.append(
                "The arms' row counts differ by more than chance, so the log does not look "
                "uniformly randomised. If a policy chose the arms, the rates may be biased."
            )
        late = sum(it[it[:, 1] >= horizon, 2].sum() for it in _parsed(self.tally).values())
        if late > rows.sum() / 2:
            found.append(
                f"{late / rows.sum():.0%} of the delays outlast the episode. They are read as "
                "rounds: convert them if they are seconds."
            )
        best_clicks, at_stake = (
            (rates * rows)[rates.argmax()],
            horizon * (rates.max() - rates.mean()),
        )
        if best_clicks < 10 or at_stake < 5:
            found.append(
                f"There are too few clicks to tell policies apart: the best arm has "
                f"{best_clicks:.0f}, and uniform play gives up only {at_stake:.3f} in an episode."
            )
        return found

    def draw(self, seeds: Sequence[int], horizon: int, moving: bool) -> tuple[Floats, Ints | None]:
        stream, drawn = Stream("log rows", seeds), []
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
        """For each seed, one a round."""
        if self.with_replacement:
            return stream.integers(rows, horizon)
        if rows <= 4 * horizon:
            return stream.permutation(rows)[:, :horizon]
        # Far more rows than rounds: draw plenty, and skip the repeats.
        plenty = stream.integers(rows, 2 * horizon + 50).tolist()
        return np.array([list(dict.fromkeys(draws))[:horizon] for draws in plenty])


WORLD = World("My log", ClickSetup, {"source": Log})


def is_uneven(rows: Sequence[int]) -> bool:
    """By a chi-squared test against equal shares."""
    expected = sum(rows) / max(len(rows), 1)
    return bool(
        scipy.special.chdtrc(len(rows) - 1, sum((n - expected) ** 2 / expected for n in rows))
        < 0.001
    )


def tally_text(tally: Tally) -> str:
    return json.dumps(tally, separators=(",", ":"))
