"""A result is about the model that answered, which its name does not tell."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import bandit_core
from bandit_core.analysis.scoring.standard import StandardTest
from bandit_core.errors import InputError
from bandit_core.store import Store
from bandit_core.studies.plan import make_test_plan
from bandit_core.studies.schedule import start_study
from tests.bundles import exported, files_of
from tests.loopback import choose
from tests.pages import open_app
from tests.playing import (
    KEY,
    cli,
    cli_json,
    plan_for,
    played,
    player_flags,
    player_table,
    scripted,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("undrawn_charts")

PRICES = {"input_price": 1.0, "output_price": 2.0}
GREEDY = {"provider": "comparator", "model": "greedy"}


def serve(server, weights, arm=0):
    server.script = lambda seen: replace(choose(arm), model=weights)


@pytest.fixture
def plan(server, tmp_path):
    """Writes a plan of so many seeds. Each of a model's runs takes ten calls."""

    def write(seeds, *more_players, **settings):
        players = [player_table(server, **settings), *more_players]
        text = plan_for(server, seeds=seeds, players=players, analysis="paired").toml()
        (file := tmp_path / f"{seeds} seeds.toml").write_text(text)
        return file

    return write


def test_a_new_study_plays_a_free_model_again_and_reuses_only_the_comparator(store, server, plan):
    cli_json("study", plan(1, GREEDY))
    adopted = cli_json("study", plan(2, GREEDY))["adopted"]
    assert ([store.run(id_).player.model for id_ in adopted], len(server.seen)) == (["greedy"], 30)


def test_a_users_policy_is_played_again_since_what_it_reads_may_have_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "improving.py").write_text("def policy(seen, draws):\n    return seen.mean\n")
    for seeds in (1, 2):
        (tmp_path / "plan.toml").write_text(
            f'name = "own"\nseeds = {seeds}\nprimary = "ucb1"\nanalysis = "paired"\n'
            'players = [{ provider = "comparator", model = "improving:policy" }]\n'
            "setups = [{ horizon = 10 }]\n"
        )
        assert cli_json("study", "plan.toml", "--comparator=improving:policy")["adopted"] == []


@pytest.mark.parametrize(("word", "calls"), [("reuse", 10), ("fresh", 20)])
def test_a_paid_model_waits_for_the_users_word_with_the_cost_of_each(
    store, server, plan, word, calls
):
    spent = cli_json("study", plan(1, **PRICES))["spent_usd"]
    asked = cli("study", longer := plan(2, **PRICES))
    assert (asked.exit_code, len(server.seen), len(store.studies.ids())) == (2, 10, 1)
    assert f"--reuse: 10 calls, for ${spent:.4f}" in asked.stderr
    assert f"--fresh to play everything again: 20 calls, for ${2 * spent:.4f}" in asked.stderr
    quoted = cli_json("study", longer, "--dry-run")["choice"][word]
    found = cli_json("study", longer, f"--{word}")
    assert quoted["calls"] == len(server.seen) - 10 == calls
    assert quoted["cost_usd"] == pytest.approx(found["spent_usd"])


def test_a_finished_plan_shows_its_result_with_its_date(server, plan):
    begun = cli_json("study", file := plan(1, **PRICES))["created_at"]
    shown = cli("study", file)
    assert (shown.exit_code, begun[:10] in shown.stdout, len(server.seen)) == (0, True, 10)


@pytest.mark.full_size
def test_the_page_has_a_button_for_each_choice(store, server, plan):
    study = cli_json("study", plan(1, **PRICES))["study"]
    page = open_app("study", study="new", extend=study)
    page.number_input(key=f"study seeds{study}").set_value(2).run()
    labels = [button.label.partition(", for")[0] for button in page.button]
    assert {"Unchanged, so reuse them: 10 calls", "Play again: 20 calls"} <= set(labels)
    page.button[labels.index("Unchanged, so reuse them: 10 calls")].click().run()
    wait_until(lambda: not store.studies.get(store.studies.ids()[1]).active)
    assert len(server.seen) == 20


@pytest.mark.full_size
def test_a_paid_models_test_is_shown_or_retaken_on_the_users_word(server):
    score = ["score", *player_flags(server), "--input-price=1", "--output-price=2", "--seeds=1"]
    serve(server, "monday.gguf")
    first, calls = cli_json(*score), len(server.seen)
    serve(server, "friday.gguf")
    asked = cli(*score)
    assert (asked.exit_code, "--reuse: 0 calls" in asked.stderr) == (2, True)
    assert f"--fresh to play everything again: {calls:,} calls, for $" in asked.stderr
    assert (cli_json(*score, "--reuse"), len(server.seen)) == (first, calls)

    begun = cli_json(*score, "--fresh", "--max-calls=3", exit_code=1)
    second = cli_json(*score, "--max-calls", calls)  # an unfinished test resumes unasked
    assert first["study"] != begun["study"] == second["study"]
    assert (second["answered_by"], len(server.seen)) == (["friday.gguf"], 2 * calls)
    assert {row["player"]: row["answered_by"] for row in cli_json("leaderboard")["rows"]} == {
        f"scripted, answered by {weights}": [weights] for weights in ("monday.gguf", "friday.gguf")
    }


@pytest.mark.full_size
def test_an_agent_takes_a_new_test_unless_it_is_said_to_be_unchanged(store):
    for run in bandit_core.take_test("mine", seeds=1):
        while not run.over:
            run.pull(0)
    assert list(bandit_core.take_test("mine", seeds=1, reuse=True)) == []
    with next(bandit_core.take_test("mine", seeds=1)) as run:
        assert (run.over, len(store.studies.ids())) == (False, 2)


