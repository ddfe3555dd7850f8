"""Finding the table in a file, as people really save one: delimited text, or a workbook."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO
from zipfile import ZipFile

from bandit_core.errors import InputError
from bandit_core.worlds.log_files.cells import (
    CLICK_EVENTS,
    CLICKS,
    VIEW_EVENTS,
    is_figure,
    is_total,
    plain,
    read_count,
)

MAX_BYTES, LOOKED_AT = 200_000_000, 60
SEPARATORS = ",;\t|"
ZIP, OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
OPENS_WITH_A_QUOTE = re.compile(r'(?<![^\t])"[^"\t\n]+" *[^"\s][^\t\r\n]*')
# Patterns for a column's name, as `column_key` spells it. The earlier is the likelier.
USUAL_NAMES = {
    "arm": (
        *("arm", "arm_id", "item_id", "item", "story", "article", "variant", "ad"),
        *("headline", "subject", "subject_line", "title", "variation", "page_title", "name"),
        r"(ad|creative|variant|variation|item|item_promotion|promotion|post|email)_(name|title)",
        r"(ad_)?(headline|creative|asset)(_1|_text)?",
        r"search_(term|keyword|query)|keyword(_text)?|(top_)?quer(y|ies)",
        r"ad_?(group|set)(_name)?",
        r"campaign(_name)?",
        r"(landing_|top_)?pages?",
        r"(test_|ab_)?group",
    ),
    "click": (
        *("click", "clicked", "is_click", "clicks", "link_clicks"),
        r"(\w+_){0,3}clicks(_\(\w+\))?|items_clicked_in_\w+",
        *("reward", "converted", "conversions", "total_?value"),
    ),
    "delay": ("delay", "delay_rounds"),
    "impressions": (
        *("impressions", "impr", "views", "visitors", "readers", "shown"),
        *("delivered", "recipients", "sent"),
        r"(\w+_){0,3}(impressions|views|deliveries)(_\(\w+\))?|items_viewed_in_\w+",
        r"emails_(delivered|sent)|sends|sessions|users",
    ),
    "segment": ("segment",),
}
NOT_A_COUNT = re.compile(r"(^|_)(cost|per|rate|share|avg|average|invalid)(_|$)")
IDS, STORIES = r"variant|variation|item_id", r"story|article|item"
WORDS = (r"headline|subject(_line)?", r"title|(ad|item|variant)_name")  # readers saw the first
NO_HEADER = (
    "The table seems to have no header. Put a row above it that names its columns, as in "
    "headline, impressions, clicks."
)

Line = tuple[int, list[str]]  # a row, with its number in the file
Lines = Callable[[], Iterator[Line]]


def column_key(name: str) -> str:
    """Normalise a column's name for matching: "Link Clicks" becomes "link_clicks"."""
    return "_".join(plain(name).replace("-", " ").split()).rstrip(".")


def _named(columns: Sequence[str], patterns: Iterable[str]) -> Iterator[int]:
    """The positions of the columns whose names match a pattern, in the patterns' order."""
    keys = [re.sub(r"^(#|no\.?|number)_of_", "", column_key(column)) for column in columns]
    for pattern in patterns:
        for at, key in enumerate(keys):
            if re.fullmatch(pattern, key) and not NOT_A_COUNT.search(key):
                yield at


def _event_columns(rows: Sequence[list[str]]) -> list[int]:
    """The places of the columns in which more than one row is called a view."""
    views = Counter(at for row in rows for at, cell in enumerate(row) if plain(cell) in VIEW_EVENTS)
    return [at for at, count in views.items() if count > 1]


