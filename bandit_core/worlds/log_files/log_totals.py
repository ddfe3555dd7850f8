"""Telling the totals in a table of counts from its arms.

A row that is called "Total" is one. But a headline may begin with "Total" or "All" too, so such a
row is a total only if it is the sum of other rows. So is a last row of any name that adds up all
the others.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import add, sub
from typing import NamedTuple

from bandit_core.worlds.log_files.cells import (
    TOTAL,
    TOTAL_WORD,
    is_blank,
    is_total,
    mentions_a_total,
    name_key,
    plain,
)

MAY_BE_A_TOTAL = re.compile(rf"(?:{TOTAL_WORD}|sum|all|overall)\b.*|.* (?:{TOTAL_WORD})")


class CountRow(NamedTuple):
    """One row of a table of counts, with its impressions and clicks read."""

    number: int
    cells: dict[str, str]  # of the columns that are read, by kind
    whole: Sequence[str]
    shown: int
    clicks: int


class Sum(NamedTuple):
    """A number of rows, with their impressions and clicks added up."""

    rows: int = 0
    shown: int = 0
    clicks: int = 0

    def plus(self, shown: int, clicks: int) -> "Sum":
        return Sum(self.rows + 1, self.shown + shown, self.clicks + clicks)


def is_labelled_a_total(cells: dict[str, str], whole: Sequence[str]) -> bool:
    """Whether a row is plainly called a total.

    Its arm or segment is just the word, or it has no arm and the word is elsewhere.
    """
    if not mentions_a_total("".join(whole)):
        return False
    names = (TOTAL.fullmatch(plain(cells.get(kind, ""))) for kind in ("arm", "segment"))
    if any(name and not (name["of"] or "").strip(" :") for name in names):
        return True
    return is_blank(cells["arm"]) and any(map(is_total, whole))


class Totals:
    """Finds the rows that are sums of other rows.

    Pass every row that is not labelled a total to `holds_back`, in order. Then call `held_back`.
    """

    def __init__(self) -> None:
        self._doubtful: list[tuple[CountRow, Sum]] = []  # each with the rows just above it
        self._footers: list[int] = []  # the rows such as "Total: Ads" below the last plain one
        self._plain_rows: list[tuple[str, str, int, int]] = []  # arm, segment, shown and clicks
        self._shown = self._clicks = 0  # of the plain rows
        self._up_to_the_last_doubt = Sum()
        self._plain = defaultdict[tuple[str, ...], Sum](Sum)  # by which rows are added up
        self._held = defaultdict[tuple[str, ...], Sum](Sum)  # the same, of the doubtful ones

    def holds_back(self, row: CountRow) -> bool:
        """Take in a row, and say whether it may be a total, and so must wait for all the rest."""
        labelled = _has_a_doubtful_name(row) or _has_the_label_elsewhere(row)
        adds_up = row.shown == self._shown and row.clicks == self._clicks > 0
        if not (labelled or (adds_up and len(self._plain_rows) > 1)):
            self._plain_rows.append((*_names(row), row.shown, row.clicks))
            self._shown += row.shown
            self._clicks += row.clicks
            self._footers.clear()
            return False
        so_far = Sum(len(self._plain_rows), self._shown, self._clicks)
        above = Sum(*map(sub, so_far, self._up_to_the_last_doubt))
        self._doubtful.append((row, above if labelled else Sum()))
        self._up_to_the_last_doubt = so_far
        for scope in _scopes(*_names(row)):
            self._held[scope] = self._held[scope].plus(row.shown, row.clicks)
        if is_total(row.cells["arm"]):
            self._footers.append(row.number)
        return True

    def held_back(self, labelled: Sequence[int]) -> Iterator[tuple[CountRow, bool]]:
        """Yield each row that was held back, with whether it is a total.

        `labelled` are the numbers of the rows that are already known to be totals.
        """
        for arm, segment, shown, clicks in self._plain_rows if self._doubtful else ():
            for scope in filter(self._held.__contains__, _scopes(arm, segment)):
                self._plain[scope] = self._plain[scope].plus(shown, clicks)
        totals = {*labelled, *(self._footers if len(self._footers) > 1 else ())}
        for row, above in self._doubtful:
            if self._is_a_sum(row, above) or self._is_a_footer(row, totals):
                totals.add(row.number)
            yield row, row.number in totals

    def _is_a_sum(self, row: CountRow, above: Sum) -> bool:
        """Whether it adds up the rows just above, or those of the table, its arm or its segment."""
        whole, of_its_arm, of_its_segment = _scopes(*_names(row))
        sums = [above, self._plain[whole], self._plain[of_its_segment]]
        if _has_a_doubtful_name(row):  # and so may the arms that it adds up
            for scope in whole, of_its_arm, of_its_segment:
                rows, shown, clicks = map(add, self._plain[scope], self._held[scope])
                sums.append(Sum(rows - 1, shown - row.shown, clicks - row.clicks))
        counts = (row.shown, row.clicks)
        of_several = any(total.rows > 1 and total[1:] == counts for total in sums)
        return of_several or self._plain[of_its_arm][1:] == counts

    def _is_a_footer(self, row: CountRow, totals: set[int]) -> bool:
        """Whether it is a footer like "Total: Account", which also counts rows not shown."""
        if not is_total(row.cells["arm"]):
            return False
        has_a_dash = any(cell.strip() == "--" for cell in row.whole)
        plain_rows = self._plain[()]
        above_all = plain_rows.rows > 1 and row.shown > plain_rows.shown
        return has_a_dash or above_all or row.number - 1 in totals


class TotalsByTest:
    """Like `Totals`, for a file of many tests, where a total is that of one test's rows."""

    def __init__(self) -> None:
        self._rows = defaultdict[str, list[CountRow]](list)  # by test
        self._doubtful: dict[int, str] = {}  # each one's test, by its number

    def holds_back(self, row: CountRow) -> bool:
        self._rows[test := row.cells["segment"]].append(row)
        if doubtful := bool(MAY_BE_A_TOTAL.fullmatch(plain(row.cells["arm"]))):
            self._doubtful[row.number] = test
        return doubtful

    def held_back(self, labelled: Sequence[int]) -> Iterator[tuple[CountRow, bool]]:
        for test in dict.fromkeys(self._doubtful.values()):
            totals = Totals()
            for row in self._rows[test]:
                totals.holds_back(row)
            yield from (
                (held, is_a_total)
                for held, is_a_total in totals.held_back(labelled)
                if held.number in self._doubtful
            )


def _names(row: CountRow) -> tuple[str, str]:
    """A row's arm and segment, as written."""
    return row.cells["arm"], row.cells.get("segment", "")


def _scopes(arm: str, segment: str) -> tuple[tuple[str, ...], ...]:
    """Keys for the sets of rows that a total may add up: the table, an arm and a segment."""
    return (), ("arm", name_key(arm)), ("segment", name_key(segment))


def _has_a_doubtful_name(row: CountRow) -> bool:
    segment = row.cells.get("segment")
    return _is_doubtful(row.cells["arm"]) or (segment is not None and _is_doubtful(segment))


def _is_doubtful(name: str) -> bool:
    """Whether a name could label a total: it is blank, or worded like "All ads"."""
    return is_blank(name) or bool(MAY_BE_A_TOTAL.fullmatch(plain(name)))


def _has_the_label_elsewhere(row: CountRow) -> bool:
    """Whether any cell says "Total", as the date may in the row after an arm's days."""
    return mentions_a_total("".join(row.whole)) and any(map(is_total, row.whole))
