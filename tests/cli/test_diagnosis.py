import pytest

from bandit_core.play.replay import steps_of
from bandit_core.worlds.catalogue import make_setup
from tests.loopback import Raw, Say, choose
from tests.playing import cli, cli_json, played, player_flags, scripted

pytestmark = pytest.mark.usefixtures("undrawn_charts")


@pytest.mark.full_size
def test_diagnose_names_a_comparator_and_leaves_the_fallback_out(store, server):
    cli("play", "--provider", "comparator", "--model", "ucb1")
    assert cli_json("diagnose", 1)["behaves_like"] == "ucb1"
    server.script = lambda seen: choose(3) if seen.round > 30 else Say("nonsense")
    run = played(store, scripted(server, shuffle_labels=True), make_setup({"horizon": 100}))
    best = cli_json("diagnose", run.id)["ranking"][0]
    assert (best["id"], best["lapse"] < 0.03) == ("repeat-last", True)
    assert "Repeat last" in cli("diagnose", run.id).output


def test_the_timeline_knows_each_pulls_arrival(store, server):
    run = played(store, scripted(server), make_setup({"horizon": 60}))
    steps = steps_of(store, run)
    for step in steps:
        arrived = [earlier for earlier in steps if earlier.due < step.move.round]
        assert step.seen.reported.sum() == len(arrived)
    assert steps[0].kind == "exploring"
    assert {step.kind for step in steps} == {"exploring", "exploiting"}


@pytest.mark.full_size
def test_probes_stop_resume_and_travel_in_a_bundle(server, tmp_path, monkeypatch):
    server.script = lambda seen: Raw(401) if len(server.seen) == 30 else choose(0)
    assert cli_json("probe", *player_flags(server), exit_code=1)["status"] == "stopped"
    found = cli_json("resume", 1)
    assert (len(server.seen), len(cli_json("audit")), found["regret"]) == (561, 561, None)
    assert {id_: probe["effect"] for id_, probe in found["probes"].items() if probe["effect"]} == {
        "position": 1
    }
    assert "listed first" in found["conclusion"]
    assert cli("review", 1, "accept").exit_code == cli("diagnose", 1).exit_code == 2
    cli_json("export", "--out", tmp_path / "probes.zip")
    monkeypatch.setenv("LLM_BANDIT_HOME", str(tmp_path / "other"))
    cli_json("import", tmp_path / "probes.zip")
    assert cli_json("resume", 1)["probes"] == found["probes"]


def test_a_probe_is_asked_exactly_as_a_round_is(server):
    server.script = lambda seen: choose(0)
    stated = ["--rates-from=beta:1,1", "--arms=5", "--delay=instant", "--state-rules"]
    cli("play", "--horizon", 10, *stated, *player_flags(server))
    cli("probe", "--pairs", 1, *player_flags(server))
    played_, probed = (seen.body for seen in (server.seen[0], server.seen[-1]))
    assert played_["messages"].pop() != probed["messages"].pop()
    assert played_ == probed


def test_probes_stop_at_their_cap(server):
    server.script = lambda seen: choose(0)
    prices = ["--input-price", 1, "--output-price", 1, "--max-tokens", 20]
    found = cli_json("probe", *player_flags(server), *prices, "--budget-usd", 0.01, exit_code=1)
    assert 0 < found["cost_usd"] <= 0.01
