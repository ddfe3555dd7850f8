"""How a log is to be read: the settings for it, and guesses for those that are not given."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache

from pydantic import BaseModel, ConfigDict

from bandit_core.errors import InputError
from bandit_core.settings import setting, settings_of
from bandit_core.worlds.log_files.cells import is_total, name_key, plain, read_click
from bandit_core.worlds.log_files.table_file import Line, Table, column_key

KINDS = ("arm", "click", "impressions", "segment", "delay")
NO_COLUMN = "none"
GUESSED = "Its usual names are guessed"
PLAINLY_A_TEST = r"(.*_|a/?b|split)?(test|experiment|exp|trial)(_?(id|name|no|number|key))?"
ABOUT_A_TEST = r"(.*_)?(test|experiment).*"


class LogFile(BaseModel):
    """The settings for reading a log, which are no part of the set-up that it makes."""

    model_config = ConfigDict(frozen=True)

    arm_column: str | None = setting(None, "Arm column", f"The log's column of arms. {GUESSED}.")
    click_column: str | None = setting(
        None, "Click column", f"The log's column of clicks. {GUESSED}."
    )
    impressions_column: str | None = setting(
        None, "Impressions column", f"Where the log has a row an arm, with counts. {GUESSED}."
    )
    segment_column: str | None = setting(
        None,
        "Segment column",
        f"The log's kinds of reader, each with its own rates. {GUESSED}, unless it is none.",
    )
    delay_column: str | None = setting(
        None, "Delay column", f"The log's own delays, in rounds. {GUESSED}, unless it is none."
    )
    test_column: str | None = setting(
        None,
        "Test column",
        f"In a file of many tests, each seed plays one. {GUESSED}. With --arms, it plays that many "
        "arms of each test that has them.",
    )
    where: str | None = setting(
        None,
        "Keep only the rows where",
        "Keep only the rows with one value, as in test=7. Put a semicolon between several.",
    )
    pool_tests: bool | None = setting(
        None,
        "Pool the tests",
        "Add up each arm's rows, whatever the other columns say. With a test column, that is "
        "within each test. An arm that loses every test may then look the best.",
    )
    match_case: bool | None = setting(
        None, "Capitals matter", "Take names that differ only in capitals for different arms."
    )
    sheet: str | None = setting(None, "Sheet", "The sheet of a workbook that holds the log.")
    encoding: str | None = setting(
        None,
        "Encoding",
        "Of a text file that is not UTF-8. Excel's Western CSV is cp1252, and its Unicode text is "
        "utf-16.",
    )
    keep_largest: int | None = setting(
        None, "Keep the largest arms", "Keep only this many of the log's arms."
    )
    min_impressions: int | None = setting(
        None,
        "Fewest impressions",
        "Leave out each arm with fewer. Unless it is given, an arm is left out if it has too few "
        "to give it a rate, and far fewer than another arm.",
        ge=0,
    )

    @property
    def columns(self) -> dict[str, str | None]:
        """The name of the column to read for each kind, or None where there is none."""
        named = {kind: getattr(self, f"{kind}_column") for kind in KINDS}
        return {
            kind: None if column and plain(column) == NO_COLUMN else column
            for kind, column in named.items()
        }

    def title(self, file: str) -> str:
        """The log's name in a label: its file, and any condition on its rows."""
        title = f"{file}, {self.where}" if self.where else file
        return " ".join(title.split())[:120]


LOG_SETTINGS = settings_of(LogFile)


def guessed_columns(table: Table, how: LogFile) -> dict[str, str]:
    """Guess a column for each kind that the user did not name, where one looks likely."""
    guessed = {kind: table.guess(kind) for kind in KINDS if not getattr(how, f"{kind}_column")}
    found = {
        kind: column
        for kind, column in guessed.items()
        if column and column not in how.columns.values()
    }
    arm, click = (how.columns[kind] or found.get(kind) for kind in ("arm", "click"))
    if arm and click and "impressions" in found and _has_a_row_an_impression(table, arm, click):
        del found["impressions"]
    return found


def _has_a_row_an_impression(table: Table, arm: str, click: str) -> bool:
    """Whether each row is one impression: every click is a yes or a no, and some arm recurs."""
    arm_at = table.position(arm, "arm", "--arm-column")
    click_at = table.position(click, "click", "--click-column")
    arms = Counter[str]()
    is_click = cache(lambda cell: read_click(cell) is not None)
    for _, row in table.rows():
        if not is_click(row[click_at]):
            return False
        arms[row[arm_at]] += 1
    return len(arms) < arms.total()


def values_of(table: Table, column: str, where: str | None = None) -> list[str]:
    """A column's different values, as first written, leaving out blanks and totals."""
    at = table.position(column, "", "--where")
    spellings = dict[str, str]()
    for cell in dict.fromkeys(row[at] for _, row in kept_rows(table, where)):
        if cell.strip() and not is_total(cell):
            spellings.setdefault(name_key(cell), cell.strip())
    return list(spellings.values())


def kept_rows(table: Table, where: str | None) -> Iterator[Line]:
    """The rows that meet every condition of `where`."""
    rows = table.rows()
    # A value may hold a semicolon too, but then no column's name and equals sign follow it.
    for condition in re.split(r";(?=[^;=]+=)", where) if where is not None else ():
        rows = _meeting(table, rows, condition)
    return rows


def _meeting(table: Table, rows: Iterator[Line], condition: str) -> Iterator[Line]:
    """Yield the rows that meet one COLUMN=VALUE condition. It is an error if none does."""
    column, equals, value = condition.partition("=")
    if not equals:
        raise InputError("where: write COLUMN=VALUE, as in test=7.")
    at = table.position(column, "", "--where")
    found = False
    key_of = lru_cache(1_000)(name_key)
    of_tests = re.fullmatch(f"{PLAINLY_A_TEST}|{ABOUT_A_TEST}", column_key(column))
    for number, row in rows:
        if of_tests and not row[at].strip() and not any(map(is_total, row)):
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
