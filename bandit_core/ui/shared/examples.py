"""What an empty page offers: the next step, and a real model's recorded runs."""

from functools import cache
from pathlib import Path
from typing import NoReturn

import streamlit as st

from bandit_core.shipped import (
    EXAMPLE_AGENT,
    EXAMPLE_CARD,
    EXAMPLE_RUNS,
    EXAMPLE_STUDY,
    EXAMPLE_TESTS,
)
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.plain_text import lead

EXAMPLES = (EXAMPLE_RUNS, EXAMPLE_AGENT, EXAMPLE_STUDY)


def empty_state(store: Store, text: str, next_page: str, action: str) -> NoReturn:
    lead(text)
    with st.container(horizontal=True):
        if st.button(action, type="primary", icon=":material/arrow_forward:"):
            st.switch_page(f"pages/{next_page}.py")
        offer_examples(store)
    st.stop()


def offer_examples(store: Store) -> None:
    """Draw a button that loads the example runs, unless they are in the store already."""
    if all(_study_in(file) in store.studies.ids() for file in EXAMPLES):
        return
    about = "Recorded runs of a capable model and two small ones. They need no key."
    if st.button("Load example runs", help=about):
        for file in EXAMPLES:
            load_example(store, file)
        st.rerun()


def offer_to_watch(store: Store) -> None:
    """Draw the button that plays the capable model's recording, with a small model's to race."""
    if st.button("Watch a real model", type="primary", icon=":material/play_arrow:"):
        load_example(store, EXAMPLE_STUDY)
        run = load_example(store, EXAMPLE_AGENT)
        st.session_state["page"] = None  # so that it is an arrival, even from Present itself
        st.switch_page(
            "pages/present.py", query_params={"run": str(run.id), "play": "now", "speed": "0.3"}
        )


def open_example_test(store: Store) -> None:
    """Go to the example's card. Its picture stands in while its recording is verified."""

    def load() -> str:
        from bandit_core.bundle.verify import import_bundle  # slow, so the picture comes first

        if (study := _study_in(EXAMPLE_TESTS)) not in store.studies.ids():
            with EXAMPLE_TESTS.open("rb") as file:
                import_bundle(store, file)
        return study

    progress = st.container()
    st.image(EXAMPLE_CARD, width="stretch", output_format="PNG")
    with progress:
        study = worked_out("Checking the recording", store, load)
    if study:
        st.switch_page("pages/score.py", query_params={"study": study})


def load_example(store: Store, path: Path) -> Run:
    """Import an example's bundle if it is new here, and give its first run."""
    from bandit_core.bundle.verify import import_bundle  # slow, and a first visit needs none of it

    if _study_in(path) not in store.studies.ids():
        with st.spinner("Checking the recording"), path.open("rb") as file:
            import_bundle(store, file)
    return store.runs(study=_study_in(path))[0]


@cache
def _study_in(path: Path) -> str:
    from bandit_core.bundle.read import Bundle

    with path.open("rb") as file:
        return Bundle(file).manifest.studies[0].id
