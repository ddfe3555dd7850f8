"""A run's timeline, and any round of it. Play, Review and Diagnose all show this."""

import streamlit as st

from bandit_core.analysis.likeness import would_have_played
from bandit_core.play.replay import look_back, steps_of
from bandit_core.report.diagnosis import alternative_rows
from bandit_core.report.run_charts import timeline
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.charts import show
from bandit_core.ui.conversation import show_turns
from bandit_core.ui.rounds import show_call, show_round
from bandit_core.ui.text import grid


def inspect_run(store: Store, run: Run) -> None:
    steps = steps_of(store, run)
    if not steps:
        st.caption("No round has been played.")
        return
    slider, chart = f"round of {run.id}", f"timeline of {run.id}"

    def follow_click() -> None:
        for point in st.session_state[chart].selection["clicked"]:
            st.session_state[slider] = int(point["round"])

    st.caption(
        "Exploiting is pulling the arm that looks best so far. A grey line runs from a pull to its "
        "late feedback. Click a move, or use the slider."
    )
    drawn, number = st.container(), 1
    if len(steps) > 1:
        st.session_state.setdefault(slider, len(steps))
        number = st.slider("Round to inspect", 1, len(steps), key=slider)
    with drawn:
        show(timeline(steps, run, number), key=chart, on_select=follow_click)

    shown = look_back(store, run, number)
    player_side, comparator_side = st.columns(2, gap="medium")
    with player_side, st.container(gap="xsmall"):
        if run.player.converses:
            show_turns(shown.calls)
        else:
            show_round(run, shown)
    with comparator_side, st.container(gap="xsmall"):
        st.caption(f"What each would have done in round {number}")
        chances = would_have_played(run.setup, [step.seen for step in steps[:number]])
        grid(alternative_rows(chances, steps[number - 1].move.arm), numbers=True)
    for call in [it for it in shown.calls if it.outcome != "trial"]:  # those are in the audit log
        show_call(store, run, call)
