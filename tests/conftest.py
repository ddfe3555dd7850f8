import gc
import html
import json
import os
import shutil
import signal
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import keyring
import pytest
from hypothesis import settings
from keyring.backends import fail
from streamlit.components.v2 import manifest_scanner

from bandit_core.play.calling import caller, retries, thinking_trial
from bandit_core.report.charts import renderer
from bandit_core.store import Store
from bandit_core.ui.shared import background
from tests.loopback import PROVIDERS, VARIABLE_PREFIXES, Loopback

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

# No test may reach a real key: not the shell's, and not the keyring's.
for name in [name for name in os.environ if name.startswith(VARIABLE_PREFIXES)]:
    del os.environ[name]
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
keyring.set_keyring(fail.Keyring())

# Nor the user's own store or cache, between two tests.
_elsewhere = TemporaryDirectory()
os.environ["LLM_BANDIT_HOME"] = _elsewhere.name

# Many tests start a process, which should neither compile the source again nor start idle threads.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job's would be ignored
gc.set_threshold(50_000)  # with every SDK imported, a full collection is slow
# The tests fill the cores already. Those of `cores.py` ask for their own workers.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"
# Each AppTest would read the metadata of every installed package again.
manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)

# A store waits for the disk at each commit, so the tests keep their files in memory where they can.
MEMORY = Path("/dev/shm")
if os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 4e9:
    os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(MEMORY))

BLANK = 'width="680" height="300" viewBox="0 0 680 300"'  # the size of a chart that is not drawn


def pytest_collection_finish():
    gc.freeze()  # so that no collection walks through the imported modules again


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë's home"
    monkeypatch.setenv("LLM_BANDIT_HOME", str(folder))
    monkeypatch.setattr(retries, "FIRST_WAIT_S", 0.001)
    monkeypatch.setattr(background, "PATIENCE_S", 120)  # a page with no browser never looks again
    monkeypatch.setattr(background, "after", lambda *_: None)  # which would outlive its test
    return folder


@pytest.fixture
def store(home):
    opened = Store(home)
    yield opened
    opened.db.close()


@pytest.fixture
def undrawn_charts(monkeypatch):
    """For tests that look at no picture. Each chart is built, and its SVG is its data as text."""
    ask = renderer._renderer.ask

    def as_text(function, source, options):
        if function != "vegalite_to_svg":
            return ask(function, source, options)
        text = html.escape(json.dumps(source, ensure_ascii=False), quote=False)
        return f'<svg xmlns="http://www.w3.org/2000/svg" {BLANK}><desc>{text}</desc></svg>'.encode()

    monkeypatch.setattr(renderer._renderer, "ask", as_text)


@pytest.fixture
def unknown_server():
    """One that gets the short trial call for thinking, as every new local server does."""
    started = Loopback()
    yield started
    started.close()


@pytest.fixture
def no_trial_of_thinking(monkeypatch):
    monkeypatch.setattr(caller, "ThinkingTrial", lambda _: thinking_trial.ThinkingTrial(False))


@pytest.fixture
def server(unknown_server, no_trial_of_thinking):
    """Its script sees only the calls of the game, so that a test can count and order them."""
    return unknown_server


@pytest.fixture(params=PROVIDERS)
def provider(request):
    return request.param


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.entries = {}

    def get_password(self, service, account):
        return self.entries.get((service, account))

    def set_password(self, service, account, key):
        self.entries[service, account] = key

    def delete_password(self, service, account):
        self.entries.pop((service, account), None)


@pytest.fixture
def system_keyring():
    keyring.set_keyring(backend := MemoryKeyring())
    yield backend.entries
    keyring.set_keyring(fail.Keyring())
