"""What surrounds every page: navigation and the store."""

from asyncio import Future
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from bandit_core.home import default_home
from bandit_core.process import stop_gently_on_hangup
from bandit_core.store import Store
from bandit_core.store.database import BUSY
from bandit_core.ui.shared.browser import tidy_history
from bandit_core.ui.shared.kept_forms import turn_to
from bandit_core.ui.shared.key_form import start_page
from bandit_core.ui.shared.plain_text import explained, notice

PAGES = {
    "score": "Score",
    "setup": "Setup",
    "play": "Play",
    "review": "Review",
    "compare": "Compare",
    "present": "Present",
    "diagnose": "Diagnose",
    "study": "Study",
    "audit": "Audit log",
    "about": "About",
}

# A slot machine. Given as an emoji, it would have Streamlit load its whole list of them.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">'
    '<text y=".9em" font-size="90">&#x1F3B0;</text></svg>'
)
MAIN_PATH = 6  # pages, after which the rest are grouped

_navigated = ContextVar("navigated", default=False)


def navigate() -> None:
    """Draw the navigation bar, and run the chosen page."""
    st.set_page_config("LLM Bandit", ICON, layout="wide")
    pages = [
        # Setup welcomes a first visit, and its bookmarks have no page's name.
        st.Page(f"pages/{name}.py", title=title, default=name == "setup")
        for name, title in PAGES.items()
    ]
    page = st.navigation({"": pages[:MAIN_PATH], "More": pages[MAIN_PATH:]}, position="top")
    st.html(Path(__file__).with_name("style.css"))
    tidy_history()
    with explained():
        _watch_the_terminal()
        start_page()
        turn_to(page.title)
        if unreadable := _store_at(default_home()).unreadable():
            notice(unreadable[0], "warning", f"Runs that are not shown: {len(unreadable)}")
        token = _navigated.set(True)
        try:
            page.run()
        finally:
            _navigated.reset(token)


def open_page() -> Store:
    """Return the store, drawing the navigation first if app.py has not.

    Every page starts here, since a first request for a page's own address skips app.py.
    """
    if not _navigated.get():
        navigate()
        st.stop()
    return _store_at(default_home())


def refresh_on_change(drawn: object, look: Callable[[], object], seconds: float = 0.5) -> None:
    """Poll `look`, and draw the page again once its result differs from `drawn`.

    The page is not redrawn on a timer, since a local model needs the processor.
    """
    just_drawn = True

    @st.fragment(run_every=seconds)
    def watch() -> None:
        nonlocal just_drawn
        with explained():
            if not just_drawn and look() != drawn:
                st.rerun()
        just_drawn = False

    watch()


@st.cache_resource(show_spinner=False)
def _store_at(home: Path) -> Store:
    store = Store(home)
    store.db.when_busy = _say_busy
    return store


@st.cache_resource(show_spinner=False)
def _watch_the_terminal() -> None:
    """Arrange for the app to stop gently when its terminal closes.

    Only the main thread may handle a signal, and that one runs the server's loop.
    """
    if runtime.exists() and isinstance(stopped := runtime.get_instance().stopped, Future):
        stopped.get_loop().call_soon_threadsafe(stop_gently_on_hangup)


def _say_busy() -> None:
    if get_script_run_ctx(suppress_warning=True):  # a worker has no page
        st.toast(BUSY, icon=":material/hourglass:", duration="long")
