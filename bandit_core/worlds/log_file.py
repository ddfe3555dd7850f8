"""Reading a table of impressions, as people really save one."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any, BinaryIO, cast
from unicodedata import normalize

from bandit_core.errors import InputError
from bandit_core.worlds import make_setup
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.episode import MAX_HORIZON, MIN_ARMS
from bandit_core.worlds.log import LogSetup, Tally, tally_text

MAX_BYTES, MAX_NAMES, LOOKED_AT = 200_000_000, 20_000, 60
CLICKS = dict.fromkeys(["1", "1.0", "1,0", "true", "yes"], True)
CLICKS |= dict.fromkeys(["0", "0.0", "0,0", "false", "no"], False)
NEVER = ("never", "lost", "inf")
USUAL_NAMES = {
    "arm": ("arm", "arm_id", "item_id", "item", "action", "story", "article", "variant", "ad"),
    "click": ("click", "clicked", "is_click", "clicks", "reward", "converted"),
    "delay": ("delay", "delay_rounds"),
}

Line = tuple[int, list[str]]  # a row, with its number in the file
Counts = Counter[tuple[str, bool, int]]  # of (arm, clicked, delay)


@dataclass(frozen=True)
class Layout:
    separator: str
    header_line: int
    columns: list[str]
    first_rows: list[list[str]]

    def guess(self, kind: str) -> str | None:
        names = [_plain(column) for column in self.columns]
        return next(
            (self.columns[names.index(it)] for it in USUAL_NAMES[kind] if it in names), None
        )

    def position(self, kind: str, name: str | None) -> int:
        name = name or self.guess(kind) or ""
        found = [
            at for at, column in enumerate(self.columns) if name and _plain(column) == _plain(name)
        ]
        if len(found) != 1:
            problem = (
                f"has {len(found)} columns named {name}"
                if name
                else f"has no obvious {kind} column"
            )
            columns = ", ".join(filter(None, self.columns[:30]))
            raise InputError(f"The log {problem}. Choose one (--{kind}-column) from: {columns}.")
        return found[0]


def _plain(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def _lines(file: BinaryIO, separator: str) -> Generator[Line]:
    file.seek(0)
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    try:
        yield from ((reader.line_num, row) for row in reader if any(map(str.strip, row)))
    except UnicodeDecodeError:
        raise InputError("The log is not UTF-8 text. Save it as CSV UTF-8.") from None
    except csv.Error as error:
        raise InputError(
            f"Row {reader.line_num} cannot be read: {error}. Check its quotes."
        ) from None
    finally:
        text.detach()  # or it would close the caller's file


def read_layout(file: BinaryIO) -> Layout:
    """The header is the last row of words above the first row that holds a click."""
    if file.seek(0, 2) > MAX_BYTES:
        raise InputError("The log is over 200 MB, the limit. Keep only the columns that it needs.")
    layouts, errors = list[Layout](), []
    for separator in ",;\t":
        try:
            with closing(_lines(file, separator)) as lines:
                layouts += _layouts(separator, list(islice(lines, LOOKED_AT)))
        except InputError as error:
            errors.append(error)
    if not layouts:
        raise next(iter(errors), None) or InputError(
            "No table was found. The log needs a header, then a row an impression, with a click "
            "column of 0/1, true/false or yes/no, split by commas, semicolons or tabs."
        )
    return max(layouts, key=lambda layout: len(layout.columns))


def _layouts(separator: str, lines: list[Line]) -> Iterator[Layout]:
    above: list[Line] = []
    for at, (number, row) in enumerate(lines):
        cells = [cell.strip() for cell in row]
        if not any(cell.casefold() in CLICKS for cell in cells):
            above += [(number, cells)] * (sum(map(bool, cells)) >= 2)
        elif above and len(cells) >= 2:
            # A first row with a bad click also holds only words, so a usual name decides.
            usual = {name for names in USUAL_NAMES.values() for name in names}
            header = max(reversed(above), key=lambda line: len(usual & set(map(_plain, line[1]))))
            yield Layout(separator, *header, [row for _, row in lines[at : at + 5]])
            return


def count_rows(
    file: BinaryIO, arm_column: str | None, click_column: str | None, delay_column: str | None
) -> Counts:
    layout = read_layout(file)
    used = [layout.position("arm", arm_column), layout.position("click", click_column)]
    used += [layout.position("delay", delay_column)] if delay_column else []
    if len(set(used)) < len(used):
        raise InputError("The arm, click and delay columns must be different ones.")
    width, pick = len(layout.columns), itemgetter(*used)
    parsed: dict[tuple[str, ...], tuple[str, bool, int]] = {}
    counts, names = Counts(), set()
    with closing(_lines(file, layout.separator)) as lines:
        for number, row in lines:
            if number <= layout.header_line:
                continue
            if len(row) != width and (len(row) <= max(used) or any(map(str.strip, row[width:]))):
                raise InputError(f"Row {number} has {len(row)} cells, and the header has {width}.")
            if (cells := pick(row)) not in parsed:
                parsed[cells] = _parse(number, *cells)
                names.add(parsed[cells][0])
                if len(names) > MAX_NAMES:
                    raise InputError(
                        f"The arm column has over {MAX_NAMES:,} values. Choose another."
                    )
            counts[parsed[cells]] += 1
    return counts


def _parse(number: int, arm: str, click: str, delay: str = "0") -> tuple[str, bool, int]:
    arm, click, delay = (
        " ".join(normalize("NFKC", cell).casefold().split()) for cell in (arm, click, delay)
    )
    if not arm:
        raise InputError(f"Row {number} has no arm. Fill it in, or delete the row.")
    if click not in CLICKS:
        raise InputError(
            f"Row {number} has the click {click[:40]!r}. Write 0/1, true/false or yes/no."
        )
    if delay not in NEVER and not re.fullmatch(r"[0-9]{1,18}([.,]0{1,2})?", delay):
        raise InputError(
            f"Row {number} has the delay {delay[:40]!r}. Write a whole number of rounds, or never."
        )
    rounds = MAX_HORIZON if delay in NEVER else int(re.split("[.,]", delay)[0])
    return re.sub(r"^([0-9]+)\.0$", r"\1", arm), CLICKS[click], min(rounds, MAX_HORIZON)


def log_setup(
    counts: Counts, fields: Mapping[str, Any], keep_largest: int | None = None
) -> LogSetup:
    """`fields` are the other settings, such as the horizon."""
    if fields.get("world") not in (None, "clicks", "log") or fields.get("rates"):
        raise InputError("A log brings its own fixed rates, so leave out the world and the rates.")
    if keep_largest is not None and keep_largest < MIN_ARMS:
        raise InputError(f"keep_largest: keep at least {MIN_ARMS} arms.")
    horizon = min(max(fields.get("horizon") or ClickSetup().horizon, 0), MAX_HORIZON)
    kinds: dict[str, Counter[tuple[bool, int]]] = defaultdict(Counter)
    for (name, clicked, delay), count in counts.items():
        kinds[name][clicked, min(delay, horizon)] += count
    largest = sorted(kinds, key=lambda name: (-kinds[name].total(), _in_order(name)))[:keep_largest]
    tally: Tally = {
        name: [(*kind, count) for kind, count in sorted(kinds[name].items())]
        for name in sorted(largest, key=_in_order)
    }
    return cast(LogSetup, make_setup({**fields, "world": "log", "tally": tally_text(tally)}))


def _in_order(name: str) -> tuple[bool, int, str]:
    """Numbers first, by value, and then names."""
    return not name.isdecimal(), len(name) * name.isdecimal(), name