def test_two_names_are_two_players(server):
    serve(server, "scripted")
    score = ["score", *player_flags(server), "--seeds=1", "--max-calls=1"]
    studies = [cli_json(*score, "--name", name, exit_code=1)["study"] for name in "ABA"]
    assert studies[0] == studies[2] != studies[1]


def test_another_models_answer_is_not_played_and_the_run_resumes_with_its_own(store, server):
    server.script = lambda seen: replace(
        choose(0), model="spare-1b" if server.seen[3:] else "large-70b"
    )
    stopped = cli_json("play", *player_flags(server), "--horizon=10", exit_code=1)
    assert (stopped["rounds"], stopped["invalid"], len(server.seen)) == (3, 0, 4)
    assert "is from spare-1b, and the earlier ones are from large-70b" in stopped["message"]
    assert cli_json("resume", stopped["run"], exit_code=1)["rounds"] == 3
    serve(server, "large-70b")
    assert cli_json("resume", stopped["run"])["answered_by"] == ["large-70b"]


def test_runs_that_start_together_play_one_models_answers(server, plan):
    together = threading.Barrier(2)
    server.script = lambda seen: replace(
        choose(0), model=f"model-{0 if server.seen[2:] else together.wait(30)}"
    )
    runs = cli_json("study", plan(2), "--workers=2", exit_code=1)["runs"]
    assert len({model for run in runs for model in run["answered_by"]}) == 1


def test_a_study_stops_if_the_model_changes_between_two_runs(server, plan):
    server.script = lambda seen: replace(choose(0), model="new" if server.seen[10:] else "old")
    runs = cli_json("study", plan(2), exit_code=1)["runs"]
    assert [run["rounds"] for run in runs] == [10, 0]


def test_a_test_is_not_resumed_by_other_weights(store, server):
    score = ["score", *player_flags(server), "--seeds=1"]
    serve(server, "monday.gguf")
    cli(*score, "--max-calls=3")
    serve(server, "friday.gguf")
    stopped = cli(*score, "--max-calls=6")
    assert (stopped.exit_code, sum(run.rounds for run in store.all_runs())) == (1, 3)
    assert ("is from friday.gguf" in stopped.stderr, "--fresh" in stopped.stderr) == (True, True)


def test_two_reported_models_are_never_pooled(store, server, plan):
    for seed, weights in enumerate(("old", "new")):
        serve(server, weights)
        store.review(played(store, scripted(server), seed=seed).id, "accepted")
    groups = cli_json("compare", "--horizon=10", "--paired")["groups"]
    assert [group["answered_by"] for group in groups] == [["old"], ["new"]]
    runs = cli_json("study", plan(2), "--reuse")["runs"]
    assert [run["answered_by"] for run in runs] == [["new"]] * 2


@pytest.mark.full_size
def test_a_name_shows_the_effort_and_what_answered(store, server, plan):
    serve(server, "tiny-1b")
    shown = cli("study", plan(1, model="Llama-3.3-70B", effort="low")).stdout
    name = "Llama-3.3-70B, effort low, answered by tiny-1b"
    assert (name in shown, name in files_of(exported(store))["report.html"]) == (True, True)


def test_the_test_sends_no_effort_unless_it_was_begun_with_one(store, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    serve(server, "scripted")
    score = ["score", *player_flags(server, "openai"), "--seeds=1"]
    player = player_table(server, "openai", effort="low", max_tokens=16_000)  # as of version 1
    first = StandardTest(1).plan_fields(1) | {"name": "Standard test 1", "players": [player]}
    start_study(store, make_test_plan(first).with_caps(None, 1), {"openai": KEY}).join()
    cli(*score, "--max-calls=2")
    cli(*score, "--max-calls=1", "--fresh")
    efforts = [seen.body.get("reasoning", {}).get("effort") for seen in server.seen]
    assert efforts == ["low", "low", None]


def test_a_colleagues_runs_do_not_supersede_ones_own(store, server, tmp_path):
    def play_in(own_store, arm):
        serve(server, "scripted", arm)
        own_store.review(played(own_store, scripted(server)).id, "accepted")

    play_in(store, 0)
    [mine] = cli_json("compare", "--horizon=10", "--paired")["groups"]
    play_in(theirs := Store(tmp_path / "theirs"), 1)
    (bundle := tmp_path / "theirs.zip").write_bytes(exported(theirs).getvalue())
    cli_json("import", bundle)
    cli_json("review", 2, "accept")
    own, imported = cli_json("compare", "--horizon=10", "--paired")["groups"]
    assert (own, imported["imported"], imported["n"]) == (mine, True, 1)


def test_of_two_studies_that_share_seeds_and_wait_for_the_store_only_one_starts(store, server):
    held = threading.Event()
    server.script = lambda seen: held.wait(30) and choose(0)
    players = [player_table(server, **PRICES)]
    plans = {Store(store.home): plan_for(server, seeds=n, players=players) for n in (1, 2)}
    with ThreadPoolExecutor() as pool, store.db.transaction():
        starts = [pool.submit(start_study, own, plan, {}) for own, plan in plans.items()]
        time.sleep(0.3)  # for both to get as far as they can
    held.set()
    for start in starts:
        if not start.exception():
            start.result().join()
    assert sum(isinstance(start.exception(), InputError) for start in starts) == 1
