"""What a released version stored must open whole. A failure here needs a migration, not an edit."""

import json
import shutil
from pathlib import Path

import pytest

from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from tests.playing import SHORT, cli_json
from tests.released.scenario import LOG, upgraded

FIRST = Path(__file__).with_name("store-3-bundle-1")
FIRST_COMMANDS = {"runs": ["runs"], "audit": ["audit"], "compare": ["compare", "--horizon", 10]}
RELEASES = [path.parent for path in sorted(Path(__file__).parent.glob("*/readings.json"))]
NEWEST = RELEASES[-1]
# Every command is replayed for the newest release. The others' results are worked out by `verify`.
FOR_EVERY_RELEASE = ("runs", "audit", "compare", "compare pareto")

ONLY_PAIRED = ("store-3-bundle-1", "store-3-every-kind", "store-4-bundle-2")
EARLIER_DEFAULTS = (*ONLY_PAIRED, "store-5-bundle-3")


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text(LOG)
    return request.param


def assert_holds(found, recorded):
    """A later release may add keys, and nothing else."""
    if isinstance(recorded, dict):
        if recorded.get("own_delays"):  # a corrected result: they were recorded as instant
            recorded = recorded | {"delay": "log"}
        for key in recorded:
            assert_holds(found[key], recorded[key])
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(recorded) if isinstance(recorded, float) else recorded)


def without_origin(fields):
    """A run is imported when it comes from the bundle, and not when it is in the store."""
    return {name: value for name, value in fields.items() if name != "imported"}


def assert_reads_as_it_did(release, every_command=False):
    listed = release / "commands.json"
    commands = FIRST_COMMANDS if release == FIRST else json.loads(listed.read_text())
    if not every_command:
        commands = {name: commands[name] for name in FOR_EVERY_RELEASE if name in commands}
    readings = json.loads((release / "readings.json").read_text(), object_hook=without_origin)
    for name, words in commands.items():
        found = cli_json(*(upgraded(words) if release.name in EARLIER_DEFAULTS else words))
        recorded = readings[name]
        if name == "audit":  # an import adds the calls run by run
            for calls in (found, recorded):
                calls.sort(key=lambda call: (call["run"], call["number"]))
        if words[0] == "compare" and release.name in ONLY_PAIRED:
            with_the_paired_verdict(recorded)
        assert_holds(found, recorded)


def with_the_paired_verdict(recorded):
    """`verdict` now follows the adjusted difference, and the old one stands beside it."""
    for group in recorded["groups"]:
        for versus in group["versus"].values():
            versus["paired_verdict"] = versus.pop("verdict")


def test_there_is_a_release_to_open():
    assert {FIRST.name, "store-3-every-kind"} <= {folder.name for folder in RELEASES}


@pytest.mark.full_size
def test_its_store_opens_whole(release, home):
    home.mkdir()
    shutil.copy(release / "bandit.sqlite", home)
    assert_reads_as_it_did(release, every_command=release == NEWEST)


@pytest.mark.full_size
def test_the_first_store_exports(home, tmp_path):
    """`test_pinned.py` exports each later one."""
    home.mkdir()
    shutil.copy(FIRST / "bandit.sqlite", home)
    cli_json("export", "--out", bundle := tmp_path / "again.zip", "--include-logs")
    assert cli_json("verify", bundle)["verified"]


def test_the_first_store_keeps_its_files_and_its_comparator_plays_on(home):
    home.mkdir()
    shutil.copy(FIRST / "bandit.sqlite", home)
    *_, conversation, unfinished = (store := Store()).runs()
    assert store.files(conversation.id) == {"notes.txt": "Zoë".encode()}
    regret = simulate("thompson", SHORT, (7,)).regret[0, -1]
    assert cli_json("resume", unfinished.id)["regret"] == pytest.approx(regret)


@pytest.mark.full_size
def test_its_bundle_verifies_and_imports_whole(release):
    assert cli_json("import", release / "bundle.zip")["verified"]
    assert_reads_as_it_did(release)


@pytest.mark.full_size
@pytest.mark.parametrize("bundle", sorted(Path(__file__).parent.glob("*/shared.zip")))
def test_so_does_one_with_its_private_parts_withheld(bundle):
    assert cli_json("verify", bundle)["withheld"]
