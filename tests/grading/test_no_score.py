"""No score without answers, and no test that spends its cap on the way to none."""

import re

import pytest

from tests.habits import with_habits
from tests.loopback import Say, choose, pull
from tests.playing import KEY, cli, cli_json, player_flags

pytestmark = pytest.mark.usefixtures("undrawn_charts")


@pytest.fixture
def score(server):
    return ["score", *player_flags(server), "--seeds=1", "--workers=4"]


def costing(usd, **usage):
    return lambda body, reply: reply["usage"].update(cost=usd, **usage)


@pytest.mark.parametrize(
    ("ending", "advice"), [("refused", "Loosen any filter"), ("cut_off", "--max-tokens")]
)
def test_unusable_answers_stop_the_test_early_with_the_way_out(server, score, ending, advice):
    server.script = lambda seen: Say("I", ending)
    calls = cli_json(*score, "--dry-run")["calls"]
    stopped = cli(*score, "--max-calls", calls // 2)
    assert (stopped.exit_code, len(server.seen) < calls // 2) == (1, True)
    assert ("stopped early" in stopped.stderr, advice in stopped.stderr) == (True, True)


@pytest.mark.full_size
def test_a_test_that_is_played_on_regardless_gets_no_score_and_no_rank(server, score):
    server.script = lambda seen: Say("I", "refused")
    cli(*score)
    found = cli_json(*score, exit_code=1)
    assert (found["status"], found["score"], found["skills"]) == ("complete", None, {})
    [row] = cli_json("leaderboard")["rows"]
    assert (row["rank"], row["score"]) == (None, None)
    assert row["invalid_by_cause"] == found["invalid_by_cause"] == {"refused": len(server.seen)}
    assert "has no score, since its answers were 100% invalid" in cli(*score, "--reuse").stdout


@pytest.mark.full_size
def test_a_share_of_invalid_answers_is_in_the_headline_and_on_the_leaderboard(server, score):
    server.script = lambda seen: choose(0) if len(server.seen) % 10 else Say("I", "cut_off")
    headline = cli(*score, "--workers=1").stdout.splitlines()[0]
    assert ("scores" in headline, "10% invalid (cut off)" in headline) == (True, True)
    assert "10% invalid (cut off)" in cli("leaderboard").stdout
    # It is free, so the same command now plays whatever is served.
    calls = len(server.seen)
    assert (cli(*score, "--max-calls=2").exit_code, len(server.seen)) == (1, calls + 2)


def test_a_test_that_would_pass_its_default_cap_stops_once_and_is_quoted_afresh(server, score):
    score += ["--input-price=0", "--output-price=1"]
    quoted = cli_json(*score, "--dry-run")
    usd_a_call = 1.5 * quoted["budget_usd"] / quoted["calls"]
    thinks = {"completion_tokens": round(1e6 * usd_a_call), "total_tokens": None}
    with_habits(server, lambda seen: choose(0), lambda body, reply: reply["usage"].update(thinks))
    stopped = cli(*score, "--max-calls", quoted["calls"] // 2)
    assert (stopped.exit_code, "--budget-usd" in stopped.stderr) == (1, True)
    foreseen = float(re.search(r"would cost about \$([\d.]+\d)", stopped.stderr)[1])
    requoted = cli_json(*score, "--dry-run")["cost_usd"]
    assert [foreseen, requoted] == pytest.approx([usd_a_call * quoted["calls"]] * 2, rel=0.1)
    calls = len(server.seen) + 30
    again = cli(*score, "--max-calls", calls)
    assert (len(server.seen), "stopped early" in again.stderr) == (calls, False)


def test_an_agent_of_unknown_price_is_capped_by_what_its_first_run_cost(
    store, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    with_habits(server, lambda seen: pull(*[0] * min(20, seen.pulls_left)), costing(0.01))
    url = server.url()
    for first_seed, seeds in ((0, 1), (1, 20)):
        (plan := tmp_path / "plan.toml").write_text(
            f'name = "agent"\nfirst_seed = {first_seed}\nseeds = {seeds}\nprimary = "uniform"\n'
            'analysis = "paired"\n'
            f'players = [{{ provider = "openrouter", model = "new", base_url = "{url}" }}]\n'
            'setups = [{ world = "restless", task = "custom", horizon = 120, sandbox = "none" }]\n'
        )
        found = cli_json("study", plan, *(["--dry-run"] if first_seed else []))
    assert found["cost_usd"] == pytest.approx(20 * store.run(1).cost_usd)
    assert found["budget_usd"] == 5