@dataclass(frozen=True)
class Table:
    """A table found in a file: its header, its first rows, and a way to read all its lines."""

    lines: Lines
    separator: str  # empty in a workbook
    header_line: int
    columns: list[str]
    first_rows: list[list[str]]
    sheet: str = ""

    def guess(self, kind: str) -> str | None:
        """The column that is likeliest to be of this kind, if any."""
        events = _event_columns(self.first_rows) if kind == "click" else []
        if (found := next(chain(_named(self.columns, USUAL_NAMES[kind]), events), None)) is None:
            return None
        has_counts = any(True for _ in _named(self.columns, USUAL_NAMES["impressions"]))
        if found in _named(self.columns, [IDS, STORIES] if has_counts else [IDS]):
            # An arm goes by its words, unless that would make one arm of two. A story is the arm,
            # unless it has several headlines.
            fewest = self._different(found) + (found in _named(self.columns, [STORIES]))
            worded = (at for at in _named(self.columns, WORDS) if self._different(at) >= fewest)
            found = next(worded, found)
        return self.columns[found] if found < len(self.columns) else None

    def has_events(self, column: int) -> bool:
        """Whether the column says of each row that it is a view or a click."""
        return column in _event_columns(self.first_rows)

    def _different(self, at: int) -> int:
        """Count the different values that a column has in the first rows."""
        return len({plain(row[at]) for row in self.first_rows if at < len(row)})

    def position(self, name: str | None, kind: str, flag: str) -> int:
        """The index of the one column with this name, or an error that says to use `flag`."""
        found = [
            at
            for at, column in enumerate(self.columns)
            if name and column_key(column) == column_key(name)
        ]
        if len(found) != 1:
            problem = (
                f"{len(found) or 'no'} columns named {name}"
                if name
                else f"no obvious {kind} column"
            )
            columns = ", ".join(filter(None, self.columns[:30]))
            raise InputError(f"The log has {problem}. Choose one ({flag}) from: {columns}.")
        return found[0]

    def rows(self) -> Iterator[Line]:
        """Yield the numbered rows below the header, each at least as wide as it."""
        width = 1 + max(at for at, name in enumerate(self.columns) if name)
        last = self.header_line
        for number, row in self.lines():
            if number <= self.header_line:
                continue
            if not self.separator:
                yield number, row + [""] * (width - len(row))
                continue
            if number > last + 1:
                self._refuse_swallowed_rows(number, row, width)
            last = number
            if len(row) != width and not _has_only_a_label_more(row, width):
                quote = f' Put quotes round a cell that has "{self.separator}" in it.'
                advice = quote if len(row) > width else ""
                raise InputError(
                    f"Row {number} has {len(row)} cells, and the header has {width}.{advice}"
                )
            yield number, row

    def _refuse_swallowed_rows(self, number: int, row: list[str], width: int) -> None:
        """Raise an error if a quote that was left open took the rows after it into one cell."""
        inner = [line for cell in row for line in cell.splitlines()[1:]]
        broken = [line for cell in row if "\n" in cell for line in cell.splitlines()]
        if any(line.count(self.separator) >= width - 1 for line in [*inner, *broken]):
            raise InputError(
                f"Row {number - len(inner)} opens a quote that takes in the rows after it. Close "
                "the quote, or remove it."
            )


def _has_only_a_label_more(row: list[str], width: int) -> bool:
    """Whether a row is too wide only by cells that are blank or say "Total"."""
    return len(row) > width and all(is_total(cell) or not cell.strip() for cell in row[width:])


