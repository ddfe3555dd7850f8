"""Form fields whose values stand in the address bar, as ids and numbers.

Streamlit's own binding writes a choice's label there, which breaks a bookmark when that changes.
The address is read on arrival at a page. From then on, it follows the form.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from bandit_core.ui.shared.kept_forms import ASKED
from bandit_core.ui.shared.plain_text import notice
from bandit_core.ui.shared.widgets import kept

T = TypeVar("T")


def bookmarked(
    name: str, first: object, read: Callable[[str], object], draw: Callable[..., T]
) -> T:
    """Draw a widget whose value is kept across pages, and in the address unless it is `first`.

    `read` turns the address's text into a value, or raises ValueError. Never use this for an API
    key or a server's address: a link must not choose those.
    """
    for text in st.session_state[ASKED].pop(name, [])[-1:]:
        try:
            st.session_state[name] = read(text)
        except ValueError:
            notice(f"The address gives {name} as {text[:40]}, which is not offered.", "warning")
    value = draw(**kept(name))
    _write(name, [] if value in (first, None) else [_as_text(value)])
    return value


def one_of(names: Mapping[str, str]) -> Callable[[str], str]:
    """A reader of a choice, by its id or by the label that `names` gives it."""

    def read(text: str) -> str:
        for id_, label in names.items():
            if text in (id_, label):
                return id_
        raise ValueError(text)

    return read


def pick_several(label: str, name: str, names: Mapping[str, str]) -> list[str]:
    """Draw a filter with several choices, and return the chosen ids.

    One that the address names and `names` lacks stays chosen, or the filter would let all through.
    """
    if st.session_state["arrived"]:
        st.session_state[name] = list(dict.fromkeys(st.query_params.get_all(name)))
    unknown = {id_: f"Not here: {id_[:40]}" for id_ in st.session_state.get(name, [])}
    options = dict(names) | {id_: text for id_, text in unknown.items() if id_ not in names}
    chosen: list[str] = st.multiselect(
        label, list(options), format_func=options.__getitem__, placeholder="All", key=name
    )
    _write(name, chosen)
    return chosen


def _as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _write(name: str, texts: Sequence[str]) -> None:
    if st.query_params.get_all(name) == list(texts):
        return
    if texts:
        st.query_params[name] = list(texts)
    else:
        del st.query_params[name]
