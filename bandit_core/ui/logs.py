"""Choosing a user's own click log, and its columns."""

import io

import numpy as np
import streamlit as st

from bandit_core.players import provider_names
from bandit_core.report.bar import log_rows
from bandit_core.shipped import SAMPLE_LOG
from bandit_core.store import Store
from bandit_core.ui.text import Unanswered, grid
from bandit_core.ui.widgets import kept
from bandit_core.worlds.log import Log
from bandit_core.worlds.log_file import LOG_SETTINGS, Counts, count_rows, read_layout
from bandit_core.worlds.setup import Setup

PREVIEW_COLUMNS = 6


def pick_played_log(store: Store) -> Setup | None:
    played = {run.setup.label: run.setup for run in store.runs() if run.setup.log}
    if not played:
        return None
    label = st.selectbox(
        "A log that was played before", played, index=None, key="played", bind="query-params"
    )
    return played[label] if label else None


def pick_log() -> tuple[Counts, bool]:
    """The log's rows, counted, and whether they have delays of their own."""
    upload = st.file_uploader("A table of impressions: a row each, with its arm and its click")
    # An uploader forgets its file on another page, so the session keeps it.
    if upload and upload.file_id != st.session_state.get("log upload"):
        st.session_state.update(
            {"log upload": upload.file_id, "log": (upload.file_id, upload.getvalue())}
        )
    if not upload and st.button("Use the synthetic sample"):
        st.session_state["log"] = ("sample", SAMPLE_LOG.read_bytes())
    if "log" not in st.session_state:
        raise Unanswered("Upload a CSV or TSV file, or try the sample. It stays on this computer.")
    name, data = st.session_state["log"]
    layout, chosen = read_layout(io.BytesIO(data)), []
    columns = [column for column in dict.fromkeys(layout.columns) if column]
    for side, kind in zip(st.columns(3), ("arm", "click", "delay"), strict=True):
        guess, setting = layout.guess(kind), LOG_SETTINGS[f"{kind}_column"]
        options = [None, *columns]
        chosen.append(
            side.selectbox(
                setting.label,
                options,
                index=options.index(guess),
                format_func=lambda column: column or "(none)",
                help=setting.help,
                **kept(f"{kind} column of {name}"),
            )
        )
    with st.expander("The first rows"):
        shown = list(dict.fromkeys([*filter(None, chosen), *columns]))[:PREVIEW_COLUMNS]
        rows = [dict(zip(layout.columns, row, strict=False)) for row in layout.first_rows]
        grid([{column: row.get(column, "")[:40] for column in shown} for row in rows])
    arm, click, delay = chosen
    if not (arm and click):
        raise Unanswered("Choose the arm column and the click column.")
    return _counted(name, data, arm, click, delay), delay is not None


@st.cache_resource(show_spinner="Reading the log", max_entries=4)
def _counted(name: str, _data: bytes, arm: str, click: str, delay: str | None) -> Counts:
    return count_rows(io.BytesIO(_data), arm, click, delay)


def describe(log: Log) -> None:
    if st.session_state.get("provider") in provider_names().keys() - provider_names(
        unattended=True
    ):
        st.caption("The log's rates are hidden, since you are the player.")
        return
    rows = list(log.rows.values())
    st.caption(
        f"{len(rows)} arms of {min(rows):,} to {max(rows):,} rows, with "
        f"{np.dot(rows, log.rates):,.0f} clicks in all. These rates are the truth. The model "
        "sees only the arms' numbers."
    )
    grid(log_rows(log), numbers=True)
