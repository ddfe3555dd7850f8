import os
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from bandit_core.store import Store
from tests.browser.tab import Tab
from tests.playing import ROOT
from tests.servers import chromium, serving

expect.set_options(timeout=30_000)


INSTALLED = os.environ.get("LLM_BANDIT_TEST_COMMAND")
FOLLOWING_ITS_LINK = """
from bandit_core import home
home.default_home = lambda link=home.default_home(): link.resolve()
from bandit_core.cli import main
main()
"""


class App:
    """One app serves many tests, since it takes seconds to start. Its home is a link to theirs."""

    def __init__(self, folder):
        self._folder, self.log = folder, folder / "app.log"
        self._running, self.server = ExitStack(), None

    def move_to(self, home):
        if INSTALLED:  # which follows no link
            self._home = home
        else:
            home.mkdir(exist_ok=True)
            (link := self._folder / "next").symlink_to(home, target_is_directory=True)
            # In one step, or the app would make a folder there.
            self._home = link.replace(self._folder / "home")
        if INSTALLED or not self.server or self.server.process.poll() is not None:
            self.restart()

    def restart(self):
        """On the same port."""
        self.kill()
        command = [INSTALLED] if INSTALLED else [sys.executable, "-c", FOLLOWING_ITS_LINK]
        command += ["app", "--server.headless", "true"]
        self.server = self._running.enter_context(
            serving(
                command,
                "--server.port",
                "/_stcore/health",
                self.log,
                folder=self._folder if INSTALLED else ROOT,
                env=os.environ | {"LLM_BANDIT_HOME": str(self._home)},
                port=self.server and self.server.port,
            )
        )

    def kill(self):
        self._running.close()


@pytest.fixture(scope="session")
def shared_app(tmp_path_factory):
    yield (app := App(tmp_path_factory.mktemp("app")))
    app.kill()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield chromium(playwright)


@pytest.fixture(scope="module")
def window(browser):
    """Shared, so that the browser compiles Streamlit's scripts once."""
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    context.add_init_script("delete window.showSaveFilePicker")  # no dialog: just download
    return context


@pytest.fixture
def app(shared_app, window, home):
    """Opens tabs on a running app, which may print no traceback and fetch nothing from outside."""
    shared_app.move_to(home)
    url, requests = shared_app.server.url, []

    def open_tab(path=""):
        return Tab(window.new_page(), f"{url}/{path}")

    def note(request):
        requests.append(request.url)

    open_tab.kill_and_restart, open_tab.pid = shared_app.restart, shared_app.server.process.pid
    window.on("request", note)
    yield open_tab
    window.remove_listener("request", note)
    for page in window.pages:
        page.close()
    if (store := Store(home)).active_runs():  # which would go on into the next test
        shared_app.kill()
    store.db.close()
    printed = shared_app.log.read_text()
    shared_app.log.write_text("")
    assert "Traceback" not in printed
    assert [to for to in requests if not to.startswith((url, "data:", "blob:"))] == []
