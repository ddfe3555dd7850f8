"""From a log's file to a set-up."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from heapq import nsmallest
from pathlib import Path
from typing import Any, BinaryIO

from bandit_core.errors import InputError, checked
from bandit_core.wording import counted
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.episode import MAX_ARMS, MAX_HORIZON, MIN_ARMS
from bandit_core.worlds.log_files.log_archive import UNUSED_COLUMN, archive_setup
from bandit_core.worlds.log_files.log_columns import (
    LOG_SETTINGS,
    NO_COLUMN,
    LogFile,
    guessed_columns,
)
from bandit_core.worlds.log_files.log_counts import (
    Counts,
    count_rows,
    enough_impressions,
    fewest_impressions,
    garbage_left_for_later,
)
from bandit_core.worlds.log_files.log_question import ask_if_split
from bandit_core.worlds.log_files.table_file import column_key, read_table
from bandit_core.worlds.log_files.unused_columns import UnusedColumns
from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.parts.logged_rates import SegmentTally, Tally, is_uneven, tally_text
from bandit_core.worlds.parts.readers import MAX_SEGMENTS
from bandit_core.worlds.setup import Setup

# The world that a log is played in, by the one that was asked for.
WITH_A_LOG = dict.fromkeys(["clicks", "log", "archive"], "log")
WITH_A_LOG |= dict.fromkeys(["drift", "drifting-log"], "drifting-log")


def setup_from(fields: Mapping[str, Any]) -> Setup:
    """Build a set-up from the SETUP options as keywords, reading the file `log` if it is given."""
    if (path := fields.get("log")) is None:
        return make_setup(fields)
    try:
        with Path(path).open("rb") as file:
            return setup_from_log(file, Path(path).name, fields)[0]
    except OSError as error:
        raise InputError(
            f"log: {path} cannot be read ({error.strerror}). Check its path."
        ) from None


@garbage_left_for_later()
def setup_from_log(file: BinaryIO, name: str, fields: Mapping[str, Any]) -> tuple[Setup, list[str]]:
    """Read a log's file into a set-up, with notes on how it was read.

    `fields` has both the settings for reading it and those of the set-up.
    """
    with checked():
        how = LogFile.model_validate({key: fields.get(key) for key in LOG_SETTINGS})
    own = {
        key: value
        for key, value in fields.items()
        if value is not None and key not in (*LOG_SETTINGS, "log")
    }
    if how.columns["delay"] and own.keys() & {"delay", "slow_arms"}:
        raise InputError("--delay-column takes the place of --delay and --slow-arms. Give one.")
    # A setting that is given overrules the column that would be guessed in its place.
    for kind, settings in (("delay", Delay.model_fields), ("segment", ("segments", "overlap"))):
        if not how.columns[kind] and own.keys() & settings:
            how = how.model_copy(update={f"{kind}_column": NO_COLUMN})
    table = read_table(file, how.columns.values(), how.sheet, how.encoding)
    guessed = guessed_columns(table, how)
    found = how.model_copy(update={f"{kind}_column": column for kind, column in guessed.items()})
    notes = [f"Taking the sheet {table.sheet}."] if table.sheet and not how.sheet else []
    unused = None if how.pool_tests else UnusedColumns(table, found)
    plain_tests = unused.test_column() if unused else None
    if tests := how.test_column or (plain_tests.name if plain_tests else None):
        guessed = {
            kind: column
            for kind, column in guessed.items()
            if column_key(column) != column_key(tests)
        }
        notes += [
            UNUSED_COLUMN.format(guessed.pop(kind))
            for kind in ("segment", "delay")
            if kind in guessed
        ]
        guessed |= {} if how.test_column else {"test": tests}
    for kind, column in guessed.items():
        undo = ""
        if kind in ("delay", "segment"):
            undo = f" (--{kind}-column {NO_COLUMN} leaves it out)"
        elif kind == "test":
            undo = f' (--where "{column}=..." keeps one test)'
        notes.append(f"Taking {column} as the {kind} column{undo}.")
    how = how.model_copy(update={f"{kind}_column": column for kind, column in guessed.items()})
    if unused is not None:
        ask_if_split(unused.splits(how.test_column, is_given=bool(found.test_column)), how)
        del unused, plain_tests  # which may be large
    try:
        setup, said = log_setup(count_rows(table, how), name, how, own)
    except InputError as error:
        raise InputError("\n".join([str(error), *notes])) from None
    return setup, notes + said


@garbage_left_for_later()
def log_setup(
    counts: Counts, name: str, how: LogFile, fields: Mapping[str, Any]
) -> tuple[Setup, list[str]]:
    """Build a set-up from a log's counts, with notes on what was left out.

    `name` is the file's, and `fields` are the other settings.
    """
    if counts.of_tests:
        return archive_setup(counts, name, how, fields)
    thin = _thin_arms(counts, how.min_impressions)
    notes = list(counts.notes)
    if thin:
        first, shown = next(iter(thin.items()))
        notes.append(
            f"Left out {counted(len(thin), 'arm')} with too few impressions to give a "
            f"rate, such as {counts.spellings[first][:60]} with {shown}. To keep them, set the "
            "fewest impressions to 0 (--min-impressions)."
        )
    try:
        return _setup(counts, thin.keys(), name, how, fields), notes
    except InputError as error:
        raise InputError("\n".join([str(error), *notes])) from None


def _thin_arms(counts: Counts, fewest: int | None) -> dict[str, str]:
    """Find the arms with too few impressions to keep, each with its count as text.

    Within a segment, an arm is thin only if it ranks above every arm that has enough.
    """
    shown = defaultdict[str | None, dict[str, int]](lambda: defaultdict(int))
    clicks = defaultdict[str | None, dict[str, int]](lambda: defaultdict(int))
    for (arm, segment, clicked, _), count in counts.kinds.items():
        for part in (None, segment) if segment else (None,):  # None is the whole log
            shown[part][arm] += count
            if clicked:
                clicks[part][arm] += count
    whole = shown.pop(None, {})
    if fewest is not None or not whole:
        return {arm: f"{n:,}" for arm, n in whole.items() if n < (fewest or 0)}
    rate = sum(clicks[None].values()) / sum(whole.values())
    enough, least = enough_impressions(rate), fewest_impressions(rate, max(whole.values()))
    thin = {arm: f"{n:,}" for arm, n in whole.items() if n < least}
    for part, own in ((part, own) for part, own in shown.items() if max(own.values()) >= enough):
        least = fewest_impressions(rate, max(own.values()))
        for arm in sorted(own, key=lambda arm: -clicks[part][arm] / own[arm]):
            if own[arm] >= least:
                break
            thin.setdefault(arm, f"{own[arm]:,} in the segment {part}")
    return thin


def _setup(
    counts: Counts, thin: Container[str], name: str, how: LogFile, fields: Mapping[str, Any]
) -> Setup:
    """Build the set-up of a single log, without its `thin` arms."""
    if str(fields.get("world", "log")) not in WITH_A_LOG or fields.get("rates"):
        raise InputError("A log brings its own click rates, so leave out the world and the rates.")
    if how.keep_largest is not None and how.keep_largest < MIN_ARMS:
        raise InputError(f"keep_largest: keep at least {MIN_ARMS} arms.")
    rows: dict[str, int] = defaultdict(int)
    for (arm, _, _, _), count in counts.kinds.items():
        rows[arm] += count
    if len(rows) == sum(rows.values()) > 1 and not fields.get("with_replacement"):
        raise InputError(
            "Each arm has one row, and so one reader. If the table holds counts, choose its column "
            "of impressions (--impressions-column)."
        )
    rows = {arm: shown for arm, shown in rows.items() if arm not in thin}
    uneven = is_uneven([*rows.values()])  # before the largest are chosen
    if (kept := min(how.keep_largest or len(rows), len(rows))) > MAX_ARMS:
        raise InputError(
            f"The log has {len(rows):,} arms, and {MAX_ARMS} can be played. Keep one test's rows "
            "(--where), or only the largest arms (--keep-largest), or check the arm column."
        )
    arms = sorted(nsmallest(kept, rows, lambda arm: (-rows[arm], _in_order(arm))), key=_in_order)
    horizon = fields.get("horizon") if isinstance(fields.get("horizon"), int) else None
    has_segments = len({kind[1] for kind in counts.kinds}) > 1
    log = {
        "world": WITH_A_LOG[fields.get("world", "log")],
        "tally": tally_text(_tally(counts, arms, horizon or ClickSetup().horizon)),
        "segment_tally": tally_text(_by_segment(counts, arms)) if has_segments else "",
        "own_delays": bool(how.columns["delay"]),
        "uneven": uneven,
        "tests": counts.tests,
        "spellings": [counts.spellings[arm] for arm in arms],
        "file": how.title(name),
    }
    return make_setup({**fields, **log})


def _tally(counts: Counts, arms: list[str], horizon: int) -> Tally:
    """Count each arm's rows by click and delay, with the delays capped at the horizon."""
    kinds: dict[str, Counter[tuple[bool, int]]] = {arm: Counter() for arm in arms}
    for (arm, _, clicked, delay), count in counts.kinds.items():
        if arm in kinds:
            kinds[arm][clicked, min(delay, max(horizon, 0), MAX_HORIZON)] += count
    return {arm: [(*kind, count) for kind, count in sorted(kinds[arm].items())] for arm in arms}


def _by_segment(counts: Counts, arms: list[str]) -> SegmentTally:
    """Count each arm's clicks and rows in each segment. Every arm must have rows in each."""
    kept = set(arms)
    cells = defaultdict[str, Counter[tuple[str, bool]]](Counter)
    for (arm, segment, clicked, _), count in counts.kinds.items():
        if arm in kept:
            cells[segment][arm, clicked] += count
    if not 2 <= len(cells) <= MAX_SEGMENTS:
        raise InputError(
            f"The segment column has {len(cells):,} different values, and 2 to {MAX_SEGMENTS} can "
            "be played. Choose another column or none, or join some of them in the file."
        )
    tally: SegmentTally = {}
    for segment in sorted(cells, key=_in_order):
        name = counts.segment_spellings[segment]
        own = cells[segment]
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
    """A sort key that puts numbers first, by value, and then names."""
    return not name.isdecimal(), len(name) * name.isdecimal(), name
