"""The true means of a world that changes, with a player's pulls on them."""

import streamlit as st

from bandit_core.analysis.capabilities.tracking import STREAK, changes, own_choices
from bandit_core.play.replay import true_means
from bandit_core.report.charts.run_charts import true_curves
from bandit_core.report.text.diagnosis_text import change_rows
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid


def show_tracking(store: Store, run: Run) -> None:
    """Draw the true means with the run's pulls, and how it followed each change of best arm."""
    means = true_means(store, run)
    moves = store.moves(run.id)
    chart_side, table_side = st.columns([3, 2], gap="medium")
    with chart_side:
        show(true_curves(means, moves))
        st.caption("Lines are the true means, which no player sees. A red dot is a pull.")
    rows = change_rows(changes(means, own_choices(moves)))
    with table_side:
        if rows:
            grid(rows, numbers=True)
            st.caption(
                f"To follow a change is to pull the new best arm {STREAK} times in a row. By "
                "chance is the share of all the arms that it pulled so in those rounds."
            )
        else:
            st.caption("The best arm did not change in these rounds.")
