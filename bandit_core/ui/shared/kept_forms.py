"""Forms that outlive Back and a reload. An API key is never part of one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from bandit_core.settings import Json

ASKED = "asked for"  # in the session's state: what the address held on arrival, until it is used
DIALOG = "open dialog"  # in the session's state


class Dialog(NamedTuple):
    """The download dialog that is open: where it was opened, and its file."""

    address: dict[str, str]
    file_name: str
    make: Callable[[], str | bytes]


def turn_to(page: str) -> None:
    """Record the page being drawn and whether the user just arrived. Close a dialog left behind."""
    st.session_state["arrived"] = st.session_state.get("page") != page
    st.session_state["page"] = page
    if st.session_state["arrived"]:
        st.session_state[ASKED] = {name: st.query_params.get_all(name) for name in st.query_params}
    dialog = st.session_state.get(DIALOG)
    if dialog and (st.session_state["arrived"] or dialog.address != st.query_params.to_dict()):
        close_dialog()


def close_dialog() -> None:
    st.session_state.pop(DIALOG, None)


@st.cache_resource(show_spinner=False)
def last_player(home: Path) -> Json:
    """The player form's last values for this store, which every tab shares.

    The app holds them and not the address, so that a link cannot choose a player or a server.
    """
    return {}


@contextmanager
def remembered(values: Json, restore: bool) -> Iterator[None]:
    """Save in `values` the `kept` widgets drawn inside. With `restore`, first set them from it."""
    if restore:
        st.session_state.update(values)
    drawn: list[str] = []
    st.session_state["kept"] = drawn
    try:
        yield
    finally:
        values.update({name: st.session_state[name] for name in drawn if name in st.session_state})
        del st.session_state["kept"]
