import os
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.tab import Tab
from tests.playing import ROOT
from tests.real_models import llama_cpp
from tests.servers import chromium, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield chromium(playwright)


@pytest.fixture
def app(browser, home, tmp_path):
    """Opens tabs on a running app, which may print no traceback and fetch nothing from outside."""
    installed = os.environ.get("LLM_BANDIT_TEST_COMMAND")
    command = [installed] if installed else [sys.executable, "-m", "bandit_core"]
    command += ["app", "--server.headless", "true"]
    (empty := tmp_path / "empty").mkdir()
    log, requests = tmp_path / "app.log", []
    how = (command, "--server.port", "/_stcore/health", log, empty if installed else ROOT)

    def open_tab(path=""):
        return Tab(context.new_page(), f"{server.url}/{path}")

    def kill_and_restart():
        running.close()
        running.enter_context(serving(*how, port=server.port))

    with ExitStack() as running:
        server, open_tab.kill_and_restart = running.enter_context(serving(*how)), kill_and_restart
        open_tab.pid = server.process.pid
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.add_init_script("delete window.showSaveFilePicker")  # no dialog: just download
        context.on("request", lambda request: requests.append(request.url))
        yield open_tab
        context.close()
    assert "Traceback" not in log.read_text()
    assert [to for to in requests if not to.startswith((server.url, "data:", "blob:"))] == []


@pytest.fixture(scope="module")
def real_model(tmp_path_factory):
    with llama_cpp(tmp_path_factory.mktemp("llama")) as (url, _):
        yield url
