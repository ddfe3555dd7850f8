from typing import Any

import streamlit as st

from bandit_core.studies.progress import progress_of
from bandit_core.studies.testing.leaderboard import all_tests, finished_by_version
from bandit_core.studies.testing.standard_test import name_of
from bandit_core.ui.score_page import card_panel
from bandit_core.ui.score_page.board_panel import show_leaderboard
from bandit_core.ui.score_page.taking_form import start_form
from bandit_core.ui.shared.examples import open_example_test
from bandit_core.ui.shared.plain_text import explained, lead, metrics, warn
from bandit_core.ui.shared.shell import open_page, refresh_on_change
from bandit_core.ui.shared.widgets import pick_from_address
from bandit_core.ui.study_page import study_controls
from bandit_core.ui.study_page.study_controls import LEADERBOARD, NEW

EXAMPLE = "example"


def offer_view(view: str, label: str, **more: Any) -> None:
    st.button(label, on_click=st.query_params.update, args=({"study": view},), **more)


store = open_page()
tests = all_tests(store)
finished = finished_by_version(tests)
views = {LEADERBOARD: "Leaderboard", NEW: "Test a model", EXAMPLE: "An example"} | {
    test.study.id: f"Report card: {name_of(test)}, {test.study.created_at[:16].replace('T', ' ')}"
    for test in reversed(tests)
}
own = [test for test in reversed(tests) if not test.study.recording]
first_views = [test.study.id for test in own if test.is_going_on]
first_views += [LEADERBOARD] if finished else [*(test.study.id for test in own), NEW]
with (top := st.container(horizontal=True, vertical_alignment="center")):
    st.title("Score", width="content")
    chosen = pick_from_address(
        "View",
        "study",
        views,
        first_views[0],
        lambda id_: f"There is no such test as {id_} here. Choose one from the list.",
        label_visibility="collapsed",
    )
    if chosen == LEADERBOARD:
        offer_view(NEW, "Test a model", type="primary")
    elif finished:
        offer_view(LEADERBOARD, "Leaderboard")

if chosen == NEW:
    with top:
        offer_view(EXAMPLE, "See an example", help="Adds three small models to your leaderboard.")
    lead(
        "One test for every model: 420 puzzles with exact answers, from easy to very hard, and "
        "then games in which every move is graded. Random play scores 0, and the best play 100."
    )
    with explained():
        start_form(store)
    st.stop()

if chosen == EXAMPLE:
    open_example_test(store)
    st.stop()

if chosen == LEADERBOARD:
    study_controls.recall_import(LEADERBOARD)
    show_leaderboard(store, finished)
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
        for message in filter(None, [progress.why_stopped, progress.awaited]):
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
