"""Choosing a user's own click log, and its columns."""

import io
from functools import partial
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import streamlit as st

from bandit_core.errors import checked
from bandit_core.report.text.baseline_text import log_rows
from bandit_core.settings import Json
from bandit_core.shipped import SAMPLE_HEADLINES, SAMPLE_LOG, SAMPLE_TESTS
from bandit_core.store import Store
from bandit_core.ui.shared.address import bookmarked, one_of
from bandit_core.ui.shared.fields import field, row
from bandit_core.ui.shared.plain_text import Unanswered, as_a_label, grid, notice
from bandit_core.ui.shared.widgets import choice, kept, release_upload
from bandit_core.worlds.log_files.log_archive import UNUSED_COLUMN
from bandit_core.worlds.log_files.log_columns import (
    KINDS,
    LOG_SETTINGS,
    LogFile,
    guessed_columns,
    values_of,
)
from bandit_core.worlds.log_files.log_counts import Counts, count_rows
from bandit_core.worlds.log_files.log_question import Answer, Question, ask_if_split
from bandit_core.worlds.log_files.table_file import Table, read_table, sheets_of
from bandit_core.worlds.log_files.unused_columns import Split, UnusedColumns
from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.setup import Setup

PREVIEW_COLUMNS = 6
MOST_VALUES = 50_000
SOURCES = {"file": "Upload a file", "typed": "Type or paste"}
SAMPLES = {
    "Use made-up headlines": SAMPLE_HEADLINES,
    "Use made-up past tests": SAMPLE_TESTS,
    "Use the synthetic sample": SAMPLE_LOG,
}
ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Western (Excel's CSV)",
    "utf-16": "UTF-16 (Excel's Unicode text)",
    "cp1251": "Cyrillic",
}
TO_TYPE = "headline,impressions,clicks\nA first headline,3000,240\nA second one,2900,190"


class File(NamedTuple):
    """A click log that was uploaded, typed or taken from the samples."""

    id: str  # stands for its data in a cache
    name: str
    data: bytes


def pick_played_log(store: Store, world: str) -> Setup | None:
    """Offer the logs that stored runs have played. Returns the chosen one's set-up, if any."""
    first_runs = {run.setup: run.id for run in reversed(store.runs()) if run.setup.world == world}
    if not first_runs or world == "archive":  # a run holds only its own test
        return None
    setups = {str(run_id): setup for setup, run_id in first_runs.items()}
    names = {id_: setup.label for id_, setup in setups.items()}
    menu = partial(st.selectbox, "A log that was played before", names, None, names.__getitem__)
    if not (chosen := bookmarked("played", None, one_of(names), menu)):
        return None
    key = f"readers of {chosen}"
    readers = st.number_input("Readers a pull", value=setups[chosen].readers_per_pull, **kept(key))
    with checked():
        setup = setups[chosen].changed(readers_per_pull=readers)
    offer_more_readers(setup, key)
    return setup


def offer_more_readers(setup: Setup, key: str) -> None:
    """Draw a button that sets the field `key` to the readers that the set-up advises, if any."""
    if readers := setup.suggested_readers:
        label = f"Use {readers:,} readers a pull"
        st.button(label, type="primary", on_click=st.session_state.update, args=[{key: readers}])


