"""A run's grade: what its moves cost, and the way to the worst."""

from functools import partial

import streamlit as st

from bandit_core.analysis.grading.grades import Grade, grade, is_quick_to_grade, why_ungraded
from bandit_core.report.text.grade_text import grade_sentence
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.browser import ask_to_scroll
from bandit_core.ui.shared.plain_text import small


def graded(store: Store, run: Run) -> Grade | None:
    """The run's grade, worked out in the background. Without one, draw why and return None."""
    if why := why_ungraded(run):
        st.caption(why)
    elif run.active:  # or grading would take the processor from a local model
        st.caption("Its moves are graded when it stops.")
    elif is_quick_to_grade(run.setup) or st.toggle("Grade its moves", key=f"grade {run.id}"):
        return worked_out("Grading", (store, run.id, run.rounds), partial(grade, store, run))
    return None


def show_grade(run: Run, found: Grade) -> None:
    """Draw a sentence on the grade, and a button that goes to the worst move."""

    def go_to(number: int) -> None:
        st.session_state[round_slider(run)] = number
        st.session_state["timeline"] = True
        st.query_params["round"] = str(number)
        ask_to_scroll()

    with st.container(horizontal=True, vertical_alignment="center"):
        if worst := found.worst_first:
            label = f"Go to the worst move, in round {worst[0].round}"
            st.button(label, on_click=go_to, args=(worst[0].round,))
        small(grade_sentence(run, found))


def round_slider(run: Run) -> str:
    """The key of the timeline's slider."""
    return f"round of {run.id}"
