import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.tab import Tab
from tests.needs import require
from tests.playing import ROOT, wait_until

expect.set_options(timeout=30_000)


@contextmanager
def serving(command, port_flag, health, log, folder=ROOT):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def healthy():
        assert process.poll() is None, log.read_text()
        try:
            return build_opener(ProxyHandler({})).open(url + health).status == 200
        except OSError:
            return False

    with log.open("w") as out:
        process = subprocess.Popen(
            [*command, port_flag, str(port)], cwd=folder, stdout=out, stderr=out
        )
        try:
            wait_until(healthy, 120)
            yield url
        finally:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    require(path, "Chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def app(browser, home, tmp_path):
    """Opens tabs on a running app, which may print no traceback and fetch nothing from outside."""
    installed = os.environ.get("LLM_BANDIT_TEST_COMMAND")
    command = [installed] if installed else [sys.executable, "-m", "bandit_core"]
    command += ["app", "--server.headless", "true"]
    (empty := tmp_path / "empty").mkdir()
    log, requests = tmp_path / "app.log", []
    with serving(
        command, "--server.port", "/_stcore/health", log, empty if installed else ROOT
    ) as url:
        context = browser.new_context(viewport={"width": 1280, "height": 720})
        context.add_init_script("delete window.showSaveFilePicker")  # no dialog: just download
        context.on("request", lambda request: requests.append(request.url))
        yield lambda path="": Tab(context.new_page(), f"{url}/{path}")
        context.close()
    assert "Traceback" not in log.read_text()
    assert [to for to in requests if not to.startswith((url, "data:", "blob:"))] == []


@pytest.fixture(scope="module")
def real_model(tmp_path_factory):
    program = require(shutil.which("llama-server"), "llama.cpp's llama-server is not on PATH")
    model = Path(require(os.environ.get("LLM_BANDIT_TEST_GGUF"), "LLM_BANDIT_TEST_GGUF is not set"))
    command = [program, "-m", model, "--alias", model.stem, "--host", "127.0.0.1", "--jinja"]
    command += ["-c", "8192", "-np", "1", "-t", "1"]
    command += ["--chat-template-file", Path(__file__).with_name("chat_with_tools.jinja")]
    log = tmp_path_factory.mktemp("llama") / "log"
    with serving(command, "--port", "/health", log) as url:
        yield f"{url}/v1"