def pick_log() -> tuple[Counts, str, LogFile]:
    """Draw the form for a click log. Returns its counts, its file's name and how it was read."""
    typed = choice("The log", SOURCES, **kept("log source")) == "typed"
    file = _typed() if typed else _uploaded()
    sheets = _sheets(file.id, file.data)
    sheet = None
    encoding = None
    if len(sheets) > 1:
        likeliest = sheets.index(_table(file.id, file.data, None, None).sheet)
        sheet = st.selectbox("Sheet", sheets, likeliest, **kept(f"sheet of {file.id}"))
    elif not (sheets or typed or file.data.isascii()):
        encoding = _pick_encoding(file)
    table = _table(file.id, file.data, sheet, encoding)
    file = file._replace(id=f"{file.id} {sheet} {encoding}")
    of = f"{file.name} {table.columns}"  # so that a choice outlives an edit of the rows
    question_place = st.container()
    columns = _pick_columns(file, table, of)
    with row():
        rows_kept = _pick_rows(file, table, LogFile.model_validate(columns), of)
    with row():
        largest = field(LOG_SETTINGS["keep_largest"], placeholder="All", **kept("keep largest"))
        fewest = field(LOG_SETTINGS["min_impressions"], placeholder="Usual", **kept("fewest"))
    with st.expander("The first rows"):
        shown = list(dict.fromkeys(filter(None, [*columns.values(), *table.columns])))
        rows = [dict(zip(table.columns, cells, strict=False)) for cells in table.first_rows[:5]]
        grid(
            [
                {name: record.get(name, "")[:40] for name in shown[:PREVIEW_COLUMNS]}
                for record in rows
            ]
        )
    if not (columns["arm_column"] and columns["click_column"]):
        raise Unanswered("Choose the arm column and the click column.")
    if "test_column" in rows_kept:
        for name in filter(columns.get, ("segment_column", "delay_column")):
            st.text(UNUSED_COLUMN.format(columns[name]))
            columns[name] = None
    with question_place:
        rows_kept = _answered(file, table, columns, rows_kept, of)
    counts = _counted(file.id, table, LogFile.model_validate(columns | rows_kept).model_dump_json())
    with checked():
        arms_kept = {"keep_largest": largest, "min_impressions": fewest}
        return counts, file.name, LogFile.model_validate(columns | rows_kept | arms_kept)


def _pick_encoding(file: File) -> str | None:
    setting = LOG_SETTINGS["encoding"]
    encoding: str | None = st.selectbox(
        setting.label,
        list(ENCODINGS),
        format_func=lambda name: ENCODINGS.get(name, name),
        help=f"{setting.help} You may type any other.",
        accept_new_options=True,
        **kept(f"encoding of {file.id}"),
    )
    return encoding


def _typed() -> File:
    """Draw the box for typing or pasting a log, and return its text as a file."""
    label = "A header, and a row an arm. Cells pasted from a spreadsheet work too."
    if not (
        text := st.text_area(label, placeholder=TO_TYPE, height=130, **kept("typed log"))
    ).strip():
        raise Unanswered("Type or paste the table, and then click outside it.")
    return File(text, "typed counts", text.encode(errors="replace"))


def _uploaded() -> File:
    """Draw the uploader and the sample buttons, and return the chosen file.

    An uploader forgets its file on another page, so it is emptied and the tab keeps the file.
    """
    current = st.session_state.get("log", "")

    def keep(file: File | None) -> None:
        st.session_state["log"] = uuid4().hex
        _file(st.session_state["log"], file)

    def take() -> None:
        if upload := st.session_state[f"log upload {current}"]:
            keep(File(upload.file_id, upload.name, upload.getvalue()))
            release_upload(upload.file_id)

    label = "CSV, TSV or Excel: a row an impression, or a row an arm with its counts"
    st.file_uploader(label, key=f"log upload {current}", on_change=take)
    with row():
        file: File | None = _file(current, None)
        if file:
            st.text(f"Using {file.name}")
            st.button("Remove", "remove log", on_click=keep, args=[None])
            return file
        for title, path in SAMPLES.items():
            st.button(title, on_click=keep, args=[File(path.name, path.name, path.read_bytes())])
    raise Unanswered("Upload a file, or try a sample. It stays on this computer.")


def _pick_columns(file: File, table: Table, of: str) -> dict[str, str | None]:
    """Draw a menu for each kind of column, set to a guess. `of` is part of the widgets' keys."""
    options = [None, *filter(None, dict.fromkeys(table.columns))]
    guessed = _guessed(file.id, table)
    chosen = {}
    for side, kind in zip([*st.columns(3), *st.columns(3)], KINDS, strict=False):
        setting = LOG_SETTINGS[f"{kind}_column"]
        chosen[setting.name] = side.selectbox(
            setting.label,
            options,
            index=options.index(guessed.get(kind)),
            format_func=lambda column: column or "(none)",
            help=setting.help,
            **kept(f"{kind} column of {of}"),
        )
    return chosen


def _pick_rows(file: File, table: Table, how: LogFile, of: str) -> Json:
    """Ask which rows are kept, and whether they are played test by test. Returns the settings."""
    options = [None, *filter(None, dict.fromkeys(table.columns))]
    tests = _tests_column(file.id, table, how.model_dump_json())
    column = st.selectbox(
        LOG_SETTINGS["test_column"].label,
        options,
        index=options.index(tests),
        format_func=lambda column: column or ("(none: pool the tests)" if tests else "(none)"),
        help="For a file of many tests.",
        **kept(f"where of {of} by {tests}"),
    )
    if not column:
        return {"pool_tests": bool(tests)}  # whose column was offered first
    values = _values(file.id, table, column)
    first = 0 if len(values) == 1 else None
    value = st.selectbox(
        "Test",
        values,
        first,
        placeholder="Every test, one for each seed",
        **kept(f"value of {column} of {of}"),
    )
    return {"test_column": column} if value is None else {"where": f"{column}={value}"}


