"""Counting a log: a row an impression, or a row an arm with its impressions and clicks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import itemgetter

from pydantic import BaseModel, ConfigDict

from bandit_core.errors import InputError
from bandit_core.settings import setting, settings_of
from bandit_core.worlds.cells import plain, read_click, read_count
from bandit_core.worlds.episode import MAX_HORIZON
from bandit_core.worlds.log import MAX_ROWS
from bandit_core.worlds.table_file import Line, Table, column_key

MAX_NAMES = 200_000
NEVER = ("never", "lost", "inf")
KINDS = ("arm", "click", "impressions", "segment", "delay")
TOTAL = re.compile(r"((grand |sub-?)?total[es]?|totaal|sum|summe|gesamt|all|overall)\b.*|")
AVERAGES = ("average", "avg", "mean")

Kind = tuple[str, str, bool, int]  # of impression: (arm, segment, clicked, delay)


class LogFile(BaseModel):
    """The settings for reading a log, which are no part of the set-up that it makes."""

    model_config = ConfigDict(frozen=True)

    arm_column: str | None = setting(
        None, "Arm column", "The log's column of arms. Its usual names are guessed."
    )
    click_column: str | None = setting(
        None, "Click column", "The log's column of clicks. Its usual names are guessed."
    )
    impressions_column: str | None = setting(
        None, "Impressions column", "Where the log is a table of counts, with a row an arm."
    )
    segment_column: str | None = setting(
        None, "Segment column", "The log's kinds of reader, each of which gets its own rates."
    )
    delay_column: str | None = setting(
        None, "Delay column", "The log's own delays, in rounds. With none, a delay profile applies."
    )
    where: str | None = setting(
        None, "Keep only the rows where", "Keep only the rows with one value, as in test=7."
    )
    sheet: str | None = setting(None, "Sheet", "The sheet of a workbook that holds the log.")
    keep_largest: int | None = setting(
        None, "Keep the largest arms", "Keep only this many of the log's arms."
    )

    @property
    def columns(self) -> dict[str, str | None]:
        return {kind: getattr(self, f"{kind}_column") for kind in KINDS}


LOG_SETTINGS = settings_of(LogFile)


@dataclass
class Counts:
    kinds: Counter[Kind] = field(default_factory=Counter)
    spellings: dict[str, str] = field(default_factory=dict)  # of arms, as first written
    segment_spellings: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # on how it was read


def guessed_columns(table: Table, how: LogFile) -> dict[str, str]:
    """For those that are not given. A row an impression is not taken for a table of counts."""
    names = {kind: how.columns[kind] or table.guess(kind) for kind in KINDS[:3]}
    if all(names.values()):
        arm, click = (table.position(names[it], it, f"--{it}-column") for it in KINDS[:2])
        if not how.impressions_column and _has_a_row_an_impression(table, arm, click):
            del names["impressions"]
    return {kind: name for kind, name in names.items() if name and not how.columns[kind]}


def _has_a_row_an_impression(table: Table, arm: int, click: int) -> bool:
    """Every click is a yes or a no, and some arm comes twice."""
    arms, is_click = Counter[str](), cache(lambda cell: read_click(cell) is not None)
    for _, row in table.rows():
        if not is_click(row[click]):
            return False
        arms[row[arm]] += 1
    return len(arms) < arms.total()


def column_of_tests(table: Table) -> str | None:
    """One that seems to tell several tests apart."""
    return next(
        (it for it in table.columns if re.search("(^|_)(test|experiment)", column_key(it))), None
    )


def values_of(table: Table, column: str) -> list[str]:
    at = table.position(column, "", "--where")
    return list(dict.fromkeys(filter(None, (row[at].strip() for _, row in table.rows()))))


def _kept_rows(table: Table, where: str | None) -> Iterator[Line]:
    if where is None:
        yield from table.rows()
        return
    column, equals, value = where.partition("=")
    if not equals:
        raise InputError("where: write COLUMN=VALUE, as in test=7.")
    at, found, key_of = table.position(column, "", "--where"), False, cache(_key)
    of_tests = table.columns[at] == column_of_tests(table)
    for number, row in table.rows():
        if of_tests and not row[at].strip() and not any(map(_says_total, row)):
            raise InputError(
                f"Row {number} has no {table.columns[at]}, as under a merged cell. Fill it in on "
                "every row."
            )
        if key_of(row[at]) == key_of(value):
            found = True
            yield number, row
    if not found:
        some = ", ".join(values_of(table, column)[:5])
        raise InputError(f"where: no row has {value[:60]} as its {column}. The first are: {some}.")


def _says_total(cell: str) -> bool:
    return bool(cell.strip() and TOTAL.fullmatch(plain(cell)))


def count_rows(table: Table, how: LogFile) -> Counts:
    """`how` names every column that is to be read."""
    named = {kind: it for kind, it in how.columns.items() if it or kind in KINDS[:2]}
    used = {kind: table.position(it, kind, f"--{kind}-column") for kind, it in named.items()}
    if len(set(used.values())) < len(used):
        raise InputError("Each of the log's columns can serve only once. Choose different ones.")
    counts, pick, rows = Counts(), itemgetter(*used.values()), _kept_rows(table, how.where)
    if "impressions" not in used and (unused := table.guess("impressions")):
        counts.notes.append(
            f"Each row is taken as one reader. If {unused} counts a row's readers, these rates are "
            "wrong: choose it as the column of impressions (--impressions-column)."
        )
    if "impressions" in used:
        cells = ((number, dict(zip(used, pick(row), strict=True))) for number, row in rows)
        _add_counts(counts, cells, decimal_comma=table.separator == ";")
        return counts
    known: dict[tuple[str, ...], Kind] = {}  # a long log has few different rows
    for number, row in rows:
        if (picked := pick(row)) not in known:
            own = dict(zip(used, picked, strict=True))
            if (clicked := read_click(own["click"])) is None:
                raise InputError(
                    f"Row {number} has the click {own['click'].strip()[:40]!r}. Write 0/1, "
                    "true/false or yes/no. If it is a count, choose the column of impressions "
                    "(--impressions-column)."
                )
            arm, segment, delay = _place(counts, number, own)
            known[picked] = arm, segment, clicked, delay
        counts.kinds[known[picked]] += 1
    return counts


def _add_counts(
    counts: Counts, rows: Iterator[tuple[int, dict[str, str]]], decimal_comma: bool
) -> None:
    rows_of, perhaps_totals = Counter[tuple[str, str, int]](), []

    def add(number: int, cells: dict[str, str], shown: int, clicks: int) -> None:
        arm, segment, delay = _place(counts, number, cells)
        counts.kinds[arm, segment, True, delay] += clicks
        counts.kinds[arm, segment, False, delay] += shown - clicks
        rows_of[arm, segment, delay] += 1

    for number, cells in rows:
        if (name := plain(cells["arm"])) in AVERAGES:
            counts.notes.append(f"Row {number} is an average, and is left out.")
            continue
        shown = _count(number, "impressions", cells["impressions"], decimal_comma)
        clicks = _count(number, "clicks", cells["click"], decimal_comma)
        if clicks > shown:
            raise InputError(
                f"Row {number} has {clicks:,} clicks from {shown:,} impressions. Correct it, or "
                "check which column is which."
            )
        if TOTAL.fullmatch(name):
            perhaps_totals.append((number, cells, shown, clicks))
        else:
            add(number, cells, shown, clicks)
    # A headline may begin with "All" too, so a total is known by its sum.
    all_shown = counts.kinds.total() + sum(it[2] for it in perhaps_totals)
    all_clicks = sum(n for kind, n in counts.kinds.items() if kind[2])
    all_clicks += sum(it[3] for it in perhaps_totals)
    several = len(rows_of) + len(perhaps_totals) > 2
    for number, cells, shown, clicks in perhaps_totals:
        if several and (2 * shown, 2 * clicks) == (all_shown, all_clicks):
            counts.notes.append(f"Row {number} is the total of the others, and is left out.")
        else:
            add(number, cells, shown, clicks)
    counts.kinds = +counts.kinds
    if merged := {kind: rows for kind, rows in rows_of.items() if rows > 1}:
        first, *_ = next(iter(merged))
        counts.notes.append(
            "Rows with one name, in any letter case, were added up: "
            f"{sum(merged.values()):,} rows became {len(merged):,}, such as "
            f"{counts.spellings[first][:60]}."
        )
    if unshown := len(counts.spellings) - len({arm for arm, *_ in counts.kinds}):
        counts.notes.append(f"Arms with no impressions are left out: {unshown:,}.")


def _count(number: int, what: str, cell: str, decimal_comma: bool) -> int:
    try:
        if (count := read_count(cell, decimal_comma)) > MAX_ROWS:
            raise ValueError("is over a million million. Check the column")
    except ValueError as why:
        raise InputError(
            f"Row {number} has {cell.strip()[:40]!r} as its {what}, which {why}."
        ) from None
    return count


def _key(cell: str) -> str:
    """Names that have one key are one name."""
    key = plain(cell)
    return key[:-2] if key.endswith(".0") and key[:-2].isdecimal() else key


def _place(counts: Counts, number: int, cells: dict[str, str]) -> tuple[str, str, int]:
    """A row's arm, segment and delay."""
    keys = {"segment": ""}
    for kind, spellings in (("arm", counts.spellings), ("segment", counts.segment_spellings)):
        if kind in cells:
            if not (key := _key(written := cells[kind].strip())):
                raise InputError(f"Row {number} has no {kind}. Fill it in, or delete the row.")
            spellings.setdefault(key, key if key.isdecimal() else written)
            keys[kind] = key
            if len(spellings) > MAX_NAMES:
                raise InputError(
                    f"The {kind} column has over {MAX_NAMES:,} values. Choose another."
                )
    return (
        keys["arm"],
        keys["segment"],
        _delay(number, plain(cells["delay"])) if "delay" in cells else 0,
    )


def _delay(number: int, delay: str) -> int:
    if delay in NEVER:
        return MAX_HORIZON
    if not re.fullmatch(r"[0-9]{1,18}([.,]0{1,2})?", delay):
        raise InputError(
            f"Row {number} has the delay {delay[:40]!r}. Write a whole number of rounds, or never."
        )
    return min(int(re.split("[.,]", delay)[0]), MAX_HORIZON)
