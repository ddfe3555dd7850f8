"""What a released version stored must open whole. A failure here needs a migration, not an edit."""

import json
import shutil
from pathlib import Path

import pytest

from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from tests.playing import SHORT, cli_json
from tests.released.write import READINGS

RELEASES = [path.parent for path in sorted(Path(__file__).parent.glob("*/readings.json"))]


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def assert_holds(found, recorded):
    """A later release may add keys, and nothing else."""
    if isinstance(recorded, dict):
        for key in recorded:
            assert_holds(found[key], recorded[key])
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(recorded) if isinstance(recorded, float) else recorded)


def assert_reads_as_it_did(release):
    found = {name: cli_json(*words) for name, words in READINGS.items()}
    assert_holds(found, json.loads((release / "readings.json").read_text()))


def test_there_is_a_release_to_open():
    assert "store-3-bundle-1" in [folder.name for folder in RELEASES]


def test_its_store_opens_whole_plays_on_and_exports(release, home, tmp_path):
    home.mkdir()
    shutil.copy(release / "bandit.sqlite", home)
    assert_reads_as_it_did(release)
    *_, conversation, unfinished = (store := Store()).runs()
    assert store.files(conversation.id) == {"notes.txt": "Zoë".encode()}
    regret = simulate("thompson", SHORT, (7,)).regret[0, -1]
    assert cli_json("resume", unfinished.id)["regret"] == pytest.approx(regret)
    cli_json("export", "--out", tmp_path / "again.zip")
    assert cli_json("verify", tmp_path / "again.zip")["verified"]


def test_its_bundle_verifies_and_imports_whole(release):
    assert cli_json("import", release / "bundle.zip")["verified"]
    assert_reads_as_it_did(release)
