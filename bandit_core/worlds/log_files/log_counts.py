"""Counting a log: a row an impression, or a row an arm with its impressions and clicks."""

import gc
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import itemgetter

from bandit_core.errors import InputError
from bandit_core.wording import counted
from bandit_core.worlds.episode import MAX_HORIZON
from bandit_core.worlds.log_files.cells import (
    CLICK_EVENTS,
    VIEW_EVENTS,
    is_blank,
    is_total,
    name_key,
    plain,
    read_click,
    read_count,
)
from bandit_core.worlds.log_files.log_columns import KINDS, LogFile, kept_rows
from bandit_core.worlds.log_files.log_totals import (
    CountRow,
    Totals,
    TotalsByTest,
    is_labelled_a_total,
)
from bandit_core.worlds.log_files.table_file import Line, Table
from bandit_core.worlds.log_files.unused_columns import MOST_ARMS, TOO_MANY_ARMS, UnusedColumns
from bandit_core.worlds.parts.log_warnings import FEW_ROWS
from bandit_core.worlds.parts.logged_rates import MAX_ROWS

FEW_CLICKS, FAR_FEWER = 5, 4  # see `fewest_impressions`
NEVER = ("never", "lost", "inf")
AVERAGES = ("average", "avg", "mean")
TOTALS, NO_TRAFFIC = "totals of other rows", "having no counts"  # why a row is left out

Kind = tuple[str, str, bool, int]  # of impression: (arm, segment, clicked, delay)


@dataclass
class Counts:
    """A log's impressions, counted by arm, segment, click and delay, with notes on its reading."""

    kinds: dict[Kind, int] = field(default_factory=lambda: defaultdict(int))
    spellings: dict[str, str] = field(default_factory=dict)  # of arms, as first written
    segment_spellings: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # on how it was read
    tests: int = 1  # that it pools
    of_tests: bool = False  # whether its "segments" are tests, each to be played alone
    match_case: bool = False  # in the arms' names
    # The numbers of the rows that are left out, by why.
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))


def enough_impressions(rate: float) -> float:
    """The impressions needed at this rate to expect a few clicks, and a few misses."""
    return max(FEW_ROWS, FEW_CLICKS / min(rate, 1 - rate) if 0 < rate < 1 else 0)


def fewest_impressions(rate: float, largest: int) -> float:
    """The impressions that an arm needs to be kept, where the largest arm has `largest`.

    An arm is left out if it has too few for a rate, and far fewer than the largest: one click in
    two impressions would be taken for the best arm. A log that is small all over is still played.
    """
    return min(enough_impressions(rate), largest / FAR_FEWER)


@contextmanager
def garbage_left_for_later() -> Iterator[None]:
    """Pause garbage collection, and turn running out of memory into an `InputError`.

    A large file makes a million objects that all stay, and checking them takes seconds.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    except MemoryError:
        raise InputError(
            "There is too little memory for this log. Keep fewer rows in it."
        ) from None
    finally:
        if was_enabled:
            gc.enable()


@garbage_left_for_later()
def count_rows(table: Table, how: LogFile) -> Counts:
    """Count a table's impressions and clicks. `how` must name every column that is to be read."""
    named = {kind: column for kind, column in how.columns.items() if column or kind in KINDS[:2]}
    used = {
        kind: table.position(column, kind, f"--{kind}-column") for kind, column in named.items()
    }
    if how.test_column:
        if used.keys() & {"segment", "delay"}:
            raise InputError(
                "test_column: tests that are played apart have no segments or delays of their own. "
                "Leave those out, or keep one test (--where)."
            )
        used["segment"] = table.position(how.test_column, "test", "--test-column")
    if len(set(used.values())) < len(used):
        raise InputError("Each of the log's columns can serve only once. Choose different ones.")
    counts = Counts(of_tests=bool(how.test_column), match_case=bool(how.match_case))
    if (
        how.pool_tests
        and not how.test_column
        and (tests := UnusedColumns(table, how).test_column())
    ):
        counts.tests = tests.count
    rows = kept_rows(table, how.where)
    if "impressions" not in used and (unused := table.guess("impressions")):
        counts.notes.append(
            f"Each row is taken as one reader. If {unused} counts a row's readers, these rates are "
            "wrong: choose it as the column of impressions (--impressions-column)."
        )
    if "impressions" in used:
        cells = ((n, {kind: row[at] for kind, at in used.items()}, row) for n, row in rows)
        _add_counts(counts, cells, decimal_comma=table.separator == ";")
    elif table.has_events(used["click"]):
        _add_events(counts, rows, used)
    else:
        _add_impressions(counts, rows, used)
    for why, numbers in counts.left_out.items():
        listed = ", ".join(map(str, sorted(numbers)[:5]))
        if len(numbers) > 5:
            listed += ", ..."
        s = "s" if len(numbers) > 1 else ""
        counts.notes.append(f"Left out {len(numbers):,} row{s} as {why} (row{s} {listed}).")
    return counts