def read_table(
    file: BinaryIO,
    wanted: Iterable[str | None] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Find the table in a file of delimited text, or in a workbook.

    The header is the row with the most `wanted` or usual names, or the last above the data.
    """
    if file.seek(0, 2) > MAX_BYTES:
        raise InputError("The log is over 200 MB, the limit. Keep only the columns that it needs.")
    file.seek(0)
    known = [re.escape(column_key(name)) for name in wanted if name]
    known += chain(*USUAL_NAMES.values())
    tables = list[Table]()
    errors = []
    for lines, separator, title in _readings(file.read(), sheet, encoding):
        try:
            tables += _tables(lines, separator, title)
        except InputError as error:
            errors.append(error)
    if not tables:
        raise next(iter(errors), None) or InputError(
            "No table was found. The log needs a header, and then a row an impression with a click "
            "of 0 or 1, or a row an arm with its impressions and clicks. A log of events needs the "
            "words view and click."
        )

    def likelihood(table: Table) -> tuple[int, bool, bool, int]:
        below = table.first_rows[0]
        names = table.columns
        heads_data = any(map(is_figure, below)) and len(below) == len(names)
        usual = len(set(_named(names, known)))
        return usual, not any(map(is_figure, names)), heads_data, len(names)

    table = max(tables, key=likelihood)
    usual, all_words, *_ = likelihood(table)
    if not (usual > 1 or all_words or table.guess("arm")):
        return _with_a_header(table)
    if not table.columns[0] and any(row[0].strip() for row in table.first_rows):
        return replace(
            table, columns=["column 1", *table.columns[1:]]
        )  # an index, as pandas writes
    return table


def _with_a_header(table: Table) -> Table:
    """Name the columns of a table that has no header, if they are a name and two counts."""
    lines = [line for line in islice(table.lines(), LOOKED_AT) if sum(map(bool, line[1])) > 1]
    rows = [row for _, row in lines]
    try:
        [name] = (at for at, cell in enumerate(rows[0]) if not is_figure(cell.strip(" %") or "0"))
        one, other = (at for at, cell in enumerate(rows[0]) if is_figure(cell))
        counts = [
            [read_count(row[at], table.separator == ";") for at in (one, other)] for row in rows
        ]
        [larger] = {one if a > b else other for a, b in counts if a != b}
    except (ValueError, IndexError):
        raise InputError(NO_HEADER) from None
    names = {name: "headline", one: "clicks", other: "clicks"} | {larger: "impressions"}
    columns = [names.get(at, cell and "percent") for at, cell in enumerate(rows[0])]
    return replace(table, header_line=lines[0][0] - 1, columns=columns, first_rows=rows)


def _tables(lines: Lines, separator: str, sheet: str) -> Iterator[Table]:
    """Yield a candidate table for each possible header: a row of words with figures below it."""
    first = list(islice(lines(), LOOKED_AT))
    last_figure = max(
        (at for at, (_, row) in enumerate(first) if any(map(is_figure, row))), default=0
    )
    if events := _event_columns([row for _, row in first]):  # whose first row ends the search
        names = (*VIEW_EVENTS, *CLICK_EVENTS)
        column = ((at, row[events[0]]) for at, (_, row) in enumerate(first) if row[events[0] :])
        last_figure = next(at for at, cell in column if plain(cell) in names) or last_figure
    for at, (number, row) in enumerate(first[:last_figure]):
        cells = [cell.strip() for cell in row]
        if sum(map(bool, cells)) >= 2 and not any(plain(cell) in CLICKS for cell in cells):
            yield Table(
                lines, separator, number, cells, [below for _, below in first[at + 1 :]], sheet
            )


def _readings(
    data: bytes, sheet: str | None, encoding: str | None
) -> Iterator[tuple[Lines, str, str]]:
    """Yield each way to read the file: its lines, with their separator or their sheet."""
    if data.startswith(OLD_EXCEL):
        raise InputError("This is an old or a locked Excel file. Save it as .xlsx or as CSV.")
    if data.startswith(ZIP):
        titles = sheets_of(data)
        chosen = [title for title in titles if sheet is None or plain(title) == plain(sheet)]
        if not chosen:
            raise InputError(f"sheet: the workbook has these: {', '.join(titles)}.")
        yield from ((partial(_sheet_lines, data, title), "", title) for title in chosen)
        return
    if sheet is not None:
        raise InputError("sheet: only an .xlsx file has sheets. Leave it out.")
    yield from (
        (partial(_text_lines, data, encoding, separator), separator, "") for separator in SEPARATORS
    )


def _text_lines(data: bytes, encoding: str | None, separator: str) -> Iterator[Line]:
    """Yield each row of text that holds anything, decoding as it goes: the text may be large."""
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8", newline="")
    except (LookupError, ValueError):
        raise InputError("encoding: name one such as utf-8, cp1252 or utf-16.") from None
    try:
        lines: Iterable[str] = chain([text.readline().removeprefix("\ufeff")], text)
        if (
            separator == "\t"
        ):  # pasted cells are not quoted, so a quote that opens one is part of it
            lines = (OPENS_WITH_A_QUOTE.sub(_quoted, line) for line in lines)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in reader:
            if "".join(row).strip(" \t\xa0-:"):  # dashes are the rule under a typed table's header
                yield reader.line_num, row
    except UnicodeError:
        raise InputError(
            f"The log is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8 or as .xlsx, or name "
            "its encoding (--encoding): cp1252 for Excel's Western CSV, utf-16 for its Unicode "
            "text, or cp1251 for Cyrillic."
        ) from None
    except csv.Error as error:
        raise InputError(
            f"Row {reader.line_num} cannot be read: {error}. Check its quotes."
        ) from None


def _quoted(cell: re.Match[str]) -> str:
    return '"{}"'.format(cell[0].replace('"', '""'))


def sheets_of(data: bytes) -> list[str]:
    """The titles of a workbook's visible sheets. Any other file has none."""
    if not data.startswith(ZIP):
        return []
    with _workbook(data) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _sheet_lines(data: bytes, title: str) -> Iterator[Line]:
    with _workbook(data) as book:
        (sheet := book[title]).reset_dimensions()  # which some programs write wrongly
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            if "".join(row := ["" if value is None else str(value) for value in values]).strip():
                yield number, row


@contextmanager
def _workbook(data: bytes) -> Iterator[Any]:
    """Open an .xlsx file for reading, and turn any failure into an `InputError`."""
    import openpyxl  # slow to import

    try:
        if sum(member.file_size for member in ZipFile(io.BytesIO(data)).infolist()) > MAX_BYTES:
            raise InputError(
                "The workbook unpacks to over 200 MB, the limit. Save its table as CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # of styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        with closing(book):
            yield book
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can raise almost anything
        raise InputError(
            f"The file is not a whole .xlsx workbook ({error}). Save it again."
        ) from None
