import streamlit as st

from bandit_core.play.replay import look_back, true_means
from bandit_core.report.charts.feedback_charts import pulls_by_arm
from bandit_core.report.charts.run_charts import true_curves
from bandit_core.store import CallFilter
from bandit_core.ui.run_pages.controls import (
    go_to_run,
    show_decisions,
    stopped_notice,
    stopping_notice,
    waiting_notice,
)
from bandit_core.ui.run_pages.conversation import show_counts, show_turns
from bandit_core.ui.run_pages.grade_panel import graded, show_grade
from bandit_core.ui.run_pages.round_panel import show_round
from bandit_core.ui.run_pages.run_panel import (
    fallback_notice,
    follow_new_run,
    pick_run,
    recording_notice,
    regret_race,
    show_adaptations,
    totals,
)
from bandit_core.ui.run_pages.timeline import inspect_run
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.examples import empty_state
from bandit_core.ui.shared.key_form import player_key
from bandit_core.ui.shared.plain_text import explained, lead
from bandit_core.ui.shared.shell import open_page, refresh_on_change
from bandit_core.ui.shared.widgets import action

LATEST_CALLS = 5

store = open_page()
runs = store.runs()
if not runs:
    st.title("Play")
    refresh_on_change([], store.runs, seconds=1)  # an outside agent may begin one
    empty_state(store, "Nothing has been played yet.", "setup", "Set up a run")
follow_new_run(runs)
picker, controls = st.columns([3, 2], vertical_alignment="center")
with picker:
    run = pick_run(store, runs, default=max(runs, key=lambda run: (run.active, run.id)))
if run.awaits_person:
    lead(f"This game waits for you, in round {run.rounds + 1} of {run.setup.horizon}.")
    if st.button("Go on with it", type="primary", icon=":material/arrow_forward:"):
        go_to_run("present", run.id)
    st.stop()

with controls, st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    if run.active and not run.player.unattended:
        st.badge("An outside agent is playing", color="blue")
    elif run.active:
        paused = run.command in ("pause", "step")
        label, command = ("Continue", "play") if paused else ("Pause", "pause")
        action(label, store.send, run.id, command, disabled=run.stopping)
        action("Step", store.send, run.id, "step", disabled=not paused)
        action("Stop", store.send, run.id, "stop", disabled=run.stopping)
        st.badge("stopping" if run.stopping else run.status, color="orange" if paused else "blue")
    elif not run.never_answered and st.button(
        "Review this run",
        type="primary" if run.status == "complete" else "secondary",
        icon=":material/arrow_forward:",
    ):
        go_to_run("review", run.id)
    # A person's run meets the model that got furthest on the same episode.
    same = [other for other in runs if (other.setup, other.seed) == (run.setup, run.seed)]
    models = (other for other in same if other.rounds and other.player.logs_calls)
    rival = max(models, key=lambda other: (other.rounds, other.id), default=None)
    meet = rival.id if rival and run.player.at_the_screen else "none"
    if st.button("Present" if meet == "none" else "Meet the model"):
        st.switch_page("pages/present.py", query_params={"run": str(run.id), "second": str(meet)})
with st.container(), explained():
    if run.status == "stopped":
        stopped_notice(store, run)
    elif run.active and run.stopping:
        stopping_notice(lambda: store.send(run.id, "abandon"))
    recording_notice(store, run)
    show_decisions(store, run)
    fallback_notice(store, run)
    totals(run)
    show_adaptations(run)

shown = look_back(store, run, run.rounds)
table_side, chart_side = st.columns([9, 11], gap="medium")
with table_side, st.container(gap="xsmall"):
    if run.active:
        waiting_notice(run)
    if run.is_a_conversation:
        own = CallFilter([run.id])
        latest = store.calls(own, skip=max(0, store.count_calls(own) - LATEST_CALLS))
        st.caption("The latest calls, newest first")
        with st.container(height=460, border=False):
            show_turns([call for _, call in latest][::-1])
    else:
        show_round(run, shown)
with chart_side, st.container(gap=None):
    with st.container(horizontal=True, height=44, border=False):  # the chart's toolbar comes here
        every = st.toggle("Every comparator", key="every", bind="query-params")
        one_truth = run.setup.changes and run.setup.segments == 1
        revealed = one_truth and st.toggle("Reveal the true means", key=f"reveal {run.id}")
    regret_race(store, run, 280, every)
    if revealed:
        show(true_curves(true_means(store, run), store.moves(run.id), height=210), key="truth")
    else:
        show(pulls_by_arm(shown.after), key="pulls by arm")

with st.container():
    if grade := graded(store, run):
        show_grade(run, grade)
bookmarked = st.session_state.setdefault("opened at a round", "round" in st.query_params)
timeline = st.expander(
    "Timeline, and any earlier round", bookmarked, key="timeline", on_change="rerun"
)
if timeline.open:
    with timeline:
        inspect_run(store, run, grade)
if run.active:
    player_key(store, run.player, run.key_variable)  # so that its key can be forgotten here
    refresh_on_change(run, lambda: store.run(run.id))
else:
    refresh_on_change(runs[-1].id, lambda: store.runs()[-1].id, seconds=1)
    if run.is_a_conversation:
        show_counts(store.calls_of(run.id))
