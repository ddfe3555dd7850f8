"""What a released version stored must open whole. A failure here needs a migration, not an edit."""

import json
import shutil
from pathlib import Path

import pytest

from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from tests.playing import SHORT, cli_json
from tests.released.scenario import LOG, upgraded, with_its_split

FIRST = Path(__file__).with_name("store-3-bundle-1")
FIRST_COMMANDS = {"runs": ["runs"], "audit": ["audit"], "compare": ["compare", "--horizon", 10]}
RELEASES = [path.parent for path in sorted(Path(__file__).parent.glob("*/readings.json"))]

ONLY_PAIRED = ("store-3-bundle-1", "store-3-every-kind", "store-4-bundle-2")
EARLIER_DEFAULTS = (*ONLY_PAIRED, "store-5-bundle-3")
BEFORE_ADOPTION = (*EARLIER_DEFAULTS, "store-5-bundle-4")
BEFORE_REUSE = (*BEFORE_ADOPTION, "store-6-bundle-5")
TEST_MACHINES = "These are the test's machines, so do not train on them."
SAMPLED = ("thompson", "thompson-2023", "discounted-thompson")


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


def assert_reads_as_it_did(release):
    listed = release / "commands.json"
    commands = FIRST_COMMANDS if release == FIRST else json.loads(listed.read_text())
    if release.name in EARLIER_DEFAULTS:
        commands = {name: upgraded(words) for name, words in commands.items()}
    if release.name in BEFORE_REUSE:
        commands = {name: with_its_split(words) for name, words in commands.items()}
    found = {name: cli_json(*words) for name, words in commands.items()}
    recorded = json.loads((release / "readings.json").read_text(), object_hook=without_origin)
    for name in [name for name, it in found.items() if "diagnose" in name and it["capabilities"]]:
        if (
            "capabilities" not in recorded[name]
        ):  # which replaced the likeness, as the changelog says
            assert found[name].keys() > recorded.pop(name).keys()
            del commands[name]
    if TEST_MACHINES not in json.dumps(recorded.get("compare train")):
        for group in found.get("compare train", {}).get("groups", []):
            group["warnings"].remove(TEST_MACHINES)
    for calls in (found["audit"], recorded["audit"]):  # an import adds them run by run
        calls.sort(key=lambda call: (call["run"], call["number"]))
    if release.name in EARLIER_DEFAULTS:
        for name in (name for name, words in commands.items() if words[0] == "diagnose"):
            by_candidate(found[name], recorded[name])
            without_sampled_fits(recorded[name])
    if release.name in ONLY_PAIRED:
        for name, words in commands.items():
            if words[0] == "compare":
                with_the_paired_verdict(recorded[name])
                if "--log=log.csv" in words:
                    without_advice_on_a_log(recorded[name])
            elif words[0] == "diagnose":
                with_the_same_fits(found[name], recorded[name])
    assert_holds(found, recorded)


def with_the_paired_verdict(recorded):
    """`verdict` now follows the adjusted difference, and the old one stands beside it."""
    for versus in (it for group in recorded["groups"] for it in group["versus"].values()):
        versus["paired_verdict"] = versus.pop("verdict")


def without_advice_on_a_log(recorded):
    """The warning of too few clicks now suggests a number of readers, and has company."""
    for group in (*recorded["groups"], *recorded["groups_with_no_counted_run"]):
        group.pop("warnings", None)


def by_candidate(*diagnoses):
    for it in diagnoses:
        it["ranking"] = {fit["id"]: fit for fit in it["ranking"]}


def without_sampled_fits(recorded):
    """Thompson sampling's chances were sampled, and are now exact."""
    ranking = recorded["ranking"]
    recorded["ranking"] = {id_: fit for id_, fit in ranking.items() if id_ not in SAMPLED}


def with_the_same_fits(found, recorded):
    """There are more candidates now, judged on held-out rounds, and greedy has a second form."""
    if greedy := recorded["ranking"].pop("greedy", None):
        assert found["ranking"]["greedy"]["gain"] >= greedy["gain"] - 1e-9
    assert found.keys() > recorded.keys()
    del recorded["behaves_like"], recorded["tied"]


def test_there_is_a_release_to_open():
    assert {FIRST.name, "store-3-every-kind"} <= {folder.name for folder in RELEASES}


@pytest.mark.full_size
def test_its_store_opens_whole_and_exports(release, home):
    home.mkdir()
    shutil.copy(release / "bandit.sqlite", home)
    assert_reads_as_it_did(release)
    for private in ([], ["--include-private"]):
        cli_json("export", "--out", "again.zip", "--include-logs", *private)
        assert cli_json("verify", "again.zip")["verified"]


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
