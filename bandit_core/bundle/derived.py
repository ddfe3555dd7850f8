"""Checking a bundle's tables and plans against what its log gives. Layout is no part of it."""

import csv
import tomllib
from codecs import iterdecode
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

from bandit_core.bundle.format import DECIMALS, TOLERANCE, plan_file
from bandit_core.bundle.mismatch import Mismatch, expect
from bandit_core.bundle.read import Bundle
from bandit_core.report.tables.rows import Row, as_text
from bandit_core.studies.frozen import CAPS, LEFT_OUT, frozen_fields
from bandit_core.studies.plan import Fields, Plan


def check_table(bundle: Bundle, name: str, rows: Iterator[Row]) -> None:
    """Raise Mismatch unless the bundle's CSV file `name` agrees with `rows`, from its log."""
    reader = csv.reader(iterdecode(bundle.lines(name), "utf-8-sig", "replace"))
    try:
        header = next(reader, [])
        _check_header(bundle, name, header)
        for cells, row in zip_longest(reader, rows):
            where = f"{name}, line {reader.line_num}"
            if cells is None or row is None:
                raise Mismatch(f"{where}: the table has other rows than the log gives.")
            if not header:  # which only a table with no rows may lack
                raise Mismatch(f"{name}: it has no header.")
            expect(where, "number of cells", len(cells), len(header))
            for column, cell in zip(header, cells, strict=True):
                if column == "run" and cell != row.get(column):
                    raise Mismatch(f"{where}: it is of another run. Rows must keep their order.")
                if column in row:
                    _check_cell(where, column, cell, row[column])
    except csv.Error as error:
        raise Mismatch(f"{name}, line {reader.line_num}: it cannot be read ({error}).") from None


def _check_header(bundle: Bundle, name: str, header: list[str]) -> None:
    """Raise Mismatch if a column is repeated, or one that the format requires is missing."""
    if len(set(header)) < len(header):
        raise Mismatch(f"{name}: it has a column twice.")
    needed = bundle.manifest.traits.columns.get(name, "").split()
    absent = [column for column in needed if column not in header]
    if header and absent:  # one with no rows is empty
        raise Mismatch(f"{name}: it lacks the column {absent[0]}.")


def _check_cell(where: str, column: str, cell: str, value: object) -> None:
    """Raise Mismatch unless the cell holds the value, allowing for a number's rounding."""
    if isinstance(value, int | float):
        with suppress(ValueError):
            if abs(float(cell) - value) <= TOLERANCE:
                return
    value = round(value, DECIMALS) if isinstance(value, float) else value
    expect(where, column, cell, "" if value is None else str(as_text(value)))


def check_plan(bundle: Bundle, plan: Plan) -> None:
    """Raise Mismatch unless the bundle's plan file states this plan and its caps."""
    name = plan_file(plan.id)
    try:
        fields = Fields.model_validate(LEFT_OUT | tomllib.loads(bundle.text(name)))
    except (ValueError, RecursionError):
        raise Mismatch(f"{name}: it is not a plan.") from None
    expect(name, "plan", frozen_fields(fields), frozen_fields(plan.fields))
    for cap in CAPS:
        expect(name, cap, getattr(fields, cap), getattr(plan.fields, cap))
