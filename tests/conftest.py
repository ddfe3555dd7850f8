import gc
import os
import signal
from tempfile import TemporaryDirectory

import keyring
import pytest
from hypothesis import settings
from keyring.backends import fail

from bandit_core.play.calling import caller, retries, thinking_trial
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
