"""Choosing a user's own click log, and its columns."""

import io
from typing import NamedTuple

import numpy as np
import streamlit as st

from bandit_core.report.bar import log_rows
from bandit_core.shipped import SAMPLE_HEADLINES, SAMPLE_LOG
from bandit_core.store import Store
from bandit_core.ui.fields import field, row
from bandit_core.ui.text import Unanswered, grid
from bandit_core.ui.widgets import choice, kept
from bandit_core.worlds.log import Log
from bandit_core.worlds.log_counts import (
    KINDS,
    LOG_SETTINGS,
    Counts,
    LogFile,
    column_of_tests,
    count_rows,
    guessed_columns,
    values_of,
)
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.table_file import Table, read_table, sheets_of

PREVIEW_COLUMNS, MOST_VALUES = 6, 50_000
SOURCES = {"file": "Upload a file", "typed": "Type or paste"}
SAMPLES = {"Use made-up headlines": SAMPLE_HEADLINES, "Use the synthetic sample": SAMPLE_LOG}
TO_TYPE = "headline,impressions,clicks\nA first headline,3000,240\nA second one,2900,190"


class File(NamedTuple):
    id: str  # stands for its data in a cache
    name: str
    data: bytes


def pick_played_log(store: Store, world: str) -> Setup | None:
    played = {run.setup.label: run.setup for run in store.runs() if run.setup.world == world}
    if not played:
        return None
    label = st.selectbox(
        "A log that was played before", played, index=None, key="played", bind="query-params"
    )
    return played[label] if label else None


def pick_log() -> tuple[Counts, str, LogFile]:
    """The log's rows, counted, its file's name, and how it was read."""
    file = _typed() if choice("The log", SOURCES, **kept("log source")) == "typed" else _uploaded()
    sheets, sheet = _sheets(file.id, file.data), None
    if len(sheets) > 1:
        likeliest = sheets.index(_table(file.id, file.data, None).sheet)
        sheet = st.selectbox("Sheet", sheets, likeliest, **kept(f"sheet of {file.id}"))
    table = _table(file.id, file.data, sheet)
    of = f"{file.name} {table.columns}"  # so that a choice outlives an edit of the rows
    columns = _pick_columns(file, table, of)
    with row():
        where = _pick_rows(file, table, of)
        largest = field(LOG_SETTINGS["keep_largest"], placeholder="All", **kept("keep largest"))
    with st.expander("The first rows"):
        shown = list(dict.fromkeys(filter(None, [*columns.values(), *table.columns])))
        rows = [dict(zip(table.columns, it, strict=False)) for it in table.first_rows[:5]]
        grid([{name: it.get(name, "")[:40] for name in shown[:PREVIEW_COLUMNS]} for it in rows])
    if not (columns["arm_column"] and columns["click_column"]):
        raise Unanswered("Choose the arm column and the click column.")
    how = LogFile.model_validate(
        columns | {"where": where, "sheet": sheet, "keep_largest": largest}
    )
    counts = _counted(file.id, table, how.model_dump_json(exclude={"keep_largest"}))
    for note in counts.notes:
        st.text(note)
    return counts, file.name, how


def _typed() -> File:
    label = "A header, and a row an arm. Cells pasted from a spreadsheet work too."
    if not (
        text := st.text_area(label, placeholder=TO_TYPE, height=130, **kept("typed log"))
    ).strip():
        raise Unanswered("Type or paste the table, and then click outside it.")
    return File(text, "typed counts", text.encode(errors="replace"))


def _uploaded() -> File:
    def take() -> None:
        """An uploader forgets its file on another page, so the session keeps it."""
        st.session_state.pop("log", None)
        if upload := st.session_state["log upload"]:
            st.session_state["log"] = File(upload.file_id, upload.name, upload.getvalue())

    label = "CSV, TSV or Excel: a row an impression, or a row an arm with its counts"
    if not st.file_uploader(label, key="log upload", on_change=take):
        with row():
            if "log" in st.session_state:
                st.text(f"Using {st.session_state['log'].name}")
                st.button("Remove", "remove log", on_click=st.session_state.pop, args=["log", None])
            for title, path in {} if "log" in st.session_state else SAMPLES.items():
                sample = {"log": File(path.name, path.name, path.read_bytes())}
                st.button(title, on_click=st.session_state.update, args=[sample])
    if "log" not in st.session_state:
        raise Unanswered("Upload a file, or try a sample. It stays on this computer.")
    file: File = st.session_state["log"]
    return file


def _pick_columns(file: File, table: Table, of: str) -> dict[str, str | None]:
    options = [None, *filter(None, dict.fromkeys(table.columns))]
    guessed = {kind: table.guess(kind) for kind in KINDS[3:]} | _guessed(
        file.id, table, table.sheet
    )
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


def _pick_rows(file: File, table: Table, of: str) -> str | None:
    options = [None, *filter(None, dict.fromkeys(table.columns))]
    column = st.selectbox(
        LOG_SETTINGS["where"].label,
        options,
        index=options.index(column_of_tests(table)),
        format_func=lambda column: column or "(every row)",
        help="For a file of many tests.",
        **kept(f"where of {of}"),
    )
    if not column:
        return None
    values = _values(file.id, table, table.sheet, column)
    return f"{column}={st.selectbox('is', values, **kept(f'value of {column} of {of}'))}"


@st.cache_resource(show_spinner=False, max_entries=4)
def _sheets(id_: str, _data: bytes) -> list[str]:
    return sheets_of(_data)


@st.cache_resource(show_spinner="Opening the log", max_entries=4)
def _table(id_: str, _data: bytes, sheet: str | None) -> Table:
    return read_table(io.BytesIO(_data), (), sheet)


@st.cache_resource(show_spinner="Reading the log", max_entries=4)
def _guessed(id_: str, _table: Table, sheet: str) -> dict[str, str]:
    return guessed_columns(_table, LogFile())


@st.cache_resource(show_spinner="Reading the log", max_entries=4)
def _values(id_: str, _table: Table, sheet: str, column: str) -> list[str]:
    return values_of(_table, column)[:MOST_VALUES]


@st.cache_resource(show_spinner="Reading the log", max_entries=4)
def _counted(id_: str, _table: Table, how: str) -> Counts:
    return count_rows(_table, LogFile.model_validate_json(how))


def describe(log: Log) -> None:
    rows = list(log.rows.values())
    st.caption(
        f"{len(rows)} arms of {min(rows):,} to {max(rows):,} impressions, with "
        f"{np.dot(rows, log.rates):,.0f} clicks in all. These rates are the truth. A player sees "
        "the names only if you choose so."
    )
    grid(log_rows(log), numbers=True)


def show_arms(setup: Setup) -> None:
    if setup.log:
        with st.expander("The log's arms"):
            grid(log_rows(setup.log))
