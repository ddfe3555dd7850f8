"""From a log's file to a set-up."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from heapq import nsmallest
from pathlib import Path
from typing import Any, BinaryIO

from bandit_core.errors import InputError, checked
from bandit_core.worlds import make_setup
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.episode import MAX_ARMS, MAX_HORIZON, MIN_ARMS
from bandit_core.worlds.log import SegmentTally, Tally, is_uneven, tally_text
from bandit_core.worlds.log_counts import (
    LOG_SETTINGS,
    Counts,
    LogFile,
    column_of_tests,
    count_rows,
    guessed_columns,
    values_of,
)
from bandit_core.worlds.readers import MAX_SEGMENTS
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.table_file import read_table

# The world that a log is played in, by the one that was asked for.
WORLDS = dict.fromkeys([None, "clicks", "log"], "log")
WORLDS |= dict.fromkeys(["drift", "drifting-log"], "drifting-log")


def setup_from(fields: Mapping[str, Any]) -> Setup:
    """From the SETUP options as keywords, among which `log` is a file's path."""
    if (path := fields.get("log")) is None:
        return make_setup(fields)
    try:
        with Path(path).open("rb") as file:
            return setup_from_log(file, Path(path).name, fields)[0]
    except OSError as error:
        raise InputError(
            f"log: {path} cannot be read ({error.strerror}). Check its path."
        ) from None


def setup_from_log(file: BinaryIO, name: str, fields: Mapping[str, Any]) -> tuple[Setup, list[str]]:
    """With notes on how it was read. `fields` has the settings for that, and the set-up's."""
    with checked():
        how = LogFile.model_validate({key: fields.get(key) for key in LOG_SETTINGS})
    if how.delay_column and (fields.get("delay") or fields.get("slow_arms")):
        raise InputError("--delay-column takes the place of --delay and --slow-arms. Give one.")
    table = read_table(file, how.columns.values(), how.sheet)
    guessed = guessed_columns(table, how)
    how = how.model_copy(update={f"{kind}_column": it for kind, it in guessed.items()})
    counts = count_rows(table, how)
    notes = [f"Taking the sheet {table.sheet}."] * bool(table.sheet and not how.sheet)
    notes += [f"Taking {column} as the {kind} column." for kind, column in guessed.items()]
    for kind in ("delay", "segment"):
        if not how.columns[kind] and (unused := table.guess(kind)):
            notes.append(f"The column {unused} is not used. Give --{kind}-column to use it.")
    if not how.where and (tests := column_of_tests(table)) not in (None, *how.columns.values()):
        first, *others = values_of(table, tests or "") or [""]
        if others:
            fields = {**fields, "tests": len(others) + 1}
            notes.append(
                f"Its {len(others) + 1:,} tests are pooled. Keep one: --where {tests}={first}"
            )
    own = {key: it for key, it in fields.items() if key not in (*LOG_SETTINGS, "log")}
    try:
        return log_setup(counts, name, how, own), notes + counts.notes
    except InputError as error:
        raise InputError("\n".join([str(error), *notes, *counts.notes])) from None


def log_setup(counts: Counts, name: str, how: LogFile, fields: Mapping[str, Any]) -> Setup:
    """`name` is the file's, and `fields` are the other settings, such as the horizon."""
    if fields.get("world") not in WORLDS or fields.get("rates"):
        raise InputError("A log brings its own click rates, so leave out the world and the rates.")
    if how.keep_largest is not None and how.keep_largest < MIN_ARMS:
        raise InputError(f"keep_largest: keep at least {MIN_ARMS} arms.")
    rows = Counter[str]()
    for (arm, *_), count in counts.kinds.items():
        rows[arm] += count
    if len(rows) == rows.total() > 1 and not fields.get("with_replacement"):
        raise InputError(
            "Each arm has one row, and so one reader. If the table holds counts, choose its column "
            "of impressions (--impressions-column)."
        )
    if (kept := min(how.keep_largest or len(rows), len(rows))) > MAX_ARMS:
        raise InputError(
            f"The log has {len(rows):,} arms, and {MAX_ARMS} can be played. Keep one test's rows "
            "(--where), or only the largest arms (--keep-largest), or check the arm column."
        )
    arms = sorted(nsmallest(kept, rows, lambda arm: (-rows[arm], _in_order(arm))), key=_in_order)
    horizon = fields.get("horizon") if isinstance(fields.get("horizon"), int) else None
    log = {
        "world": WORLDS[fields.get("world")],
        "tally": tally_text(_tally(counts, arms, horizon or ClickSetup().horizon)),
        "segment_tally": tally_text(_by_segment(counts, arms)) if how.segment_column else "",
        "own_delays": bool(how.delay_column),
        "uneven": is_uneven([*rows.values()]),  # before any arm is dropped
        "spellings": [counts.spellings[arm] for arm in arms],
        "file": " ".join(f"{name}{f', {how.where}' * bool(how.where)}".split())[:120],
    }
    return make_setup({**fields, **log})


def _tally(counts: Counts, arms: list[str], horizon: int) -> Tally:
    kinds: dict[str, Counter[tuple[bool, int]]] = {arm: Counter() for arm in arms}
    for (arm, _, clicked, delay), count in counts.kinds.items():
        if arm in kinds:
            kinds[arm][clicked, min(delay, max(horizon, 0), MAX_HORIZON)] += count
    return {arm: [(*kind, count) for kind, count in sorted(kinds[arm].items())] for arm in arms}


def _by_segment(counts: Counts, arms: list[str]) -> SegmentTally:
    kept, cells = set(arms), defaultdict[str, Counter[tuple[str, bool]]](Counter)
    for (arm, segment, clicked, _), count in counts.kinds.items():
        if arm in kept:
            cells[segment][arm, clicked] += count
    if not 2 <= len(cells) <= MAX_SEGMENTS:
        raise InputError(
            f"The segment column has {len(cells):,} different values, and 2 to {MAX_SEGMENTS} can "
            "be played. Choose another column, or join some of them in the file."
        )
    tally: SegmentTally = {}
    for segment in sorted(cells, key=_in_order):
        name, own = counts.segment_spellings[segment], cells[segment]
        tally[name] = [(own[arm, True], own[arm, True] + own[arm, False]) for arm in arms]
        for arm, (_, rows) in zip(arms, tally[name], strict=True):
            if not rows:
                raise InputError(
                    f"The segment {name[:60]} has no rows for the arm "
                    f"{counts.spellings[arm][:60]}, so that rate is unknown. Join the segment to "
                    "another in the file, keep only the largest arms (--keep-largest), or leave "
                    "the segment column out."
                )
    return tally


def _in_order(name: str) -> tuple[bool, int, str]:
    """Numbers first, by value, and then names."""
    return not name.isdecimal(), len(name) * name.isdecimal(), name
