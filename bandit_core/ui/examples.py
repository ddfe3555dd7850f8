"""What an empty page offers: the next step, and a real model's recorded runs."""

from typing import NoReturn

import streamlit as st

from bandit_core.bundle.verify import import_bundle
from bandit_core.shipped import EXAMPLE_RUNS
from bandit_core.store import Store
from bandit_core.ui.text import notice


def empty_state(store: Store, text: str, next_page: str, action: str) -> NoReturn:
    notice(text)
    with st.container(horizontal=True):
        if st.button(action, type="primary", icon=":material/arrow_forward:"):
            st.switch_page(f"pages/{next_page}.py")
        offer_examples(store)
    st.stop()


def offer_examples(store: Store) -> None:
    about = "Recorded runs of a small open-weights model. They need no key."
    if st.button("Load example runs", help=about):
        with st.spinner("Verifying the recording"), EXAMPLE_RUNS.open("rb") as file:
            added = import_bundle(store, file)
        if added:
            st.rerun()
        notice("The example runs are already in the store. See them on Study.")
