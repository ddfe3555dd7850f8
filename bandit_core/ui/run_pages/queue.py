"""The runs that wait for review, as a table from which several can be accepted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from bandit_core.analysis.player_names import short_names
from bandit_core.report.tables.frames import frame
from bandit_core.report.text.run_text import run_warnings
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.run_pages.controls import go_to_run
from bandit_core.ui.shared.plain_text import IN_PART
from bandit_core.ui.shared.widgets import action
from bandit_core.worlds.named_setups import setup_name

MOST_ROWS = 50
ROWS_IN_VIEW = 5
CURVE_POINTS = 20
COLUMNS: dict[str, Any] = {
    "Regret": st.column_config.NumberColumn(format="%.1f"),
    "By round": st.column_config.LineChartColumn(color="gray", y_min=0),
}


def show_queue(store: Store, queue: Sequence[Run], hide_results: bool) -> None:
    """Draw the runs that wait for review, with buttons that accept or open them."""
    shown = queue[:MOST_ROWS]
    names = short_names(store)
    seeds = {run.seed for run in queue}
    accepted = (run for run in store.runs() if run.decision == "accepted")
    counted = {(run.answerer, run.place): run.id for run in accepted if run.seed in seeds}
    warnings = {run.id: run_warnings(run, counted.get((run.answerer, run.place))) for run in queue}
    table = frame(
        {
            "Run": run.id,
            "Player": str(names[run.answerer]),
            "Seed": run.seed,
            "Regret": run.regret,
            "By round": None,
            "Warnings": ", ".join(warnings[run.id]),
            "Set-up": setup_name(run.setup),
        }
        for run in shown
    )
    table["By round"] = [_curve(store, run) for run in shown]
    rows = st.container(key=IN_PART).dataframe(
        table.drop(columns=list(COLUMNS) if hide_results else []),
        column_config=COLUMNS,
        hide_index=True,
        height=35 * (1 + min(len(shown), ROWS_IN_VIEW)) + 3,
        on_select="rerun",
        key=f"queue {[run.id for run in shown]}",  # so that a tick cannot pass to another run
    )
    ticked = [shown[at] for at in rows.selection.rows]
    clean = [run for run in queue if not warnings[run.id]]
    with st.container(horizontal=True, vertical_alignment="center"):
        if ticked:
            action(f"Accept the {len(ticked)} ticked", store.review_all, ticked, "accepted")
            if st.button(f"Open run {ticked[0].id}"):
                go_to_run("review", ticked[0].id)
        elif len(clean) > 1:
            action(f"Accept all {len(clean)} with no warning", store.review_all, clean, "accepted")
        more = f" The first {MOST_ROWS} are shown." if len(queue) > MOST_ROWS else ""
        st.caption(f"Tick rows to accept or open them.{more}")


def _curve(store: Store, run: Run) -> list[float]:
    """The run's cumulative regret at a few evenly spaced rounds."""
    regret = np.append(0, store.columns(run).regrets.cumsum())
    points: list[float] = regret[np.linspace(0, run.rounds, CURVE_POINTS).astype(int)].tolist()
    return points
