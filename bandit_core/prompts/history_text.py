"""What a player has seen on one seed, as text: a table by arm, or a line for each round."""

import json
import math
from itertools import groupby

import numpy as np

from bandit_core.worlds.observation import History, Observation
from bandit_core.worlds.streams import Floats

LONGEST_NAME = 300  # characters that a player is shown


def table(
    seen: Observation, hide_pending: bool = False, show_ages: bool = False
) -> list[dict[str, str]]:
    """Build the table of counts that the model and the pages show, with a row for each arm."""
    silent = seen.ripe is not None
    digits = 2 + math.ceil(math.log10(seen.readers))
    means = zip(seen.mean[0].tolist(), seen.trials[0].tolist(), strict=True)
    columns = {
        "arm": [str(arm) for arm in range(seen.pulls.shape[1])],
        **({"name": list(map(quoted, seen.names))} if seen.names else {}),
        "pulls": _whole(seen.pulls),
        "reported": _whole(seen.reported),
        "clicks": _whole(seen.reward),
        "click rate": [f"{mean:.{digits}f}" if n else "-" for mean, n in means],
        _waiting(seen): _whole(seen.pending),
    }
    if silent:
        del columns["reported"]
    if hide_pending:
        del columns["pending"]
    if seen.recent:
        counted = seen.recent.pulls if silent else seen.recent.reported
        columns["recent pulls" if silent else "recent reported"] = _whole(counted)
        columns["recent clicks"] = _whole(seen.recent.reward)
    for segment in range(seen.segments) if seen.by_segment else ():
        own = seen.in_segment(np.array([segment]))
        columns[f"segment {segment}"] = _segment_cells(own, hide_pending or silent)
    if show_ages or silent:
        columns[f"ages of {_waiting(seen)}"] = _ages_by_arm(seen)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _segment_cells(own: Observation, hide_pending: bool) -> list[str]:
    """Each arm's cell in one segment's column, as in "3/10 (2 pending)"."""
    counts = zip(_whole(own.reward), _whole(own.trials), _whole(own.pending), strict=True)
    return [
        f"{clicks}/{trials}"
        + (f" ({pending} pending)" if pending != "0" and not hide_pending else "")
        for clicks, trials, pending in counts
    ]


def quoted(name: str) -> str:
    """Quote a name as a JSON string with no bar or line break, so that it cannot fake a table."""
    text = json.dumps(" ".join(name.split())[:LONGEST_NAME], ensure_ascii=False)
    return "".join(
        char if char.isprintable() and char != "|" else f"\\u{ord(char):04x}" for char in text
    )


def names_text(seen: Observation) -> str:
    """Write a line for each arm that gives its name."""
    return "\n".join(f"Arm {arm} is named {quoted(name)}" for arm, name in enumerate(seen.names))


def reader_text(seen: Observation) -> str:
    """Say which segment this round's reader is in, or nothing where there are no segments."""
    if seen.segment is None:
        return ""
    named = "".join(
        f" Segment {n} is named {quoted(name)}." for n, name in enumerate(seen.segment_names)
    )
    who = "reader is" if seen.readers == 1 else "readers are"
    return f"This round's {who} in segment {seen.segment[0]}.{named}"


def table_text(rows: list[dict[str, str]]) -> str:
    """Write rows as lines under a header, with bars between the cells."""
    return "\n".join([" | ".join(rows[0]), *(" | ".join(row.values()) for row in rows)])


def raw_history(seen: Observation) -> str:
    """Write a line for each pull so far, with its arm and its result."""
    history = _history(seen)
    lines = []
    for t, (arm, reward) in enumerate(
        zip(history.arms.tolist(), history.by_round.tolist(), strict=True)
    ):
        reader = "" if history.segments is None else f"segment {history.segments[t]}, "
        result = f"{reward:.0f} clicks" if seen.readers > 1 else "click" if reward else "no click"
        lines.append(
            f"{t + 1}: {reader}arm {arm}, {_waiting(seen) if math.isnan(reward) else result}"
        )
    return "\n".join(lines) or "No pulls yet."


def ages_text(seen: Observation) -> str:
    """Write one line with the ages of each arm's pending or silent pulls."""
    by_arm = [f"arm {arm}: {ages}" for arm, ages in enumerate(_ages_by_arm(seen)) if ages != "-"]
    return f"Ages of {_waiting(seen)} pulls: {'; '.join(by_arm) or 'none'}"


def last_choices(seen: Observation) -> str:
    """List the last five arms that were pulled, oldest first, or say "none"."""
    return ", ".join(map(str, seen.last_choices[0])) or "none"


def _waiting(seen: Observation) -> str:
    """The word for a pull with no feedback: "silent" if only clicks show, else "pending"."""
    return "pending" if seen.ripe is None else "silent"


def _history(seen: Observation) -> History:
    assert seen.history, "live play has one"
    return seen.history


def _ages_by_arm(seen: Observation) -> list[str]:
    return [_spans(_history(seen).pending_ages(arm).tolist()) for arm in range(seen.pulls.shape[1])]


def _spans(ages: list[int]) -> str:
    """Write rising ages as ranges, as in "1-4, 9", which keeps a long spell on one arm short."""
    runs = (
        [age for _, age in run]
        for _, run in groupby(enumerate(ages), lambda pair: pair[1] - pair[0])
    )
    return ", ".join(f"{span[0]}-{span[-1]}" if span[1:] else str(span[0]) for span in runs) or "-"


def _whole(counts: Floats) -> list[str]:
    """Write the first seed's counts as whole numbers."""
    return [f"{n:.0f}" for n in counts[0].tolist()]
