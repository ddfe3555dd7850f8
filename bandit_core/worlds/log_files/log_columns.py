"""How a log is to be read: the settings for it, and guesses for those that are not given."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from pydantic import BaseModel, ConfigDict

from bandit_core.errors import InputError
from bandit_core.settings import setting, settings_of
from bandit_core.worlds.log_files.cells import is_total, name_key, plain, read_click
from bandit_core.worlds.log_files.table_file import Line, Table, column_key

KINDS = ("arm", "click", "impressions", "segment", "delay")
NO_COLUMN, FIRST_ROWS = "none", 1_000
GUESSED = "Its usual names are guessed"
# For a column that tells tests apart, the likelier first.
TEST_COLUMNS = (
    r"(.*_|a/?b|split)?(test|experiment|exp|trial)(_?(id|name|no|number|key))?",
    r"(.*_)?(test|experiment).*",
)
CAMPAIGN = r"(campaign|ad_?(set|group))(_(id|name))?"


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
        None, "Keep only the rows where", "Keep only the rows with one value, as in test=7."
    )
    pool_tests: bool | None = setting(
        None,
        "Pool the tests",
        "Add up a file's several tests. An arm that loses every test may then look the best.",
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
        """By kind, those that are to be read."""
        named = {kind: getattr(self, f"{kind}_column") for kind in KINDS}
        return {kind: None if it and plain(it) == NO_COLUMN else it for kind, it in named.items()}

    def title(self, file: str) -> str:
        return " ".join(f"{file}{f', {self.where}' * bool(self.where)}".split())[:120]


LOG_SETTINGS = settings_of(LogFile)


def guessed_columns(table: Table, how: LogFile) -> dict[str, str]:
    """By kind, for those that are not given."""
    guessed = {kind: table.guess(kind) for kind in KINDS if not getattr(how, f"{kind}_column")}
    found = {kind: it for kind, it in guessed.items() if it and it not in how.columns.values()}
    arm, click = (how.columns[kind] or found.get(kind) for kind in ("arm", "click"))
    if arm and click and "impressions" in found and _has_a_row_an_impression(table, arm, click):
        del found["impressions"]
    return found


def _has_a_row_an_impression(table: Table, arm: str, click: str) -> bool:
    """Every click is a yes or a no, and some arm comes twice."""
    arm_at = table.position(arm, "arm", "--arm-column")
    click_at = table.position(click, "click", "--click-column")
    arms, is_click = Counter[str](), cache(lambda cell: read_click(cell) is not None)
    for _, row in table.rows():
        if not is_click(row[click_at]):
            return False
        arms[row[arm_at]] += 1
    return len(arms) < arms.total()


def _columns_named(table: Table, how: LogFile, patterns: Sequence[str]) -> list[str]:
    """Those that match the first pattern that any does, and are not read as anything else."""
    used = {column_key(it) for it in how.columns.values() if it}
    unused = [it for it in dict.fromkeys(table.columns) if column_key(it) not in used]
    named = ([it for it in unused if re.fullmatch(name, column_key(it))] for name in patterns)
    return next(filter(None, named), [])


def column_of_tests(table: Table, how: LogFile) -> str | None:
    """The one by which the kept rows are of several tests, if any.

    A column with one arm for each value, such as a test's group, only names the arms. Campaigns
    are tests where the same arms meet in more than one.
    """
    if not how.arm_column:
        return None
    for column in _columns_named(table, how, TEST_COLUMNS):
        # The first rows mostly show it, which spares a large file a reading.
        for most in (FIRST_ROWS, None):
            pairs = _values_and_arms(table, column, how, most)
            # A blank is no test's name, but merged cells leave one beside a test's other arms.
            if 1 < len({test for test, _ in pairs if test}) < len(pairs):
                return column
    for column in _columns_named(table, how, [CAMPAIGN]):
        campaigns_of = Counter(arm for it, arm in _values_and_arms(table, column, how) if it)
        if sum(count > 1 for count in campaigns_of.values()) > 1:
            return column
    return None


def _values_and_arms(
    table: Table, column: str, how: LogFile, most: int | None = None
) -> set[tuple[str, ...]]:
    at, arm = (table.position(it, "", "--where") for it in (column, how.arm_column))
    cells = {(row[at], row[arm]) for _, row in islice(kept_rows(table, how.where), most)}
    named = (it for it in cells if it[1].strip() and not any(map(is_total, it)))
    return {tuple(map(name_key, it)) for it in named}


def values_of(table: Table, column: str, where: str | None = None) -> list[str]:
    """The different ones, as they are first written."""
    at, spellings = table.position(column, "", "--where"), dict[str, str]()
    for cell in dict.fromkeys(row[at] for _, row in kept_rows(table, where)):
        if cell.strip() and not is_total(cell):
            spellings.setdefault(name_key(cell), cell.strip())
    return list(spellings.values())


def count_tests(table: Table, how: LogFile) -> int:
    """Those that are pooled, among the rows that are kept."""
    column = column_of_tests(table, how) if how.pool_tests else None
    return max(len(values_of(table, column, how.where)), 1) if column else 1


def kept_rows(table: Table, where: str | None) -> Iterator[Line]:
    if where is None:
        yield from table.rows()
        return
    column, equals, value = where.partition("=")
    if not equals:
        raise InputError("where: write COLUMN=VALUE, as in test=7.")
    at, found, key_of = table.position(column, "", "--where"), False, cache(name_key)
    of_tests = table.columns[at] in _columns_named(table, LogFile(), TEST_COLUMNS)
    for number, row in table.rows():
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