def _add_impressions(counts: Counts, rows: Iterator[Line], used: dict[str, int]) -> None:
    """Count a log with a row for each impression."""
    known: dict[tuple[str, ...], Kind] = {}  # a long log has few different rows
    pick = itemgetter(*used.values())
    for number, row in rows:
        if (picked := pick(row)) not in known:
            own = dict(zip(used, picked, strict=True))
            if is_labelled_a_total(own, row):
                counts.left_out[TOTALS].append(number)
                continue
            if (clicked := read_click(own["click"])) is None:
                raise InputError(
                    f"Row {number} has the click {own['click'].strip()[:40]!r}. Write 0/1, "
                    "true/false or yes/no. If it is a count, choose the column of impressions "
                    "(--impressions-column)."
                )
            arm, segment, delay = _place(counts, number, own)
            known[picked] = arm, segment, clicked, delay
        counts.kinds[known[picked]] += 1


def _add_events(counts: Counts, rows: Iterator[Line], used: dict[str, int]) -> None:
    """Count a log with a row for each view, and another for each click."""
    views, clicks = Counter[tuple[str, str, int]](), Counter[tuple[str, str, int]]()
    for number, row in rows:
        cells = {kind: row[at] for kind, at in used.items()}
        if (event := plain(cells["click"])) in (*VIEW_EVENTS, *CLICK_EVENTS):
            (views if event in VIEW_EVENTS else clicks)[_place(counts, number, cells)] += 1
        elif "click" in event:
            raise InputError(
                f"Row {number} has the event {event[:40]!r}. If that is a click, write click. If "
                "not, delete such rows."
            )
        else:
            counts.left_out["neither views nor clicks"].append(number)
    for (arm, _, _), extra in (clicks - views).items():
        raise InputError(
            f"{counts.spellings[arm][:60]} has {extra:,} more clicks than views. Check that every "
            "view has a row."
        )
    for (arm, segment, delay), shown in views.items():
        if clicked := clicks[arm, segment, delay]:
            counts.kinds[arm, segment, True, delay] = clicked
        if shown > clicked:
            counts.kinds[arm, segment, False, delay] = shown - clicked
    counts.notes.append("Each view is taken as an impression, and each click as one of theirs.")


def _add_counts(
    counts: Counts, rows: Iterator[tuple[int, dict[str, str], list[str]]], decimal_comma: bool
) -> None:
    """Count a log whose rows give impressions and clicks, leaving out its totals."""
    rows_of = defaultdict[tuple[str, str, int], int](int)
    totals = TotalsByTest() if counts.of_tests else Totals()

    def add(row: CountRow) -> None:
        arm, segment, delay = _place(counts, row.number, row.cells)
        if row.clicks:
            counts.kinds[arm, segment, True, delay] += row.clicks
        if row.shown > row.clicks:
            counts.kinds[arm, segment, False, delay] += row.shown - row.clicks
        rows_of[arm, segment, delay] += 1

    blanks = []
    writes_zeros = False
    for number, cells, whole in rows:
        if why := _why_it_is_no_arm(cells, whole):
            counts.left_out[why].append(number)
            continue
        row = _count_row(number, cells, whole, decimal_comma)
        if not row.clicks and is_blank(cells["click"]):
            blanks.append(number)
        elif not row.clicks:
            writes_zeros = True
        if not totals.holds_back(row):
            add(row)
    if blanks and writes_zeros:
        raise InputError(
            f"Row {blanks[0]} has a blank for its clicks, which is not a count where other rows "
            "have 0. Write its clicks, or delete the row."
        )
    if blanks:
        counts.notes.append(f"A blank is taken as no clicks, in {counted(len(blanks), 'row')}.")
    for row, is_a_total in totals.held_back(counts.left_out.get(TOTALS, [])):
        if is_a_total:
            counts.left_out[TOTALS].append(row.number)
            continue
        add(row)
        if is_total(name := row.cells["arm"]):
            counts.notes.append(
                f"Row {row.number}, {name[:60]}, is no sum of other rows, so it is taken as an "
                "arm. Delete it if it is a total."
            )
    if merged := {kind: rows for kind, rows in rows_of.items() if rows > 1}:
        first, *_ = next(iter(merged))
        spelt = "" if counts.match_case else ", in any letter case,"
        counts.notes.append(
            f"Rows with one name{spelt} were added up: "
            f"{sum(merged.values()):,} rows became {len(merged):,}, such as "
            f"{counts.spellings[first][:60]}."
        )
    if unshown := len(counts.spellings) - len({kind[0] for kind in counts.kinds}):
        counts.notes.append(f"Arms with no impressions are left out: {unshown:,}.")


