"""What the columns that a log does not use say of its rows, before those are added up into arms.

No list of names holds every tool's columns, so this goes by the data. A column splits the rows if
it sorts the arms into sets, as a test or a metric does, or if it tells apart rows of one arm.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import itemgetter

import numpy as np

from bandit_core.errors import InputError
from bandit_core.worlds.log_files.cells import is_blank, is_date, is_total, name_key, whole_number
from bandit_core.worlds.log_files.log_columns import (
    ABOUT_A_TEST,
    PLAINLY_A_TEST,
    LogFile,
    kept_rows,
)
from bandit_core.worlds.log_files.table_file import Table, column_key
from bandit_core.worlds.streams import Ints

MOST_ARMS = 250_000  # in a file, counting each test's own
TOO_MANY_ARMS = (
    f"The log has over {MOST_ARMS:,} arms, counting each test's own, which is the limit. Keep "
    "fewer tests in the file, or check the arm column."
)
CAMPAIGN = r"(campaign|ad_?(set|group))(_(id|name))?"
TIME = r"(.*_)?(day|date|week|month|year|hour|time|timestamp)(_.*)?"
# These only spare a question about a column of whole numbers, which could be ids.
COUNT = (
    r"(?!.*(_id|_code|_key)$)(.*_)?((click|open|view|visit|impression|conversion|bounce|result|lead|"
    r"unsubscribe|complaint|order|purchase|like|share|comment|user|recipient|deliverie)s|total|"
    r"unique|count|cost|spen[dt]|revenue|reach|rate)(_.*)?"
)
AMOUNT = re.compile(r"[^\w]{0,3}\d[\d,. \u2019']*(e[+-]?\d+)?[^\w]{0,2}")  # such as $1.50 or 8%
CHUNK_ROWS, SAMPLED_VALUES = 20_000, 200
BLANK, TOTAL = -1, -2  # in place of a value's number


class Column:
    """One column's cells as numbers, which are equal where the cells name the same thing."""

    def __init__(self, name: str, match_case: bool = False) -> None:
        self.name, self._match_case = name, match_case
        self._cells: dict[str, int] = {}
        self._chunks: list[Ints] = []

    @property
    def spellings(self) -> int:
        """How many different cells it has."""
        return len(self._cells)

    def add(self, cells: Sequence[str]) -> None:
        """Append the cells of more rows. Add them all before reading any property."""
        known = self._cells
        self._chunks.append(np.array([known.setdefault(cell, len(known)) for cell in cells]))

    @cached_property
    def as_written(self) -> Ints:
        """A number for each row, which tells every spelling apart."""
        return np.concatenate(self._chunks)

    @cached_property
    def codes(self) -> Ints:
        """A number for each row's value: equal for equal names, or else BLANK or TOTAL."""
        keys: dict[str, int] = {}

        def code_of(cell: str) -> int:
            if is_blank(cell) or is_total(cell):
                return BLANK if is_blank(cell) else TOTAL
            return keys.setdefault(name_key(cell, self._match_case), len(keys))

        by_cell = list(map(code_of, self._cells))
        codes: Ints = np.array(by_cell)[self.as_written]
        return codes

    @cached_property
    def values(self) -> list[str]:
        """The first few different values, as they are written."""
        cells = (cell.strip() for cell in self._cells if not (is_blank(cell) or is_total(cell)))
        return list({name_key(cell): cell for cell in islice(cells, SAMPLED_VALUES)}.values())

    @property
    def count(self) -> int:
        """How many different values it has."""
        return int(self.codes.max()) + 1

    def is_named(self, pattern: str) -> bool:
        """Whether the column's normalised name matches this regular expression."""
        return bool(re.fullmatch(pattern, column_key(self.name)))

    @cached_property
    def has_dates(self) -> bool:
        numbered = self.is_named(TIME) and all(map(AMOUNT.fullmatch, self.values))
        return numbered or all(map(is_date, self.values))

    @cached_property
    def has_numbers(self) -> bool:
        return all(map(AMOUNT.fullmatch, self.values))

    @property
    def has_amounts(self) -> bool:
        """Whether it measures the rows, and does not label them."""
        if self.has_dates or not any(map(AMOUNT.fullmatch, self.values)):
            return False
        numbers = list(filter(AMOUNT.fullmatch, self.values))
        is_mostly_numbers = len(numbers) >= len(self.values) - 1  # beside a word such as "n/a"
        has_fractions = any(
            whole_number(number) is None and not number.isdecimal() for number in numbers
        )
        return is_mostly_numbers and (has_fractions or self.is_named(COUNT))


