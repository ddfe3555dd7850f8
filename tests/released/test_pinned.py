"""Every world, kind of player and prompt variant plays, reads and resumes as it was released."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w

from bandit_core.store import Store
from bandit_core.store.records import Cap
from bandit_core.studies.adoption import reusable
from bandit_core.studies.plan import extended
from bandit_core.studies.plan_file import logs_in
from bandit_core.studies.progress import progress_of
from bandit_core.studies.testing.standard_test import standard_tests
from tests.playing import KEY, cli, cli_json, read_plan
from tests.released import scenario
from tests.released.test_released import NEWEST, assert_holds
from tests.released.write import sent_by_call

RELEASES = [path.parent for path in sorted(Path(__file__).parent.glob("*/played.json"))]
WORDING = ("message", "missing", "cautions", "created_at")  # the last is a date


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    return request.param


@pytest.fixture
def released_store(release, home):
    home.mkdir()
    shutil.copy(release / "bandit.sqlite", home)


def plan_file_of(study, name, **caps):
    """The file that began the study or, where that is refused, the one of the changelog's step."""
    file = scenario.write_plan(name, **caps)
    if (tried := cli("study", file, "--dry-run")).exit_code:
        assert f"export --study {study}" in tried.stderr
        assert Store().studies.get(study).rule <= 3
        stored = tomllib.loads(progress_of(Store(), study).plan.toml())
        file.write_text(tomli_w.dumps(stored | caps), "utf-8")
    return file


def without_wording(fields):
    return {name: value for name, value in fields.items() if name not in WORDING}


def pinned_in(release):
    return json.loads((release / "played.json").read_text(), object_hook=without_wording)


@pytest.mark.parametrize("release", [NEWEST], indirect=True, ids=[NEWEST.name])
@pytest.mark.full_size
def test_the_same_commands_send_the_same_requests_and_print_the_same_json(release):
    with scenario.pinned_server() as server:
        found = scenario.play(server, reuse=True)
    pinned = pinned_in(release)
    # Their ids vary, since two servers' runs start in either order. "runs" has their results.
    adopted = pinned["study sandboxes"]["printed"].pop("adopted")
    assert len(found["study sandboxes"]["printed"]["adopted"]) == len(adopted)
    assert_holds(found, pinned)


@pytest.mark.parametrize("release", RELEASES[:1], indirect=True, ids=[RELEASES[0].name])
@pytest.mark.full_size
def test_the_changelogs_steps_make_the_oldest_commands_play_as_they_did(release):
    """A local server is left out, since no step takes away its trial call for thinking."""
    pinned, played = pinned_in(release), 0
    with scenario.pinned_server() as server:
        for name, words, _ in scenario.steps(server):
            if words[0] == "play" and name.endswith(("anthropic", "openai", "comparator")):
                server.seen.clear()
                printed = cli_json(*scenario.with_its_split(scenario.upgraded(words)))
                del pinned[name]["printed"]["run"]  # which counts the steps that are left out
                assert_holds({"printed": printed, "sent": scenario.sent_to(server)}, pinned[name])
                played += 1
    assert played == 18


@pytest.mark.full_size
def test_each_stored_call_shows_what_it_was_sent(release, released_store):
    assert sent_by_call() == json.loads((release / "sent.json").read_text())


@pytest.mark.full_size
def test_the_stopped_runs_resume_at_their_round_and_the_store_then_exports(release, released_store):
    stopped = [run for run in cli_json("runs") if "key was refused" in run["message"]]
    assert [run["setup"]["world"] for run in stopped] == ["clicks", "restless"]
    with scenario.pinned_server() as server:
        for run in stopped:
            *_, failed = cli_json("audit", "--run", run["run"])
            unanswered = cli_json("audit", "--run", run["run"], "--sent", failed["number"])
            server.seen.clear()
            assert cli_json("resume", run["run"])["status"] == "complete"
            assert server.seen[0].body == unanswered
    private = ["--include-private"] if release == NEWEST else []
    cli_json("export", "--out", "resumed.zip", "--include-logs", *private)
    assert cli_json("verify", "resumed.zip")["verified"]


def test_the_half_played_study_resumes_under_its_id_and_repeats_no_call(release, released_store):
    before = json.loads((release / "played.json").read_text())["a raised cap"]["printed"]
    assert [run["rounds"] for run in before["runs"]] == [10, 5]
    with scenario.pinned_server() as server:
        after = cli_json("study", plan_file_of(before["study"], "half", max_calls=30))
    assert (after["study"], after["status"]) == (before["study"], "complete")
    assert [seen.round for seen in server.seen] == [6, 7, 8, 9, 10, *range(1, 11)]


@pytest.mark.full_size
def test_every_plan_file_that_began_a_study_is_still_that_study(release, released_store):
    pinned = json.loads((release / "played.json").read_text())
    for name in scenario.PLANS:
        study = pinned[f"study {name}"]["printed"]["study"]
        assert cli_json("study", plan_file_of(study, name), "--dry-run")["study"] == study


@pytest.mark.full_size
def test_each_study_can_be_extended_and_adopts_its_runs(released_store):
    store = Store()
    for study in set(store.studies.ids()) - set(standard_tests(store)):
        earlier = progress_of(store, study)
        if earlier.plan.groups[0][1].archive:  # whose further tests are only in its file
            continue
        seeds = earlier.plan.fields.seeds + 1
        longer = extended(earlier.plan, {"seeds": seeds, "looks": [], "reuse": True})
        finished = {run.place for run in earlier.runs if run.status == "complete"}
        assert {run.place for run in reusable(store, longer)} >= finished, earlier.plan.fields.name


def test_a_plan_whose_log_would_now_be_read_otherwise_starts_nothing(store, tmp_path):
    encoding = "utf-8"
    log = "test,variant,headline,segment,impressions,clicks\n1,A,Café,x,900,90\n1,B,Fog,y,900,30\n"
    (tmp_path / "log.csv").write_text(log + "2,C,Hail,x,20,1\n2,B,Fog,x,900,9\n", encoding)
    plan = {"name": "old", "seeds": 1, "primary": "ucb1", "players": [scenario.GREEDY]}
    table = {"log": "log.csv", "horizon": 10}
    (file := tmp_path / "plan.toml").write_text(tomli_w.dumps(plan | {"setups": [table]}))
    # The steps of CHANGELOG.md give the study that the release registered from this file.
    table |= {"slow_arms": "best", "segment_column": "none", "arm_column": "variant"}
    table |= {"pool_tests": True, "min_impressions": 0, "encoding": encoding}
    old = read_plan(tomli_w.dumps(plan | {"setups": [table]}).encode(), logs_in(tmp_path))
    assert old.id == "60ab5905a2f10c6e"
    store.studies.claim(old.id, old.frozen(), 3, "", "nothing", Cap("", None, None), None).release()
    assert (cli("study", file).exit_code, store.studies.ids()) == (2, [old.id])
