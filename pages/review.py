import streamlit as st

from bandit_core.report.paper.transcript import transcript
from bandit_core.report.text.segment_text import segment_rows
from bandit_core.ui.run_pages.controls import (
    decision_form,
    go_to_run,
    show_decisions,
    stopped_notice,
)
from bandit_core.ui.run_pages.conversation import browse, show_counts
from bandit_core.ui.run_pages.grade_panel import graded, show_grade
from bandit_core.ui.run_pages.queue import show_queue
from bandit_core.ui.run_pages.run_panel import (
    fallback_notice,
    pick_run,
    recording_notice,
    regret_race,
    show_adaptations,
    totals,
)
from bandit_core.ui.run_pages.timeline import inspect_run
from bandit_core.ui.run_pages.truth import show_tracking
from bandit_core.ui.shared.examples import empty_state
from bandit_core.ui.shared.plain_text import explained, grid, notice
from bandit_core.ui.shared.shell import open_page
from bandit_core.ui.shared.widgets import download

store = open_page()
all_runs = store.runs()
runs = [run for run in all_runs if not (run.active or run.awaits_person or run.never_answered)]
if not runs:
    st.title("Review")
    if all_runs:
        empty_state(
            store, "A run can be reviewed once it has played and ended.", "play", "Open Play"
        )
    empty_state(store, "There is nothing to review yet.", "setup", "Set up a run")
undecided = (run for run in runs if run.decision is None)
queue = sorted(undecided, key=lambda run: run.recording)  # the user's own runs come first

with st.container(horizontal=True, vertical_alignment="center"):
    st.title(f"Review: {len(queue) or 'none'} waiting", width="content")
    st.caption("Only accepted runs are compared. Reject a run for a fault, and not for its regret.")
    hide = st.toggle("Hide results until I decide", key="hide results", persist_state="session")
with st.container(gap="xsmall"):
    if queue:
        show_queue(store, queue, hide)

with st.container(horizontal=True, vertical_alignment="center"):
    run = pick_run(store, runs, default=queue[0] if queue else runs[-1])
    waiting = sorted((other.id < run.id, other.id) for other in queue if other is not run)
    if waiting and st.button("Next to review", shortcut="N"):
        go_to_run("review", waiting[0][1])
    peers = [
        other
        for other in queue
        if run.study and other.study == run.study and other.status == "complete"
    ]
    if peers and st.button(f"Accept this study's {len(peers)} runs, and compare", type="primary"):
        store.review_all(peers, "accepted", "with the whole study.")
        go_to_run("compare", peers[0].id)
    if run.decision == "accepted" and st.button("Compare", icon=":material/arrow_forward:"):
        go_to_run("compare", run.id)

recording_notice(store, run)
blind = hide and run.decision is None
if run.status == "stopped":
    with explained():
        stopped_notice(store, run)
decision_form(store, run)
show_decisions(store, run)

fallback_notice(store, run)
totals(run, hide_results=blind)
show_adaptations(run)
calls = store.calls_of(run.id) if run.is_a_conversation else []
if calls:
    show_counts(calls)
if blind:
    notice("The regret curves appear once you accept or reject this run.")
else:
    regret_race(store, run, height=320)
    if run.setup.segments > 1:
        st.header("What each segment was served")
        grid(segment_rows(store, run))
    elif run.setup.changes:
        st.header("Following the changes")
        show_tracking(store, run)
st.header("Timeline")
with st.container():
    if grade := None if blind else graded(store, run):
        show_grade(run, grade)
inspect_run(store, run, grade)
if run.calls and not blind:
    download("Download the transcript", lambda: transcript(store, run), f"run-{run.id}.html")
if calls:
    st.header("The conversation")
    browse(calls, key=f"conversation {run.id}")
