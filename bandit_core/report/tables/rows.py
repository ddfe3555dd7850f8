"""Writing rows as JSON, and as CSV in which no text can run as a formula."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

FORMULA_STARTS = ("=", "+", "-", "@")

Row = Mapping[str, object]


def json_lines(rows: Iterable[Row]) -> Iterator[str]:
    """Write the rows as one JSON list, yielding its text a row at a time."""
    yield "["
    for index, row in enumerate(rows):
        yield ("," if index else "") + "\n" + json.dumps(row)
    yield "\n]\n"


class _Echo:
    """A stand-in for a file, which makes a `csv` writer return each line."""

    def write(self, line: str) -> str:
        return line


def csv_lines(rows: Iterable[Row], columns: Sequence[str] = ()) -> Iterator[str]:
    """Write the rows as lines of CSV, header first.

    With no columns named, they are the first row's, and no rows make no lines.
    """
    writer = csv.writer(_Echo())
    if columns:
        yield writer.writerow(columns)
    for row in rows:
        if not columns:
            yield writer.writerow(columns := list(row))
        yield writer.writerow([as_text(row[name]) for name in columns])


def as_text(value: object) -> object:
    """Make a value safe for a spreadsheet's cell.

    A list becomes JSON, and text that could run as a formula gets an apostrophe in front.
    """
    if isinstance(value, list):
        return json.dumps(value)
    if isinstance(value, str) and (
        value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value
