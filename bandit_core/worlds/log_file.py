"""Reading a table of impressions, as people really save one."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO
from unicodedata import normalize

from pydantic import BaseModel

from bandit_core.errors import InputError, checked
from bandit_core.settings import setting, settings_of
from bandit_core.worlds import make_setup
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.episode import MAX_HORIZON, MIN_ARMS
from bandit_core.worlds.log import Tally, is_uneven, tally_text
from bandit_core.worlds.setup import Setup

MAX_BYTES, MAX_NAMES, LOOKED_AT = 200_000_000, 20_000, 60
CLICKS = dict.fromkeys(["1", "1.0", "1,0", "true", "yes"], True)
CLICKS |= dict.fromkeys(["0", "0.0", "0,0", "false", "no"], False)
NEVER = ("never", "lost", "inf")
USUAL_NAMES = {
    "arm": ("arm", "arm_id", "item_id", "item", "story", "article", "variant", "ad"),
    "click": ("click", "clicked", "is_click", "clicks", "reward", "converted"),
    "delay": ("delay", "delay_rounds"),
}

Line = tuple[int, list[str]]  # a row, with its number in the file
Counts = Counter[tuple[str, bool, int]]  # of (arm, clicked, delay)


class LogFile(BaseModel):
    """The settings for reading a log, which are no part of the set-up that it makes."""

    arm_column: str | None = setting(
        None, "Arm column", "The log's column of arms. Its usual names are guessed."
    )
    click_column: str | None = setting(
        None, "Click column", "The log's column of clicks. Its usual names are guessed."
    )
    delay_column: str | None = setting(
        None, "Delay column", "The log's own delays, in rounds. With none, a delay profile applies."
    )
    keep_largest: int | None = setting(
        None, "Keep the largest arms", "Keep only this many of the log's arms."
    )


LOG_SETTINGS = settings_of(LogFile)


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


def read_layout(file: BinaryIO, wanted: Iterable[str | None] = ()) -> Layout:
    """The header is the row with the most wanted or usual names, or the last above the data."""
    if file.seek(0, 2) > MAX_BYTES:
        raise InputError("The log is over 200 MB, the limit. Keep only the columns that it needs.")
    known = {_plain(name) for name in chain(wanted, *USUAL_NAMES.values()) if name}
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

    def likelihood(layout: Layout) -> tuple[int, bool, int]:
        heads_data = _has_click(row := layout.first_rows[0]) and len(row) == len(layout.columns)
        return len(known & set(map(_plain, layout.columns))), heads_data, len(layout.columns)

    return max(layouts, key=likelihood)


def _has_click(row: list[str]) -> bool:
    return any(cell.strip().casefold() in CLICKS for cell in row)


def _layouts(separator: str, lines: list[Line]) -> Iterator[Layout]:
    """Each row of words that has data somewhere below it."""
    for at, (number, row) in enumerate(lines):
        cells, below = [cell.strip() for cell in row], [row for _, row in lines[at + 1 :]]
        if sum(map(bool, cells)) >= 2 and not _has_click(row) and any(map(_has_click, below)):
            yield Layout(separator, number, cells, below[:5])


def count_rows(
    file: BinaryIO, arm_column: str | None, click_column: str | None, delay_column: str | None
) -> Counts:
    layout = read_layout(file, [arm_column, click_column, delay_column])
    used = [layout.position("arm", arm_column), layout.position("click", click_column)]
    used += [layout.position("delay", delay_column)] if delay_column else []
    if len(set(used)) < len(used):
        raise InputError("The arm, click and delay columns must be different ones.")
    width, pick = 1 + max(at for at, name in enumerate(layout.columns) if name), itemgetter(*used)
    last = layout.header_line
    parsed: dict[tuple[str, ...], tuple[str, bool, int]] = {}
    counts, names = Counts(), set()
    with closing(_lines(file, layout.separator)) as lines:
        for number, row in lines:
            if number <= layout.header_line:
                continue
            if number > last + 1:
                _refuse_swallowed_rows(number, row, layout.separator, width)
            last = number
            if len(row) < width or any(map(str.strip, row[width:])):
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


def _refuse_swallowed_rows(number: int, row: list[str], separator: str, width: int) -> None:
    """A quote that is left open takes the rows after it into one cell."""
    inner = [line for cell in row for line in cell.splitlines()[1:]]
    if any(line.count(separator) >= width - 1 for line in inner):
        raise InputError(
            f"Row {number - len(inner)} opens a quote that takes in the rows after it. Close the "
            "quote, or remove it."
        )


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


def setup_from(fields: Mapping[str, Any]) -> Setup:
    """From the SETUP options as keywords, among which `log` is a file's path."""
    if (path := fields.get("log")) is None:
        return make_setup(fields)
    try:
        with Path(path).open("rb") as file:
            return setup_from_log(file, {name: it for name, it in fields.items() if name != "log"})
    except OSError as error:
        raise InputError(
            f"log: {path} cannot be read ({error.strerror}). Check its path."
        ) from None


def setup_from_log(file: BinaryIO, fields: Mapping[str, Any]) -> Setup:
    """`fields` are the settings for reading it, and those of the set-up, side by side."""
    with checked():
        how = LogFile.model_validate({name: fields.get(name) for name in LOG_SETTINGS})
    if how.delay_column and (fields.get("delay") or fields.get("slow_arms")):
        raise InputError("--delay-column takes the place of --delay and --slow-arms. Give one.")
    counts = count_rows(file, how.arm_column, how.click_column, how.delay_column)
    others = {name: it for name, it in fields.items() if name not in LOG_SETTINGS}
    return log_setup(counts, others | {"own_delays": bool(how.delay_column)}, how.keep_largest)


def log_setup(counts: Counts, fields: Mapping[str, Any], keep_largest: int | None = None) -> Setup:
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
    uneven = is_uneven([kind.total() for kind in kinds.values()])  # before any arm is dropped
    log = {"world": "log", "tally": tally_text(tally), "uneven": uneven}
    return make_setup({**fields, **log})


def _in_order(name: str) -> tuple[bool, int, str]:
    """Numbers first, by value, and then names."""
    return not name.isdecimal(), len(name) * name.isdecimal(), name
