"""Widgets that lose neither a value nor a click to a rerun."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, cast

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from bandit_core.ui.shared.kept_forms import DIALOG, Dialog, close_dialog
from bandit_core.ui.shared.plain_text import explained, notice

File = str | bytes


def kept(name: str) -> dict[str, Any]:
    """Arguments that keep a widget's value across pages."""
    st.session_state.get("kept", []).append(name)  # for `remembered`
    return {"key": name, "persist_state": "session"}


def choice(label: str, names: dict[str, str], default: str = "", **more: Any) -> str:
    """Draw a row of buttons, one of which is always chosen. `names` maps ids to labels."""
    first = default or next(iter(names))
    return str(
        st.segmented_control(
            label, list(names), default=first, required=True, format_func=names.__getitem__, **more
        )
    )


def pick_from_address(
    label: str,
    name: str,
    options: Mapping[str, str],
    default: str,
    missing: Callable[[str], str] | None = None,
    **more: Any,
) -> str:
    """Draw a select box whose chosen id stands in the address bar as `name`. Returns that id.

    With `missing`, an id that is not offered gets that message, and ends the page.
    """
    current = st.query_params.get(name, "")
    if current not in options and not (current and missing):
        st.query_params[name] = current = default
    key = f"{label} {current}"
    state = st.session_state
    if current in options and state.get(key, current) != current:
        state[key] = current  # an earlier choice outlives `st.stop`

    def follow() -> None:
        # A busy browser may send an earlier box, unchanged, or a label that has changed since.
        if state.get(key) == current or state.get(key) not in options:
            return
        if name in ("run", "puzzles"):  # a round is that of one run
            st.query_params.pop("round", None)
        st.query_params[name] = state[key]

    index = list(options).index(current) if current in options else None
    st.selectbox(
        label, options, index, format_func=options.__getitem__, key=key, on_change=follow, **more
    )
    if missing and index is None:
        notice(missing(current[:40]), "warning")
        st.stop()
    return current


def round_in_address(last: int) -> int | None:
    """The round that the address bar asks for, at most `last`. None if it names none."""
    text = st.query_params.get("round", "")
    return min(int(text), last) if text.isdecimal() and len(text) < 9 else None


def action(label: str, do: Callable[..., object], *arguments: object, **more: Any) -> None:
    """Draw a button that calls `do` before the page is redrawn, so a refresh cannot swallow it."""
    st.button(label, on_click=cast(Callable[..., None], explained()(do)), args=arguments, **more)


def release_upload(file_id: str) -> None:
    """Free Streamlit's copy of an upload, which it would keep long after the tab has closed."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def download(label: str, data: File | Callable[[], File], name: str, **more: Any) -> None:
    """Draw a download button that causes no rerun.

    A rerun's start drops unsent messages, so the button would wait for ever.
    """
    st.download_button(label, data, name, on_click="ignore", **more)


def fresh_download(label: str, make: Callable[[], File], name: str, **more: Any) -> None:
    """Draw a button that opens a dialog, which makes the file and offers it for download.

    With two steps the file has the last edit, and a refusal can give its cause.
    """

    @st.dialog(label, on_dismiss=close_dialog)
    def offer(made: Callable[[], File]) -> None:
        with explained(), st.spinner("Making the file"):
            download(f"Save {name}", made(), name, type="primary")

    # It is kept open, or the rerun at the end of any background work would close it.
    if st.button(label, **more):
        st.session_state[DIALOG] = Dialog(st.query_params.to_dict(), name, cache(make))
    if (dialog := st.session_state.get(DIALOG)) and dialog.file_name == name:
        offer(dialog.make)
