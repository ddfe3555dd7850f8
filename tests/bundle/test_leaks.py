"""What must not leave in a bundle, and what must not come in with a copied home folder."""

import hashlib
import json
import os
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

from bandit_core import cache
from tests.bundles import files_of
from tests.loopback import choose
from tests.playing import cli, cli_json, player_flags

LOG = "headline,impressions,clicks\nEmbargoed merger,90417,30011\nEmbargoed layoffs,90417,10007\n"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shared(*flags):
    """All the text of a bundle, which verifies."""
    cli_json("export", "--out", "runs.zip", *flags)
    assert cli_json("verify", "runs.zip")["verified"]
    return "".join(files_of("runs.zip").values())


@pytest.mark.parametrize(
    ("folder", "asked_for"), [("/home/zoe-k/models/", False), ("C:\\Users\\zoe-k\\", True)]
)
def test_the_folder_of_a_models_file_is_withheld(server, folder, asked_for):
    path = f"{folder}tuned.gguf"
    server.script = lambda seen: replace(
        choose(0), model=f"{folder}spare.gguf" if server.seen[15:] else path
    )
    for _ in range(2):  # the second is stopped, by a message that names both files
        cli("play", *player_flags(server), "--horizon=10", *(["--model", path] * asked_for))
    cli_json("review", 1, "accept")
    text = shared()
    assert ("zoe-k" in text, "tuned.gguf" in text) == (False, True)


def test_runs_on_a_private_log_are_exported_only_on_request(server):
    Path("log.csv").write_text(LOG)
    play = ["play", *player_flags(server), "--horizon=10"]
    cli_json(*play, "--log=log.csv", "--names=shown")
    refused = cli("export", "--out", "runs.zip")
    assert (refused.exit_code, "--include-logs" in refused.stderr) == (2, True)
    cli_json(*play)
    assert "--include-logs" in cli("export", "--out", "runs.zip").stderr
    for flags in ([], ["--include-logs"]):
        text = shared(*flags)
        assert ["Embargoed" in text, "30011" in text] == [bool(flags)] * 2


class Planted:
    """Unpickling it makes a folder."""

    def __reduce__(self):
        return os.mkdir, ("it ran",)


def remembered(compute):
    """As a program that has just started finds it."""
    return cache.SeedCache("test", 10).get("key", [0], lambda seeds: [compute()])[0]


@pytest.mark.parametrize(
    "planted",
    [
        pickle.dumps({0: Planted()}),
        json.dumps({"dict": [[0, {"os:mkdir": ["it ran"]}]]}).encode(),
        json.dumps({"dict": [[0, {"array": ["O", [1], "AAAAAAAAAAA="]}]]}).encode(),
    ],
    ids=["a pickle", "a function", "an array of objects"],
)
def test_a_cache_from_someone_else_runs_no_code(home, planted):
    remembered(lambda: "theirs")
    [file] = (home / cache.FOLDER).iterdir()
    file.write_bytes(hashlib.sha256(file.name.encode() + b"[[0,1]]").digest() + b"[[0,1]]")
    assert remembered(lambda: "ours") == 1  # so this is how a file passes for the program's own
    file.write_bytes(hashlib.sha256(file.name.encode() + planted).digest() + planted)
    assert (remembered(lambda: "ours"), Path("it ran").exists()) == ("ours", False)


def test_damage_anywhere_in_the_cache_costs_only_time(home, tmp_path, monkeypatch):
    remembered(lambda: 1 / 7)
    file = max((home / cache.FOLDER).iterdir(), key=lambda file: file.stat().st_size)
    whole = file.read_bytes()
    for at in range(len(whole)):
        (folder := tmp_path / f"damaged at {at}" / cache.FOLDER).mkdir(parents=True)
        monkeypatch.setenv("LLM_BANDIT_HOME", str(folder.parent))
        (folder / file.name).write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert remembered(lambda: 1 / 7) == 1 / 7