def _why_it_is_no_arm(cells: dict[str, str], whole: list[str]) -> str:
    """The reason to leave a row out, such as being a total, or "" to keep it."""
    if is_labelled_a_total(cells, whole):
        return TOTALS
    if plain(cells["arm"]) in AVERAGES:
        return "averages of other rows"
    for one, other in ("impressions", "click"), ("click", "impressions"):
        if is_blank(cells[one]) and (is_blank(cells[other]) or cells[other].strip() == "0"):
            return NO_TRAFFIC
    return ""


def _count_row(
    number: int, cells: dict[str, str], whole: list[str], decimal_comma: bool
) -> CountRow:
    """Read a row's impressions and clicks, refusing more clicks than impressions."""
    shown = _count(number, "impressions", cells["impressions"], decimal_comma)
    written = "0" if is_blank(cells["click"]) else cells["click"]  # as ad platforms write none
    clicks = _count(number, "clicks", written, decimal_comma)
    if clicks > shown:
        raise InputError(
            f"Row {number} has {clicks:,} clicks from {shown:,} impressions. Correct it, or "
            "check which column is which."
        )
    return CountRow(number, cells, whole, shown, clicks)


def _count(number: int, what: str, cell: str, decimal_comma: bool) -> int:
    """Read a cell of row `number` as a count, or raise an error that names the row."""
    try:
        if (count := read_count(cell, decimal_comma)) > MAX_ROWS:
            raise ValueError("is over a million million. Check the column")
    except ValueError as why:
        raise InputError(
            f"Row {number} has {cell.strip()[:40]!r} as its {what}, which {why}."
        ) from None
    return count


def _place(counts: Counts, number: int, cells: dict[str, str]) -> tuple[str, str, int]:
    """Read a row's arm, segment and delay, and note the names' spellings in `counts`."""
    arm = _key(counts.spellings, cells["arm"], counts.match_case)
    segment = _key(counts.segment_spellings, cells["segment"]) if "segment" in cells else ""
    if not arm or ("segment" in cells and not segment):
        lacking = "arm" if not arm else "test" if counts.of_tests else "segment"
        raise InputError(f"Row {number} has no {lacking}. Fill it in, or delete the row.")
    if len(counts.spellings) > MOST_ARMS or (len(counts.kinds) > 2 * MOST_ARMS and counts.of_tests):
        raise InputError(TOO_MANY_ARMS)
    return arm, segment, _delay(number, plain(cells["delay"])) if "delay" in cells else 0


def _key(spellings: dict[str, str], cell: str, match_case: bool = False) -> str:
    """Return a name's key, and record its first spelling in `spellings`."""
    if (key := name_key(cell, match_case)) not in spellings:
        spellings[key] = key if key.isdecimal() else cell.strip()
    return key


def _delay(number: int, delay: str) -> int:
    """Read the delay of row `number`, in rounds. "never" counts as the longest horizon."""
    if delay in NEVER:
        return MAX_HORIZON
    if not re.fullmatch(r"[0-9]{1,18}([.,]0{1,2})?", delay):
        raise InputError(
            f"Row {number} has the delay {delay[:40]!r}. Write a whole number of rounds, or never."
        )
    return min(int(re.split("[.,]", delay)[0]), MAX_HORIZON)