def _answered(file: File, table: Table, columns: Json, rows_kept: Json, of: str) -> Json:
    """Ask any open question about the log, and return `rows_kept` with the user's answers.

    Raises `Unanswered` while a question is open.
    """
    key = f"answers about {of} {columns} {rows_kept}"
    answers: list[Answer] = st.session_state.setdefault(key, [])
    rows_kept = rows_kept | {answer.setting: answer.value for answer in answers}
    if answers:
        with row():
            st.text(f"You said: {'; '.join(answer.text for answer in answers)}.")
            st.button("Ask me again", on_click=answers.clear)
    how = LogFile.model_validate(columns | rows_kept)
    tests = _tests_column(file.id, table, LogFile.model_validate(columns).model_dump_json())
    try:
        ask_if_split(_splits(file.id, table, how.model_dump_json(), how.test_column != tests), how)
    except Question as question:

        def take(answer: Answer) -> None:
            if answer.setting == "test_column":
                st.session_state[f"where of {of} by {tests}"] = answer.value
            elif answer.setting.endswith("_column"):
                st.session_state[f"{answer.setting.replace('_', ' ')} of {of}"] = answer.value
            elif answer not in answers:
                answers.append(answer)

        notice(question.asked, "warning")
        with row():
            for at, answer in enumerate(question.answers):
                st.button(
                    as_a_label(answer.text), f"answer {at} {key}", on_click=take, args=[answer]
                )
        raise Unanswered("Answer the question about the log.") from None
    return rows_kept


# A file may be large, so what is read from it goes when its tab does.
_kept_for_the_tab = partial(st.cache_resource, show_spinner="Reading the log", scope="session")


@_kept_for_the_tab(max_entries=1, show_spinner=False)
def _file(id_: str, _given: File | None) -> File | None:
    """The file kept for this tab under `id_`. The first call with an id stores `_given`."""
    return _given


@_kept_for_the_tab(max_entries=1)
def _sheets(id_: str, _data: bytes) -> list[str]:
    return sheets_of(_data)


@_kept_for_the_tab(max_entries=2)
def _table(id_: str, _data: bytes, sheet: str | None, encoding: str | None) -> Table:
    return read_table(io.BytesIO(_data), (), sheet, encoding)


@_kept_for_the_tab(max_entries=1)
def _guessed(id_: str, _table: Table) -> dict[str, str]:
    return guessed_columns(_table, LogFile())


@_kept_for_the_tab(max_entries=1)
def _tests_column(id_: str, _table: Table, how: str) -> str | None:
    found = UnusedColumns(_table, LogFile.model_validate_json(how)).test_column()
    return found.name if found else None


@_kept_for_the_tab(max_entries=1)
def _splits(id_: str, _table: Table, settings: str, is_given: bool) -> list[Split]:
    how = LogFile.model_validate_json(settings)
    return UnusedColumns(_table, how).splits(how.test_column, is_given and bool(how.test_column))


@_kept_for_the_tab(max_entries=1)
def _values(id_: str, _table: Table, column: str) -> list[str]:
    return values_of(_table, column)[:MOST_VALUES]


@_kept_for_the_tab(max_entries=2)
def _counted(id_: str, _table: Table, how: str) -> Counts:
    return count_rows(_table, LogFile.model_validate_json(how))


def describe(log: Log) -> None:
    """Draw a log's size, and a table of its arms."""
    rows = list(log.rows.values())
    st.caption(
        f"{len(rows)} arms of {min(rows):,} to {max(rows):,} impressions, with "
        f"{np.dot(rows, log.rates):,.0f} clicks in all. These rates are the truth. A player sees "
        "the names only if you choose so."
    )
    grid(log_rows(log), numbers=True)


def show_arms(setup: Setup) -> None:
    """Draw a folded table of the log's arms, if the set-up has a log."""
    if setup.log:
        with st.expander("The log's arms"):
            grid(log_rows(setup.log))
