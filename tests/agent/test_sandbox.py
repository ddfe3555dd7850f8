"""CI runs this file as root, and again as an ordinary user."""

import os
import socket
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

import bandit_core
from bandit_core.agent import limits, monty
from bandit_core.agent.sandbox import run_code, why_unusable
from tests.needs import require

FIT = """
import json, math
data = [(t, 2 * math.sin(0.3 * t) + 1) for t in range(60)]
def error(w):
    return sum((y - 2 * math.sin(w * t) - 1) ** 2 for t, y in data)
with open("fit.json", "w") as file:
    file.write(json.dumps(min([n / 100 for n in range(1, 100)], key=error)))
"""
SCIENTIFIC_FIT = """
import numpy as np, pandas as pd
from scipy.optimize import curve_fit
t = np.arange(60)
found, _ = curve_fit(lambda t, w: np.sin(w * t), t, np.sin(0.3 * t), [0.29])
pd.DataFrame({"w": found.round(3)}).to_csv("fit.csv", index=False)
"""


def usable(kind):
    require(not why_unusable(kind), why_unusable(kind))
    return kind


@pytest.fixture(params=["monty", "bubblewrap"])
def kind(request):
    return usable(request.param)


def test_code_fits_a_curve_and_reads_it_back(kind):
    files = run_code(kind, FIT, {}).files
    assert run_code(kind, "print(open('fit.json').read())", files).output == "0.3"


def test_bubblewrap_has_numpy_scipy_and_pandas():
    assert run_code(usable("bubblewrap"), SCIENTIFIC_FIT, {}).files == {"fit.csv": b"w\n0.3\n"}


def test_folders_renames_and_deletions_persist(kind):
    code = "import os\nos.mkdir('d')\nos.rename('a', 'd/a')\nos.remove('b')"
    files = run_code(kind, code, {"a": b"\xff", "b": b""}).files
    assert files == {"d/": b"", "d/a": b"\xff"} == run_code(kind, "", files).files


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_code_reaches_no_listener(kind, family, tmp_path, monkeypatch):
    require(hasattr(socket, family), f"this system has no {family}")
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    with socket.socket(getattr(socket, family)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else "s")
        listener.listen()
        address = listener.getsockname() if family == "AF_INET" else str(tmp_path / "s")
        code = f"import socket\nsocket.socket(socket.{family}).connect({address!r})"
        assert run_code(kind, code, {}).failed
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.full_size
def test_code_sees_no_file_store_package_or_variable(kind, tmp_path, store, monkeypatch):
    secret = tmp_path / "secret.txt"
    secret.write_text("canary")
    monkeypatch.setenv("CANARY", "canary")
    for path in (secret, f"../..{secret}", store.db.path, bandit_core.__file__, "/proc/1/environ"):
        assert run_code(kind, f"open({str(path)!r}, 'rb').read()", {}).failed
    run_code(kind, f"open({str(secret)!r}, 'w').write('changed')", {})
    assert secret.read_text() == "canary"
    assert run_code(kind, "import os\nprint(os.getenv('CANARY'))", {}).output == "None"
    assert run_code(kind, "import bandit_core", {}).failed
    assert run_code(kind, "pull(0)", {}).failed


def test_a_symlink_brings_nothing_out_and_no_process_starts(tmp_path):
    (tmp_path / "secret").write_text("canary")
    code = f"import os\nos.symlink({str(tmp_path / 'secret')!r}, 'link')\nos.fork()"
    outcome = run_code(usable("bubblewrap"), code, {})
    assert (outcome.files, "PermissionError" in outcome.output) == ({}, True)


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("while True: pass", "TimeoutError"),
        ("x = 'a' * 10**10", "MemoryError"),
        ("while True: print('flood' * 100)", "output was cut"),
        ("with open('big', 'w') as f:\n    while True: f.write('x' * 100_000)", "No space"),
        ("for n in range(500): open(str(n), 'w').close()", "Too many files"),
        ("import os\nfor n in range(500): os.mkdir(str(n))", "Too many files"),
        ("import os\nos.makedirs('a/' * 300)", "Too many files"),
        ("def f(): f()\nf()", "RecursionError"),
        ("print(", "SyntaxError"),
    ],
)
@pytest.mark.full_size
def test_excess_ends_in_a_short_error(kind, code, error, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 2)
    outcome = run_code(kind, code, {"kept": b"1"})
    assert (outcome.failed, error in outcome.output, outcome.files["kept"]) == (True, True, b"1")
    assert len(outcome.output) < 2_600


def test_montys_file_operations_count_towards_its_time(monkeypatch):
    clock = count(step=limits.SECONDS / 20)  # each operation seems slow
    monkeypatch.setattr(monty, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    outcome = run_code("monty", "import os\nfor n in range(50): os.mkdir(str(n))", {})
    assert ("TimeoutError" in outcome.output, len(outcome.files)) == (True, 20)


def test_a_sandbox_that_leaks_fails_its_self_check(tmp_path, monkeypatch, capsys):
    def no_walls(code, files):  # runs the product's own check, and nobody else's code
        os.chdir(tmp_path)
        Path("given.txt").write_bytes(files["given.txt"])
        exec(code, {})
        return capsys.readouterr().out, "", {**files, "made.txt": Path("made.txt").read_bytes()}

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(monty, "run", no_walls)
    why = why_unusable.__wrapped__("monty")
    assert all(leak in why for leak in ("a file outside", "the environment", "the network"))
