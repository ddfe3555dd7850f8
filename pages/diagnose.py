import streamlit as st

from bandit_core.analysis.behaviour.diagnose import diagnose, peers_of
from bandit_core.analysis.capabilities.by_run import has_capabilities
from bandit_core.models.prices import dollars
from bandit_core.report.card.capability_card import diagnosis_card
from bandit_core.report.text.run_text import run_sentence
from bandit_core.ui.compare_page.capability_panel import show_capabilities
from bandit_core.ui.diagnose_page import probe_panel
from bandit_core.ui.diagnose_page.diagnosis_panel import show_diagnosis
from bandit_core.ui.run_pages.controls import stopped_notice, stopping_notice, waiting_notice
from bandit_core.ui.run_pages.grade_panel import graded, show_grade
from bandit_core.ui.run_pages.run_panel import pick_run, recording_notice, show_adaptations
from bandit_core.ui.run_pages.timeline import inspect_run
from bandit_core.ui.run_pages.truth import show_tracking
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.examples import empty_state, offer_examples
from bandit_core.ui.shared.key_form import player_key
from bandit_core.ui.shared.plain_text import explained
from bandit_core.ui.shared.shell import open_page, refresh_on_change
from bandit_core.ui.shared.widgets import action

VIEWS = ("From a run", "By experiment")

store = open_page()
batteries = [run for run in store.batteries() if not run.study]  # a test's are on Score
runs = [run for run in store.runs() if run.rounds and not (run.active or run.awaits_person)]
in_address = st.query_params.get("run")
asked = any(str(run.id) == in_address for run in batteries)
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Diagnose", width="content")
    view = st.segmented_control(
        "Instrument",
        VIEWS,
        default=VIEWS[asked],
        required=True,
        label_visibility="collapsed",
        key="instrument",
    )
    st.caption("How does the player choose?")
# Not only on the click: a refresh that was already on its way brings the old address back.
if any(str(run.id) == in_address for run in (batteries if view == "From a run" else runs)):
    st.query_params.clear()

if view == "By experiment":
    with st.expander("Probe a player", expanded=not batteries), explained():
        st.caption("A probe asks pairs of questions that differ in one thing, and sees what moves.")
        probe_panel.start_form(store)
    if not batteries:
        offer_examples(store)
        st.stop()
    battery = pick_run(store, batteries, default=batteries[-1])
    recording_notice(store, battery)
    if battery.active:
        player_key(store, battery.player)
        done = (
            f"{battery.rounds} of {battery.setup.horizon} answered, for {dollars(battery.cost_usd)}"
        )
        st.progress(battery.rounds / battery.setup.horizon, done)
        action("Stop", store.send, battery.id, "stop", disabled=battery.stopping)
        waiting_notice(battery)
        if battery.stopping:
            stopping_notice(lambda: store.send(battery.id, "abandon"))
        refresh_on_change(battery, lambda: store.any_run(battery.id))
        st.stop()
    if battery.status == "stopped":
        with explained():
            stopped_notice(store, battery)
    show_adaptations(battery)
    probe_panel.show_result(store, battery)
    st.stop()

if not runs:
    empty_state(store, "There is no finished run to diagnose yet.", "setup", "Set up a run")
run = pick_run(store, runs, default=runs[-1])
recording_notice(store, run)
inputs = (store, run.id, run.rounds, tuple(peer.id for peer in peers_of(store, run, None)))
diagnosis_place = st.container()
st.header("Timeline")
with st.container():
    if grade := graded(store, run):
        show_grade(run, grade)
with diagnosis_place:
    if has_capabilities(run.setup):
        if card := worked_out("Diagnosing", inputs, lambda: diagnosis_card(store, run)):
            show_capabilities(card)
            st.caption("Over this player's complete seeds, accepted or not.")
            show_tracking(store, run)
    elif found := worked_out(
        "Diagnosing", inputs, lambda: diagnose(store, run), run_sentence(store, run)
    ):
        show_diagnosis(found, grade)
inspect_run(store, run, grade)
