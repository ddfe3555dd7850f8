"""Under the default settings, nothing is paid for unasked, without a cap, or twice."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bandit_core.models.messages import Usage
from bandit_core.models.prices import cost_usd
from bandit_core.play.forget import forget_key
from bandit_core.play.start import create_run, play
from bandit_core.players import make_player
from bandit_core.studies.progress import progress_of
from bandit_core.studies.schedule import start_study
from tests.loopback import Raw, Say, local_reply, round_robin
from tests.pages import all_text, button, key_field, open_app
from tests.playing import (
    KEY,
    SHORT,
    cli,
    cli_json,
    plan_for,
    player_flags,
    player_table,
    scripted,
    spawn,
    wait_until,
)

PRICES = {"input_price": 1, "output_price": 60}
PRICE_FLAGS = ["--input-price", 1, "--output-price", 60]


def thinks_at_length(seen):
    """Each call costs 0.96 dollars at those prices."""
    usage = {"prompt_tokens": 400, "completion_tokens": 15_990}
    return Raw(200, local_reply(round_robin(seen)) | {"usage": usage})


@pytest.mark.parametrize("command", [["play", "--horizon", 10], ["probe", "--pairs", 1]])
def test_a_paid_run_has_a_cap_that_is_told_first_and_none_lifts_it(server, command):
    server.script = thinks_at_length
    capped = cli(*command, *player_flags(server), *PRICE_FLAGS)
    assert (capped.exit_code, len(server.seen)) == (1, 5)
    assert capped.stderr.splitlines()[0].startswith("About $0.")
    assert capped.stderr.splitlines()[0].endswith("The cap is $5.00.")
    assert cli_json("resume", 1, "--budget-usd", "none")["cost_usd"] > 9
    assert cli(*command, *player_flags(server), *PRICE_FLAGS, "--budget-usd=None").exit_code == 0


def test_a_study_has_one_too_which_only_the_word_none_lifts(server, tmp_path):
    server.script = thinks_at_length
    plan = plan_for(server, seeds=1, players=[player_table(server, **PRICES)])
    (file := tmp_path / "plan.toml").write_text(plan.toml())
    assert "Dollar cap: $5.00" in cli("study", file).stderr
    file.write_text(f"budget_usd = 6.0\n{plan.toml()}")
    cli("study", file)
    file.write_text(plan.toml())
    assert "keeps its caps: dollar cap $6.00" in cli("study", file).stderr
    assert len(server.seen) == 6
    file.write_text(f'budget_usd = "none"\n{plan.toml()}')
    assert cli_json("study", file)["status"] == "complete"


def test_a_large_studys_cap_is_twice_its_estimate(server, tmp_path):
    plan = plan_for(server, seeds=100, players=[player_table(server, **PRICES)])
    (file := tmp_path / "plan.toml").write_text(plan.toml())
    found = cli_json("study", file, "--dry-run")
    assert 10 < 2 * found["cost_usd"] <= found["budget_usd"] < 2 * found["cost_usd"] + 1


@pytest.mark.parametrize(
    ("provider", "model", "paid"),
    [
        ("local", "claude-sonnet-5-5", True),
        ("local", "anthropic/claude-sonnet-5-5", True),
        ("vllm", "gpt-5.4-mini", True),
        ("vllm", "claude-sonnet-5-5:thinking", True),
        ("local", "deepseek-chat", True),
        ("local", "deepseek-r1:7b", False),
        ("ollama", "deepseek-r1", False),
        ("lmstudio", "openai/gpt-oss-20b", False),
        ("local", "scripted", False),
    ],
)
def test_a_listed_model_is_not_free_because_its_address_is_local(server, provider, model, paid):
    assert (cost_usd(make_player(provider, model, server.url()), Usage(1_000, 10)) > 0) == paid


def test_a_cap_that_cannot_hold_is_refused_before_any_call(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    unlisted = ["play", "--provider=openai", "--model=brand-new", "--base-url", server.url()]
    for words in (["play", *player_flags(server)], unlisted):
        refused = cli(*words, "--budget-usd", 0.05)
        assert (refused.exit_code, "a dollar cap cannot hold" in refused.stderr) == (2, True)
    assert (server.seen, cli_json("runs")) == ([], [])


def test_a_proxy_that_reports_a_cost_for_a_model_counted_as_free_stops_at_the_cap(server):
    usage = {"prompt_tokens": 400, "completion_tokens": 20, "cost": 1.0}
    server.script = lambda seen: Raw(200, local_reply(round_robin(seen)) | {"usage": usage})
    stopped = cli_json("play", *player_flags(server), "--horizon=10", exit_code=1)
    assert (stopped["cost_usd"], "of the $5.00 cap is spent" in stopped["message"]) == (4, True)
    assert cli_json("resume", 1, "--budget-usd=none")["cost_usd"] == 10
    assert cost_usd(make_player("ollama", "claude-opus-99", server.url()), Usage(9, 9)) is None


def test_a_model_of_unknown_price_is_capped_as_a_dear_one(server, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    unlisted = [
        "play",
        "--provider=groq",
        "--model=new",
        "--base-url",
        server.url(),
        "--horizon=10",
    ]
    assert cli_json(*unlisted)["cost_usd"] is None
    server.script = thinks_at_length
    # At 75 dollars a million, four answers of 15,990 tokens are 4.80 dollars.
    assert cli_json(*unlisted, exit_code=1)["rounds"] == 4
    assert cli_json("resume", 2, "--budget-usd", 20)["status"] == "complete"


@pytest.mark.full_size
def test_six_starts_at_once_play_six_seeds(server, store):
    words = ["play", *player_flags(server), "--horizon", 10]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: spawn(*words).communicate(), range(6)))
    assert sorted(run.seed for run in store.runs()) == list(range(6))


def test_a_typed_seed_is_paid_for_once_unless_it_is_asked_for_again(server, store):
    def start(again):
        app = open_app(horizon="10", seed="7")
        app.segmented_control(key="provider").set_value("local").run()
        app.text_input(key="url local").set_value(server.url()).run()
        if again:
            next(
                checkbox for checkbox in app.checkbox if checkbox.label == "Play it again"
            ).check().run()
        button(app, "Start").click().run()
        wait_until(lambda: not store.active_runs())

    for again in (False, False, False, True):
        start(again)
    assert [run.seed for run in store.runs()] == [7, 0, 1, 7]


def test_ten_invalid_answers_in_a_row_pause_a_run_once_and_it_then_counts(server, store):
    server.script = lambda seen: round_robin(seen) if seen.round == 3 else Say(f"no {seen.round}")
    run_id = create_run(store, SHORT.changed(horizon=40), scripted(server), 0)
    play(store, run_id, pause_on_invalid=True).join()
    assert (store.run(run_id).rounds, "The last was: no 13" in store.run(run_id).message) == (
        13,
        True,
    )
    play(store, run_id, pause_on_invalid=True).join()
    assert (store.run(run_id).status, store.run(run_id).invalid) == ("complete", 39)


def test_forgetting_a_key_stops_only_the_runs_that_use_it(store, server):
    release = threading.Event()
    server.script = lambda seen: release.wait(30) and round_robin(seen)
    player = scripted(server, "anthropic")
    workers = [
        play(store, create_run(store, SHORT, player, 0, key), key) for key in (KEY, "another")
    ]
    wait_until(lambda: len(server.seen) == 2)
    ours, theirs = open_app(), open_app()
    key_field(ours).set_value(KEY).run()
    key_field(theirs).set_value("another").run()
    button(ours, "Forget key").click().run()
    release.set()
    for worker in workers:
        worker.join()
    assert [run.rounds for run in store.runs()] == [1, 10]
    assert (key_field(ours).value, key_field(theirs).value) == ("", "another")


def test_a_studys_other_players_go_on_when_one_key_is_forgotten(store, server):
    release = threading.Event()
    server.script = lambda seen: release.wait(30) and round_robin(seen)
    players = [player_table(server, provider) for provider in ("anthropic", "openai")]
    keys = {"anthropic": KEY, "openai": "another"}
    scheduler = start_study(store, plan_for(server, seeds=3, players=players), keys, workers=1)
    wait_until(lambda: len(server.seen) == 2)
    forget_key(store, "anthropic", KEY)
    release.set()
    scheduler.join()
    assert [seen.provider for seen in server.seen].count("anthropic") == 1
    assert progress_of(store, scheduler.study).complete == 3
    assert "its key was forgotten" in all_text(open_app("study"))
