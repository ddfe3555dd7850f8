"""The manual's recipes, followed in a copy of the project."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.playing import ROOT, cli

MANUAL = (ROOT / "docs/development.md").read_text("utf-8")
FILES = r"```py\n# In (\S+)\n(.*?)```"
LINES = r"```py\n# At the end of (\w+), in (\S+)\n(.*?)\n```"
DRAW_SETUP = """
from streamlit.testing.v1 import AppTest
from bandit_core.store import Store
app = AppTest.from_file("app.py", default_timeout=60).run()
app.segmented_control(key="world").set_value("fading").run()
app.number_input(key="half_life").set_value(20).run()
next(button for button in app.button if button.label == "Play one round").click().run()
assert not app.exception and "fading (20)" in Store().run(1).setup.label
"""


@pytest.fixture
def copy(tmp_path):
    for name in ("bandit_core", "pages"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "app.py", tmp_path)
    return tmp_path


def follow(folder, path, table):
    """One new file, and its entry in a list."""
    with (folder / "bandit_core" / path).open("x") as file:
        file.write(dict(re.findall(FILES, MANUAL, re.S))[path])
    add_entry(folder, table)


def add_entry(folder, table):
    [(listing, lines)] = [
        match[1:] for match in re.findall(LINES, MANUAL, re.S) if match[0] == table
    ]
    *imports, entry = filter(None, lines.splitlines())
    file, pattern = folder / "bandit_core" / listing, rf"^({table}\b.*? = \{{\n.*?)^\}}"
    text = re.sub(pattern, rf"\1    {entry}\n}}", file.read_text(), count=1, flags=re.S | re.M)
    file.write_text("\n".join([*imports, text]))


def python(folder, *words, **env):
    done = subprocess.run(
        [sys.executable, *map(str, words)], cwd=folder, env=os.environ | env, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def bandit(folder, *words, **env):
    return json.loads(python(folder, "-m", "bandit_core", *words, "--json", **env))


@pytest.mark.full_size
def test_a_comparator_is_a_file_and_a_line_and_old_bundles_still_verify(copy):
    follow(copy, "policies/hopeful.py", "COMPARATORS")
    run = bandit(copy, "play", "--provider", "comparator", "--model", "hopeful", "--horizon", 20)
    bandit(copy, "review", run["run"], "accept")
    [group] = bandit(copy, "compare", "--horizon", 20)["groups"]
    assert group["versus"]["hopeful"]["differences"] == [0]
    bandit(copy, "export", "--out", "new.zip")
    for bundle in ("new.zip", ROOT / "tests/released/store-3-bundle-1/bundle.zip"):
        assert bandit(copy, "verify", bundle)["verified"]
    assert "hopeful, which this installation lacks" in cli("verify", copy / "new.zip").stderr
    assert "hopeful (no AI)" in cli("runs").stdout


@pytest.mark.full_size
def test_a_world_is_a_file_and_a_line(copy):
    follow(copy, "worlds/parts/fading.py", "WORLDS")
    add_entry(copy, "LEFT_OUT_OF_A_SETUP")
    flags = ["--world", "fading", "--half-life", 1, "--horizon", 10, "--rates", "0,1"]
    found = bandit(copy, "baselines", *flags, "--seeds", 2000)["policies"]
    assert found["uniform"]["regret"]["mean"] == pytest.approx(1, abs=0.05)  # half of 1 + 1/2 + ...
    assert "sliding-ucb" in found
    python(copy, "-c", DRAW_SETUP)
    assert re.search("Run 1 has a world.*not fading", cli("runs").stderr)


@pytest.mark.full_size
def test_a_provider_is_a_file_and_a_line(copy, server):
    follow(copy, "models/wires/acme.py", "PROVIDERS")
    flags = ["--provider", "acme", "--model", "scripted", "--base-url", server.url()]
    run = bandit(copy, "play", *flags, "--horizon", 10, ACME_API_KEY="made-up-key")
    assert (run["status"], run["cost_usd"]) == ("complete", None)
    assert server.seen[0].headers["authorization"] == "Bearer made-up-key"
    assert server.seen[0].body["safe_mode"] is False
    assert [run["provider"] for run in json.loads(cli("runs", "--json").stdout)] == ["acme"]
