import streamlit as st

from bandit_core.studies.progress import progress_of
from bandit_core.studies.standard_test import name_of, standard_tests
from bandit_core.ui.score_page import card_panel
from bandit_core.ui.score_page.taking_form import start_form
from bandit_core.ui.shared.examples import offer_example_test
from bandit_core.ui.shared.plain_text import explained, lead, metrics, warn
from bandit_core.ui.shared.shell import open_page, refresh_on_change
from bandit_core.ui.shared.widgets import pick_from_address
from bandit_core.ui.study_page import study_controls

NEW, LEADERBOARD = "new", "leaderboard"

store = open_page()
tests = [progress_of(store, id_) for id_ in reversed(standard_tests(store))]
studies = [test.study for test in tests]
views = {NEW: "Test a model", LEADERBOARD: "Leaderboard"} | {
    test.study.id: f"Report card: {name_of(test)}, {test.study.created_at[:16].replace('T', ' ')}"
    for test in tests
}
with (top := st.container(horizontal=True, vertical_alignment="center")):
    st.title("Score", width="content")
    chosen = pick_from_address(
        "View",
        "study",
        views,
        next((it.id for it in studies if not it.recording), NEW),
        lambda id_: f"There is no such test as {id_} here. Choose one from the list.",
        label_visibility="collapsed",
    )

if chosen == NEW:
    with top:
        offer_example_test(store)
    lead(
        "One test for every model: 420 puzzles with exact answers, from easy to very hard, and "
        "then games in which every move is graded. Random play scores 0, and the best play 100."
    )
    with explained():
        start_form(store)
    st.stop()

if chosen == LEADERBOARD:
    card_panel.show_leaderboard(store)
    with st.expander("Add a colleague's row"):
        study_controls.upload(store)
    st.stop()

progress = progress_of(store, chosen)
study_controls.recall_import(chosen)
progress_place, card_place = st.container(), st.container()
if progress.study.active:  # below the card, since a test that runs has its key
    study_controls.keys_for(store, progress.plan)
with progress_place:
    if progress.status != "complete":
        metrics(progress.figures(st.session_state.get("workers")), {})
        for message in filter(None, [progress.study.message, progress.awaited]):
            warn(message)
        with explained():
            study_controls.controls(store, progress)
        study_controls.show_waits(progress)
with card_place:
    with st.container():
        card = card_panel.marked(progress)
    if card:
        card_panel.show_card(card)
if progress.is_going_on:
    refresh_on_change(progress, lambda: progress_of(store, chosen), seconds=1.5)
elif card and card.marks.skills:
    with top:
        card_panel.offer_card(card)
    with st.expander("Share the whole test"):
        study_controls.downloads(store, chosen, final=card.complete)
