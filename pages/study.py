import streamlit as st

from bandit_core.report.charts.progress_chart import progress_grid
from bandit_core.studies.frozen import frozen_title
from bandit_core.studies.progress import progress_of
from bandit_core.studies.registered import with_caps_in_force
from bandit_core.studies.testing.standard_test import standard_tests
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.examples import offer_examples
from bandit_core.ui.shared.plain_text import explained, metrics, notice, small, warn
from bandit_core.ui.shared.shell import open_page, refresh_on_change
from bandit_core.ui.shared.widgets import fresh_download, pick_from_address
from bandit_core.ui.study_page import study_controls
from bandit_core.ui.study_page.planning import pick_extension, pick_plan, show_prompts
from bandit_core.ui.study_page.study_controls import NEW
from bandit_core.ui.study_page.study_result import show_result

HELPS = {
    "May also be billed": "The worst case of calls in flight, and of those of unknown cost.",
    "Estimated time": "At each model's pace so far, or 2 seconds a call where it has not played.",
    "Detectable difference": "The smallest difference in mean regret that this many seeds would "
    "probably (80%) show.",
    "Detectable slope": "The same, for the change in regret with each unit of the swept setting.",
    "Adopted": "Runs that had been played before, and were not paid for again.",
}

store = open_page()
top = st.container()
with st.expander("Import and export"):
    study_controls.upload(store)
    study_controls.downloads(store, None)

tests = standard_tests(store)  # which have the Score page
ids = [id_ for id_ in reversed(store.studies.ids()) if id_ not in tests]
names = {id_: f"{frozen_title(store.studies.get(id_).frozen)} ({id_})" for id_ in ids}
names[NEW] = "A new study"
with top, st.container(horizontal=True, vertical_alignment="center"):
    st.title("Study", width="content")
    chosen = pick_from_address(
        "Study",
        "study",
        names,
        next(iter(names)),
        lambda id_: f"There is no such study as {id_} here. Choose one from the list.",
        label_visibility="collapsed",
    )
    if chosen != NEW:
        st.query_params.pop("extend", None)
    if chosen != NEW and not store.studies.get(chosen).recording:  # whose runs are never adopted
        study_controls.offer_extension(chosen)
    offer_examples(store)

if chosen == NEW:
    with top, explained():
        earlier = st.query_params.get("extend")
        plan = pick_extension(store, earlier) if earlier in ids else pick_plan(store)
        if plan.id in ids:
            notice("This plan is a study already. Open it to resume it or to change its caps.")
            if st.button("Open that study", type="primary"):
                study_controls.open_study(store, plan.id)
            st.stop()
        show_prompts(plan)
        figures = st.container()
        keys = study_controls.keys_for(store, plan)
        with (buttons := st.container(horizontal=True, vertical_alignment="bottom")):
            workers = study_controls.pick_workers()
            expected = None
        with figures, explained():
            expected = study_controls.show_preview(
                store, with_caps_in_force(store, plan), workers, HELPS
            )
        with buttons:
            choice = expected.choice if expected else None
            may_start = bool(expected and expected.is_worth_starting)
            pressed = study_controls.start_buttons("Freeze and start", choice, may_start)
            fresh_download("Download the plan", plan.toml, "plan.toml")
        if pressed and expected:
            plan = plan.choosing(reuse=pressed == "reuse", fresh=pressed == "fresh")
            study_controls.start(store, plan, keys, workers)
    st.stop()

progress = progress_of(store, chosen)
study = progress.study
with top:
    about = progress.plan.fields.description
    study_controls.recall_import(study.id)
    when = "A recording, played" if study.recording else "Begun"
    small(f"{when} on {study.created_at[:10]}. {about}")
    metrics(progress.figures(st.session_state.get("workers")), HELPS)
    if progress.early_stop_text:
        notice(progress.early_stop_text)
    if progress.status != "complete":
        show(progress_grid(progress.grid(), progress.plan.seeds), key="progress")
    for message in filter(None, [progress.why_stopped, progress.awaited]):
        warn(message)
    with explained():
        study_controls.controls(store, progress)
    study_controls.show_waits(progress)  # below the button, which must not move
    if progress.is_going_on:
        refresh_on_change(progress, lambda: progress_of(store, chosen), seconds=1.5)
    else:
        study_controls.offer_review(progress)
        show_result(progress)
        study_controls.downloads(store, chosen, final=progress.status == "complete")
    study_controls.show_plan(progress)
