"""The manual's recipes, and the released manual's, followed in a copy of the project."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.playing import ROOT, cli

MANUAL = (ROOT / "docs/development.md").read_text("utf-8")
RELEASED = ROOT / "tests/released/manual"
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


def list_in(folder, table, path, line):
    file, pattern = folder / "bandit_core" / path, rf"^({table}\b.*? = \{{\n.*?)^\}}"
    text = re.sub(pattern, rf"\1    {line}\n}}", file.read_text(), count=1, flags=re.S | re.M)
    file.write_text(text)


def follow(folder, path, table):
    """One new file, and one line of a list."""
    with (folder / "bandit_core" / path).open("x") as file:
        file.write(dict(re.findall(FILES, MANUAL, re.S))[path])
    [listing] = [it for it in re.findall(LINES, MANUAL) if it[0] == table]
    list_in(folder, *listing)


def follow_the_released_manual(folder, path):
    recipes = dict(re.findall(FILES, (RELEASED / "development.txt").read_text("utf-8"), re.S))
    with (folder / "bandit_core" / path).open("a") as file:
        file.write(recipes[path])


def python(folder, *words, **env):
    done = subprocess.run(
        [sys.executable, *map(str, words)], cwd=folder, env=os.environ | env, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def bandit(folder, *words, **env):
    return json.loads(python(folder, "-m", "bandit_core", *words, "--json", **env))


@pytest.mark.parametrize("manual", ["current", "released"])
@pytest.mark.full_size
def test_a_comparator_is_a_file_and_a_line_and_old_bundles_still_verify(copy, manual):
    if manual == "current":
        follow(copy, "policies/hopeful.py", "COMPARATORS")
    else:
        follow_the_released_manual(copy, "policies/formulas.py")
        line = '"hopeful": Comparator("Hopeful", formulas.hopeful, "Counts on pending pulls."),'
        list_in(copy, "COMPARATORS", "policies/comparators.py", line)
    run = bandit(copy, "play", "--provider", "comparator", "--model", "hopeful", "--horizon", 20)
    bandit(copy, "review", run["run"], "accept")
    [group] = bandit(copy, "compare", "--horizon", 20)["groups"]
    assert group["versus"]["hopeful"]["differences"] == [0]
    bandit(copy, "export", "--out", "new.zip")
    for bundle in ("new.zip", ROOT / "tests/released/store-3-bundle-1/bundle.zip"):
        assert bandit(copy, "verify", bundle)["verified"]
    assert "hopeful, which this installation lacks" in cli("verify", copy / "new.zip").stderr
    assert "hopeful (no AI)" in cli("runs").stdout


@pytest.mark.parametrize("manual", ["current", "released"])
@pytest.mark.full_size
def test_a_world_is_a_file_and_a_line(copy, manual):
    if manual == "current":
        follow(copy, "worlds/fading.py", "WORLDS")
    else:
        follow_the_released_manual(copy, "worlds/fading.py")
        listing = copy / "bandit_core/worlds/__init__.py"
        imported = "from bandit_core.worlds.fading import FadingSetup\n"
        listing.write_text(imported + listing.read_text())
        list_in(copy, "WORLDS", "worlds/__init__.py", '"fading": FadingSetup,')
    flags = ["--world", "fading", "--half-life", 1, "--horizon", 10, "--rates", "0,1"]
    found = bandit(copy, "baselines", *flags, "--seeds", 2000)["policies"]
    assert found["uniform"]["regret"]["mean"] == pytest.approx(1, abs=0.05)  # half of 1 + 1/2 + ...
    assert "sliding-ucb" in found
    python(copy, "-c", DRAW_SETUP)
    assert re.search("Run 1 has a world.*not fading", cli("runs").stderr)


@pytest.mark.parametrize("manual", ["current", "released"])
@pytest.mark.full_size
def test_a_provider_is_a_file_and_a_line(copy, server, manual):
    if manual == "current":
        follow(copy, "models/providers/acme.py", "PROVIDERS")
    else:  # a copy of the nearest provider, as it was released
        shutil.copy(RELEASED / "provider.txt", copy / "bandit_core/models/providers/acme.py")
        line = '"acme": Provider("Acme", "https://acme.invalid/v1", "ACME_API_KEY"),'
        list_in(copy, "PROVIDERS", "models/player.py", line)
    flags = ["--provider", "acme", "--model", "scripted", "--base-url", server.url()]
    run = bandit(copy, "play", *flags, "--horizon", 10, ACME_API_KEY="made-up-key")
    assert (run["status"], run["cost_usd"]) == ("complete", None)
    assert server.seen[0].headers["authorization"] == "Bearer made-up-key"
    assert server.seen[0].body.get("safe_mode") == {"current": False}.get(manual)
    assert [run["provider"] for run in json.loads(cli("runs", "--json").stdout)] == ["acme"]
