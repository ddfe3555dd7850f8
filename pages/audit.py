from itertools import islice
from math import ceil
from typing import Any

import streamlit as st

from bandit_core.report.tables.audit_rows import COLUMNS, OUTCOMES, audit_rows
from bandit_core.report.tables.frames import frame
from bandit_core.report.tables.rows import csv_lines, json_lines
from bandit_core.report.text.server_text import check_rows
from bandit_core.store import CallFilter
from bandit_core.studies.frozen import in_private_forms
from bandit_core.ui.run_pages.round_panel import show_call
from bandit_core.ui.run_pages.run_panel import run_names
from bandit_core.ui.shared.address import pick_several
from bandit_core.ui.shared.examples import empty_state
from bandit_core.ui.shared.plain_text import AI_LABEL, IN_PART, grid, notice
from bandit_core.ui.shared.shell import open_page
from bandit_core.ui.shared.widgets import download

PAGE_SIZE = 50
MAX_EXPORT = 50_000  # a download is built in memory
DECISIONS = {"accepted": "accepted", "rejected": "rejected", "none": "not reviewed"}
SHOWN: dict[str, Any] = {
    "run": "Run",
    "number": "Call",
    "round": "Round",
    "outcome": "Outcome",
    "answer": st.column_config.TextColumn(f"Raw answer ({AI_LABEL})", width=300),
    "latency_s": st.column_config.NumberColumn("Latency (s)", format="%.2f"),
    "input_tokens": "Tokens in",
    "output_tokens": "Tokens out",
    "cost_usd": st.column_config.NumberColumn("Cost ($)", format="%.5f"),
    "decision": "Decision",
    "long_reason": "Long reason",
    "error": "Error",
}

store = open_page()
st.title("Audit log")
runs = {run.id: run for run in store.all_runs() if run.player.logs_calls}
if checks := store.servers.checks():
    with st.expander(f"Connection tests, which belong to no run: {len(checks)}"):
        grid(check_rows(checks))
if not store.count_calls(CallFilter()):
    empty_state(
        store,
        "Every call to a model is listed here, and none has been made. A comparator makes none.",
        "setup",
        "Set up a run with a model",
    )

names = run_names(store, list(runs.values()))
run_side, outcome_side, decision_side = st.columns([2, 1, 1])
with run_side:
    picked = pick_several("Runs", "runs", names)
with outcome_side:
    outcomes = pick_several("Outcomes", "outcomes", {outcome: outcome for outcome in OUTCOMES})
with decision_side:
    decisions = pick_several("Review decisions", "decisions", DECISIONS)
if private := not picked and in_private_forms(store):
    st.caption("The runs of a private form are left out, unless you choose them.")
if picked:
    listed = [id_ for id_ in runs if str(id_) in picked]
else:
    listed = [id_ for id_ in runs if not (private and id_ in private)]
if decisions:
    listed = [id_ for id_ in listed if (runs[id_].decision or "none") in decisions]
only = CallFilter(listed if picked or private or decisions else None, outcomes or None)
count = store.count_calls(only)
if not count:
    notice("No call matches these filters.")
    st.stop()


def as_json() -> bytes:
    return "".join(json_lines(audit_rows(store, only))).encode()


def as_csv() -> bytes:
    # Excel reads UTF-8 only after a byte-order mark.
    return "".join(csv_lines(audit_rows(store, only), COLUMNS)).encode("utf-8-sig")


with st.container(horizontal=True, vertical_alignment="center"):
    page = st.pagination(ceil(count / PAGE_SIZE), key=f"page {only}")
    if count > MAX_EXPORT:
        st.caption(f"To export over {MAX_EXPORT:,} calls, use the `audit` command, or filter them.")
    else:
        download("Export JSON", as_json, "calls.json")
        download("Export CSV", as_csv, "calls.csv")
    # Last, since the table's own toolbar covers the right of this row.
    st.caption(f"{count:,} calls. Tick a row to read its prompt and answer.")

skip = (page - 1) * PAGE_SIZE
rows = frame(islice(audit_rows(store, only, skip), PAGE_SIZE))
table = st.container(key=IN_PART).dataframe(
    rows.assign(answer=rows["native"].where(rows["answer"] == "", rows["answer"]))[list(SHOWN)],
    column_config=SHOWN,
    hide_index=True,
    height=250,
    placeholder="",
    on_select="rerun",
    selection_mode="single-row",
    key=f"calls {only} {page}",
)
run_id, call = next(store.calls(only, skip + next(iter(table.selection.rows), 0)))
st.subheader(f"Run {run_id}, call {call.number}, round {call.round}")
show_call(store, store.any_run(run_id), call)
