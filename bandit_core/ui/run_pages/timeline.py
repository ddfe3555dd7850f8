"""A run's timeline, and any round of it. Play, Review and Diagnose all show this."""

from functools import partial

import streamlit as st

from bandit_core.analysis.behaviour.candidates import would_have_played
from bandit_core.analysis.grading.grades import Grade
from bandit_core.play.replay import look_back, steps_of
from bandit_core.report.charts.run_charts import timeline
from bandit_core.report.text.diagnosis_text import alternative_rows
from bandit_core.report.text.grade_text import move_sentence
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.run_pages.conversation import show_turns
from bandit_core.ui.run_pages.grade_panel import round_slider
from bandit_core.ui.run_pages.round_panel import show_call, show_round
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.browser import scroll_to
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid
from bandit_core.ui.shared.widgets import round_in_address


def inspect_run(store: Store, run: Run, grade: Grade | None) -> None:
    """Draw the run's timeline, and the details of the round that the user picks on it."""
    steps = steps_of(store, run)
    if not steps:
        st.caption("No round has been played.")
        return
    slider = round_slider(run)
    chart = f"timeline of {run.id}"

    def bookmark() -> None:
        st.query_params["round"] = str(st.session_state[slider])

    def follow_click() -> None:
        for point in st.session_state[chart].selection["clicked"]:
            st.session_state[slider] = int(point["round"])
            bookmark()

    marks = "Exploiting is pulling the arm that looks best so far"
    if run.setup.segments > 1:
        marks += " for the reader's segment"
    marks += ", or lately." if run.setup.changes else "."
    if grade:
        marks = "A larger mark is a costlier move. A known loser has under a 1% chance to be best."
    late = " A grey line runs from a pull to its late feedback." if run.setup.delays else ""
    st.caption(f"{marks}{late} Click a move, or use the slider.")
    drawn = st.container()
    first = st.session_state.setdefault(
        f"first {slider}", round_in_address(len(steps)) or len(steps)
    )
    # It spans the whole episode, since a slider whose range grows would start afresh.
    asked = st.slider(
        "Round to inspect", 1, run.setup.horizon, first, key=slider, on_change=bookmark
    )
    if (number := min(asked, len(steps))) < asked:
        st.caption(f"Round {asked} has not been played, so this is round {number}.")
    with drawn:
        show(timeline(steps, run, number, grade), key=chart, on_select=follow_click)

    with st.container():
        scroll_to("inspected")
    shown = look_back(store, run, number)
    player_side, comparator_side = st.columns(2, gap="medium")
    with player_side, st.container(gap="xsmall", key="inspected"):
        if run.is_a_conversation:
            show_turns(shown.calls)
        else:
            show_round(run, shown)
    with comparator_side, st.container(gap="xsmall"):
        if grade:
            st.text(move_sentence(grade.moves[number - 1]), width="stretch")
        st.caption(f"What each would have done in round {number}")
        weigh = partial(would_have_played, run.setup, [step.seen for step in steps[:number]])
        if chances := worked_out("Asking the comparators", (store, run.id, number), weigh):
            grid(alternative_rows(chances, steps[number - 1].move.arm), numbers=True)
    for call in shown.calls:
        if call.outcome != "trial":  # those are in the audit log
            show_call(store, run, call)
