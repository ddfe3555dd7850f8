import csv
import io

import pytest

from tests.loopback import Raw, Say, choose
from tests.playing import cli, cli_json, plan_for, player_flags, run_plan

SETUP = ["--horizon", 10, "--rates", "0.2,0.7", "--delay", "instant"]


def test_play_review_and_compare(server):
    server.script = lambda seen: choose(0)
    for seed in (4, 3, 2, 1, 0):
        run = cli_json("play", *SETUP, *player_flags(server), "--no-shuffle-labels", "--seed", seed)
        assert (run["status"], run["rounds"], run["regret"]) == ("complete", 10, pytest.approx(5))
        groups = cli_json("compare", *SETUP)["groups"]
        assert all(group["versus"]["ucb1"]["interval"] is None for group in groups)
        assert cli_json("review", run["run"], "accept")["decision"] == "accepted"
    [group] = cli_json("compare", *SETUP)["groups"]
    ucb1 = cli_json("baselines", *SETUP, "--seeds", 5)["policies"]["ucb1"]["per_seed"]
    assert (group["provider"], group["model"], group["n"]) == ("local", "scripted", 5)
    assert group["versus"]["ucb1"]["differences"] == pytest.approx([5 - regret for regret in ucb1])
    assert group["versus"]["ucb1"]["interval"]["low"] > 0
    assert "loses to" in cli("compare", *SETUP).output
    assert cli_json("compare")["groups"] == []
    assert len(cli_json("runs")) == 5
    assert [row["decision"] for row in cli_json("audit", "--run", 2)] == ["accepted"] * 10


def test_a_stopped_run_exits_1_and_says_how_to_go_on(server):
    server.script = lambda seen: Raw(404, "\x1b[2Jno such model")
    assert cli_json("play", *player_flags(server), exit_code=1)["status"] == "stopped"
    message = cli("resume", 1).stderr
    assert "resume 1" in message
    assert "\x1b" not in message


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\n=1"])
@pytest.mark.full_size
def test_a_formula_stays_text_in_csv_and_exact_in_json(server, text):
    answer = choose(0, text).text
    server.script = lambda seen: Say(answer if seen.round > 1 else text, model=text)
    cli("play", *SETUP, *player_flags(server))
    cli("review", 1, "reject", f"--reason={text}")
    printed = cli("audit", "--format", "csv").stdout_bytes.decode()
    first, second, *_ = csv.DictReader(io.StringIO(printed, newline=""))
    cells = [first["answer"], first["answered_by"], second["reason"], second["decision_reason"]]
    assert cells == [f"'{text}"] * 4
    assert first["ai_generated"] == "True"
    assert cli_json("audit")[1]["reason"] == text


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("baselines --horizon 1000000000", "5,000"),
        ("baselines --seeds 1000000000", "10,000"),
        ("baselines --rates 0.5", "2 to 100"),
        ("play --provider comparator --model nobody", "thompson"),
        ("play --provider comparator --model ucb1 --seed -1", "seed"),
        ("play --provider local --model m", "base URL"),
        ("play --provider openai --model m --base-url http://127.0.0.1:1/v1", "OPENAI_API_KEY"),
        ("resume 7", "no run 7"),
        ("review 99999999999999999999 accept", "no run"),
        ("audit --run 7", "no run 7"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_stores_nothing(command, message):
    result = cli(*command.split())
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert cli_json("runs") == []


def test_compare_after_a_study_says_how_to_accept_its_runs_or_look_without(store, server):
    study = run_plan(store, plan_for(server, seeds=2)).study.id
    said = cli("compare", "--horizon", 10).stdout
    assert "`review 1 accept`" in said
    assert f"`report --study {study} --out DIR`" in said
    assert "There are runs of: clicks, pareto delay, 10 arms, 10 rounds" in cli("compare").stdout