@dataclass(frozen=True)
class Split:
    """How an unused column divides the rows."""

    column: Column
    into_sets: bool  # of several arms each
    same_arms: bool  # some arm has rows under several of its values, which would be added up
    by_capitals: bool  # some of those rows also spell the arm's name differently


class UnusedColumns:
    """Reads a log's unused columns once, to find those that name tests or split the rows.

    In a log with a row for each reader it reads only those that are named for tests, since such a
    log's other columns describe the readers.
    """

    def __init__(self, table: Table, how: LogFile) -> None:
        self._has_counts = bool(how.columns["impressions"])
        click = how.click_column and table.position(how.click_column, "click", "--click-column")
        self._may_ask = self._has_counts or (isinstance(click, int) and table.has_events(click))
        used = {column_key(name) for name in how.columns.values() if name}
        # Rows of two segments or delays are kept apart, or else the user has said not to.
        apart = [how.columns[kind] or table.guess(kind) for kind in ("segment", "delay")]
        apart_keys = {column_key(name) for name in apart if name}
        named = f"{PLAINLY_A_TEST}|{ABOUT_A_TEST}|{CAMPAIGN}"
        columns = {
            at: Column(name)
            for at, name in enumerate(table.columns)
            if name and (column_key(name) not in used or column_key(name) in apart_keys)
            if (self._may_ask and not how.pool_tests) or re.fullmatch(named, column_key(name))
        }
        self._arm = Column(str(how.arm_column), bool(how.match_case))
        self._columns: list[Column] = []
        self._apart: list[Column] = []
        if columns and how.arm_column:
            arm_at = table.position(how.arm_column, "arm", "--arm-column")
            if self._read(table, how.where, {arm_at: self._arm} | columns):
                for column in columns.values():
                    (
                        self._apart if column_key(column.name) in apart_keys else self._columns
                    ).append(column)

    def _read(self, table: Table, where: str | None, columns: dict[int, Column]) -> bool:
        """Fill the columns, and say whether there were any rows."""
        rows = map(itemgetter(*columns), map(itemgetter(1), kept_rows(table, where)))
        while chunk := dict.fromkeys(islice(rows, CHUNK_ROWS)):
            for column, cells in zip(columns.values(), zip(*chunk, strict=True), strict=True):
                column.add(cells)
            if self._arm.spellings > MOST_ARMS:
                raise InputError(TOO_MANY_ARMS)
        return self._arm.spellings > 0

    def test_column(self) -> Column | None:
        """The column that plainly tells the tests apart, if any. Of several, it is the finest.

        A column with one arm for each value, such as a test's group, only names the arms. Campaigns
        are tests where the same arms meet in more than one.
        """
        patterns = [PLAINLY_A_TEST] if self._may_ask else [PLAINLY_A_TEST, ABOUT_A_TEST]
        for pattern in patterns:
            named = (column for column in self._columns if column.is_named(pattern))
            if found := list(filter(self._holds_sets, named)):
                return max(found, key=lambda column: (column.count, column.is_named(".*(id|key)")))
        campaigns = (column for column in self._columns if column.is_named(CAMPAIGN))
        met_again = (column for column in campaigns if self._arms_that_recur(column) > 1)
        return next(filter(self._holds_sets, met_again), None)

    def splits(self, test_column: str | None, is_given: bool) -> list[Split]:
        """The columns that split the rows of one test, the likeliest to be a test first.

        Where the test column `is_given` by the user, only rows that would be added up matter.
        """
        if not (self._may_ask and self._columns):
            return []
        test_key = test_column and column_key(test_column)
        tests = [column for column in self._columns if column_key(column.name) == test_key]
        if tests and _count(tests[0].codes, self._arm.codes) > MOST_ARMS:
            raise InputError(TOO_MANY_ARMS)
        group = _joined(
            np.zeros_like(self._arm.codes), *(column.codes for column in tests + self._apart)
        )
        others = [column for column in self._columns if column not in tests and column.values]
        days = [column for column in others if column.has_dates]
        same_day = _joined(group, self._arm.codes, *(column.codes for column in days))
        found = [
            split
            for column in others
            if not self._only_gives_the_day(column)
            if (split := self._split(column, group, same_day, bool(tests)))
            if (split.same_arms or not is_given) and (split.into_sets or self._has_counts)
        ]
        return sorted(
            found,
            key=lambda split: (not split.into_sets, split.column.has_dates, -split.column.count),
        )

    def _split(self, column: Column, group: Ints, same_day: Ints, in_tests: bool) -> Split | None:
        """How the column parts the rows of each `group`, if it does."""
        codes = _filled_down(column.codes)
        kept = (codes != TOTAL) & (self._arm.codes >= 0)
        arms, spellings = self._arm.codes[kept], self._arm.as_written[kept]
        codes, group, same_day = codes[kept], group[kept], same_day[kept]
        sets = _joined(group, codes)
        in_a_set = (_different_beside(sets, arms) > 1) & (codes != BLANK)
        in_sets = (_different_beside(group[in_a_set], sets[in_a_set]) > 1).sum()
        told_apart = _different_beside(same_day, codes) > 1
        respelt = told_apart & (_different_beside(same_day, spellings) > 1)
        if column.has_amounts:  # unless they prove to be labels, as version numbers are
            into_sets = splits = in_sets == len(codes) and told_apart.any()
        else:
            # A few numbers, or a few rows of a test, are often alike by chance.
            into_sets = in_sets > (len(codes) / 2 if column.has_numbers or in_tests else 0)
            numbers_the_rows = column.has_numbers and _count(codes) == len(codes)
            splits = into_sets or (respelt if numbers_the_rows else told_apart).any()
        if not splits:
            return None
        same_arms = (_different_beside(_joined(group, arms), codes) > 1).any()
        return Split(column, bool(into_sets), bool(same_arms), bool(respelt.any()))

    def _only_gives_the_day(self, column: Column) -> bool:
        """Whether it holds dates, across which the arms go on. Other dates may name tests."""
        if not column.has_dates:
            return False
        recur = 2 * self._arms_that_recur(column) >= self._arm.count
        return recur and not column.is_named(ABOUT_A_TEST)

    def _holds_sets(self, column: Column) -> bool:
        """Whether the column has several values, and some of them hold more than one arm."""
        # A blank is no test's name, but merged cells leave one beside a test's other arms.
        kept = self._arm.codes >= 0
        codes = column.codes[kept]
        return 1 < _count(codes[codes >= 0]) < _count(codes, self._arm.codes[kept])

    def _arms_that_recur(self, column: Column) -> int:
        """Count the arms that appear under more than one of the column's values."""
        kept = (column.codes >= 0) & (self._arm.codes >= 0)
        arms = self._arm.codes[kept]
        return _count(arms[_different_beside(arms, column.codes[kept]) > 1])


def _joined(first: Ints, *others: Ints) -> Ints:
    """Number the rows from 0, so that two share a number only if they agree in every array."""
    joined: Ints = np.unique(first, return_inverse=True)[1]
    for other in others:
        joined = np.unique(
            joined * (other.max(initial=0) + 3) + other - TOTAL, return_inverse=True
        )[1]
    return joined


def _count(*columns: Ints) -> int:
    """How many different rows these columns have."""
    return int(_joined(*columns).max(initial=-1)) + 1


def _different_beside(keys: Ints, values: Ints) -> Ints:
    """For each row, how many different values the rows with its key have."""
    keys = _joined(keys)
    firsts = np.unique(_joined(keys, values), return_index=True)[1]
    counts: Ints = np.bincount(keys[firsts])[keys]
    return counts


def _filled_down(codes: Ints) -> Ints:
    """Fill blanks with the value above, if each value stands once, as merged cells leave it."""
    filled = codes != BLANK
    if not filled[0] or filled.sum() > min(codes.max() + 1, len(codes) / 2):
        return codes
    merged: Ints = codes[filled][np.cumsum(filled) - 1]
    return merged
