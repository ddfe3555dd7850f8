"""What needs a script in the page: keys, the history, the screen's size, and scrolling."""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

import streamlit as st


def _mount(name: str, **more: Any) -> Any:
    """Put the script `name`.js in the page, out of sight, and return what it has sent back."""
    script = Path(__file__).with_name(f"{name}.js").read_text("utf-8")
    with st.container(key=f"unseen-{name}"):
        return st.components.v2.component(name, js=script)(key=name, **more)


@dataclass
class _Keys:
    """How many of the browser's key presses have been acted on, for one set of controls."""

    owner: str
    visit: float = field(default_factory=time.time)  # by which the script knows the newest
    done: int = 0
    turn: Lock = field(default_factory=Lock)  # an interrupted script may still be running


def on_keys(
    owner: str, actions: Mapping[str, Callable[[], None]], repeating: Sequence[str] = ()
) -> bool:
    """Call the action of each newly pressed key, in order, and say whether there were any.

    An action must draw nothing. A key that is held down counts once, unless it is among the
    `repeating`.
    """
    keys: _Keys | None = st.session_state.get("keys")
    if not keys or keys.owner != owner:
        keys = st.session_state["keys"] = _Keys(owner)
    data = {"visit": keys.visit, "keys": list(actions), "repeating": list(repeating)}
    heard = _mount("keyboard", data=data, on_heard_change=lambda: None).get("heard")
    if not heard or heard["visit"] != keys.visit:
        return False
    with keys.turn:
        new = heard["keys"][keys.done :]
        for key in new:
            keys.done += 1
            actions[key]()
    return bool(new)


def tidy_history() -> None:
    """Keep the browser's history to one entry for each place that the user goes to."""
    _mount("back_button")


def screen_scale() -> float:
    """How much to enlarge a chart for this screen: 1 at 1280x720, and 1.5 at 1920x1080."""
    known = (st.session_state.get("screen") or {}).get("scale") or 1
    return float(_mount("screen", data=known, on_scale_change=lambda: None).get("scale") or 1)


def ask_to_scroll() -> None:
    """Make the next `scroll_to` scroll the page."""
    st.session_state["scroll request"] = uuid.uuid4().hex


def scroll_to(key: str) -> None:
    """Scroll to the container with this key, once after each `ask_to_scroll`."""
    if request := st.session_state.get("scroll request"):
        _mount("scroll", data={"request": request, "key": key})
