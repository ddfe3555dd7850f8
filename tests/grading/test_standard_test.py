"""The standard test, from its preview to a colleague's leaderboard."""

import json
from itertools import islice

import numpy as np
import pytest
from scipy import stats

import bandit_core
from bandit_core.analysis.scoring.marking import expected_score
from bandit_core.analysis.scoring.scores import Score, games_score, mean_score, ranks
from bandit_core.analysis.scoring.standard import PUZZLE_SEEDS, SECTIONS, puzzle_run
from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.policies.engine import engine_scores
from bandit_core.policies.simulate import total_regret
from bandit_core.studies.plan import thaw
from bandit_core.studies.standard_test import Entry, plan_for
from tests.bundles import edited, exported, files_of, rehashed
from tests.loopback import Say, choose
from tests.pages import all_text, button, open_app
from tests.playing import KEY, cli, cli_json, comparator, player_flags, wait_until

HOSTILE = "<script>alert(1)</script> ![x](http://127.0.0.1:9/x) \x07"


def scored(id_, *more):
    return cli_json("score", "--provider", "comparator", "--model", id_, "--seeds", 1, *more)


def test_the_preview_counts_every_call_and_makes_none(store, server):
    found = cli_json("score", *player_flags(server, "anthropic"), "--dry-run")
    assert (found["calls"], found["runs"], found["budget_usd"]) == (1_840, 34, 5)
    assert 0.5 < found["cost_usd"] < 2.5
    assert (server.seen, store.studies.ids()) == ([], [])


def test_version_1_never_changes(store):
    jobs = plan_for(store, Entry(comparator("engine"))).design.jobs
    assert len({job.seed for job in jobs}) == len(jobs)
    puzzles = puzzle_run(False).fingerprint(PUZZLE_SEEDS[0])
    assert (puzzles, jobs[-1].setup.fingerprint(jobs[-1].seed)) == (
        "c6a98c91afd783f3",
        "3b72bd93890d21ca",
    )


@pytest.mark.parametrize("section", SECTIONS.values(), ids=SECTIONS)
@pytest.mark.full_size
def test_a_sections_scale_is_random_plays_gap_to_the_engine(section):
    regret = total_regret("engine", section.setup, range(200_000, 210_000))
    assert abs(60 * (5 / 6 - 1 / 2) - regret.mean() - section.random_gap) < 3 * stats.sem(regret)


def test_posterior_greedy_is_expected_to_score_nearly_half():
    assert 40 < expected_score("posterior-greedy") < 55


def test_the_engine_scores_100_and_the_same_command_plays_nothing_again(store):
    found = scored("engine")
    every = [found["score"], *found["sections"].values(), *found["skills"].values()]
    assert [it["mean"] for it in every] == [100] * 10
    assert (scored("engine"), len(store.all_runs())) == (found, 14)


def test_a_test_with_other_settings_is_said_to_pay_again(server):
    cli("score", *player_flags(server), "--max-calls=1")
    again = cli("score", *player_flags(server), "--temperature=0", "--dry-run")
    assert "every call is made again" in again.stdout


def test_a_second_test_of_one_player_is_announced_and_marked(store):
    scored("engine")
    again = ["score", "--provider", "comparator", "--model", "engine", "--seeds", 2]
    assert "It adopts 14 finished runs" in cli(*again, "--dry-run").stdout
    cli_json(*again)
    assert [it["retake"] for it in cli_json("leaderboard")["rows"]] == [False, True]


@pytest.mark.full_size
def test_a_capped_test_stops_resumes_and_ends_whatever_the_model_answers(
    store, server, monkeypatch, tmp_path
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    server.script = lambda seen: Say("nonsense") if seen.round % 60 < 4 else choose(0, HOSTILE)
    command = ["score", *player_flags(server, "anthropic"), "--seeds", 1]
    stopped = cli_json(*command, "--max-calls", 50, exit_code=1)
    assert (stopped["score"], len(server.seen)) == (None, 50)
    assert all(int(seen.round) > 60 for seen in server.seen)  # the puzzles come first
    assert cli_json("leaderboard")["rows"] == []

    found = cli_json(*command, "--max-calls", 1_000, "--out", tmp_path / "card")
    assert (found["study"], len(server.seen)) == (stopped["study"], 400 + 4 * 60)
    assert found["invalid"] == sum(seen.round % 60 < 4 for seen in server.seen)
    assert found["score"]["low"] < 0 < found["score"]["high"]
    assert sum(found["mistakes"].values()) == pytest.approx(100 - found["games"]["mean"])
    assert found["score"]["mean"] == pytest.approx(
        (found["games"]["mean"] + np.mean([it["mean"] for it in found["skills"].values()])) / 2
    )
    page = (tmp_path / "card/report-card.html").read_text("utf-8")
    assert ("cannot be told from random play" in page, page.count("<svg")) == (True, 4)
    assert ("AI-generated): &lt;script&gt;" in page, "<script" in page) == (True, False)
    assert (tmp_path / "card/report-card.png").read_bytes().startswith(b"\x89PNG")
    assert verify(bundle := exported(store)).runs == 14
    assert "cannot be told from random play" in files_of(bundle)["report.html"]


@pytest.mark.full_size
def test_a_colleagues_bundle_adds_their_row_even_for_the_same_player(store, monkeypatch, tmp_path):
    for id_ in ("engine", "uniform"):
        scored(id_)
    cli_json("export", "--out", bundle := tmp_path / "theirs.zip")
    forged = edited(exported(store), "scores.csv", r",score,100\.0", ",score,101.0")
    with pytest.raises(InputError, match=r"scores\.csv"):
        verify(rehashed(forged))
    monkeypatch.setenv("LLM_BANDIT_HOME", str(tmp_path / "ours"))
    scored("engine")
    cli_json("import", bundle)
    rows = cli_json("leaderboard")["rows"]
    assert [(it["player"], it["rank"]) for it in rows] == [
        ("Engine (no AI)", 1),
        ("Engine (no AI)", 1),
        ("Uniform (no AI)", 3),
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda plan: plan.update(first_seed=5),
        lambda plan: plan["setups"].pop(),
        lambda plan: plan["setups"][1].update(mean_delay=1),
        lambda plan: plan["players"].append({"provider": "comparator", "model": "ucb1"}),
    ],
)
def test_no_other_plan_passes_for_the_test(store, change):
    frozen = json.loads(plan_for(store, Entry(comparator("engine"))).frozen())
    change(frozen["plan"])
    with pytest.raises(InputError, match="not the standard test"):
        thaw(json.dumps(frozen))


def test_the_test_has_no_prompt_to_choose(server):
    assert cli("score", *player_flags(server), "--think-first").exit_code == 2


@pytest.mark.full_size
def test_an_outside_agent_takes_it_in_two_sittings_and_its_row_is_marked(store):
    def play(run, pulls):
        for _ in range(pulls):
            if not run.over:
                run.pull(int(engine_scores(run.seen).argmax()), round=run.seen.round)

    for run in islice(bandit_core.take_test("mine", seeds=1), 2):
        play(run, 25)
    assert cli_json("leaderboard")["rows"] == []
    for run in bandit_core.take_test("mine", seeds=1):
        play(run, 60)
    [row] = cli_json("leaderboard")["rows"]
    assert (row["player"], row["score"]["mean"]) == ("mine (outside agent)", 100)
    assert "may remember" in cli("leaderboard").stdout
    assert list(bandit_core.take_test("mine", seeds=1, reuse=True)) == []
    assert verify(exported(store)).runs == 14


def test_a_few_clean_games_do_not_rule_out_a_rare_bad_one():
    clean = games_score([np.zeros(6)] * 4)
    assert (clean.mean, clean.high) == (100, 100)
    assert 90 < clean.low < 96


def test_the_upper_bound_is_students():
    losses = np.array([3.0, 9, 4, 20, 7, 5])
    low = stats.ttest_1samp(losses, 0).confidence_interval().low
    assert games_score([losses]).high == pytest.approx(100 - low)


def test_margins_add_in_quadrature_and_close_scores_share_a_rank():
    assert mean_score(Score(80, 72, 83), Score(20, 14, 24)) == Score(50, 45, 52.5)
    assert ranks([Score(60, 57, 63), Score(56, 52, 60), Score(40, 37, 43)]) == [1, 1, 3]
    assert ranks([Score(60, 57, 63), Score(55, 52, 58), Score(52, 44, 61)]) == [1, 2, 2]


@pytest.mark.full_size
def test_the_pages_start_it_show_its_card_and_put_its_positions_to_the_room(store):
    app = open_app("score")
    app.number_input(key="test seeds").set_value(1).run()
    assert {it.label: it.value for it in app.metric}["Calls"] == "0"
    button(app, "Start the test").click().run()
    [study] = store.studies.ids()
    wait_until(lambda: not store.studies.get(study).active)
    score = cli_json("leaderboard")["rows"][0]["score"]
    shown = f"{score['mean']:.0f} [{score['low']:.0f}, {score['high']:.0f}]"
    assert f"scores {shown}" in all_text(open_app("score", study=study))
    assert shown in all_text(open_app("score", study="leaderboard"))

    game = store.runs()[0]
    worst = max(cli_json("grade", game.id)["moves"], key=lambda it: it["cost"])
    for page in ("play", "review", "diagnose"):
        app = open_app(page, run=str(game.id))
        button(app, f"Go to the worst move, in round {worst['round']}").click().run()
        assert f"cost {worst['cost']:.2f} clicks" in all_text(app)
    puzzle = store.batteries()[0]
    for run, best in (
        (game, worst["engine_arm"]),
        (puzzle, puzzle.setup.questions(puzzle.seed)[0].best),
    ):
        app = open_app("room", run=str(run.id))
        assert "move</b>" not in all_text(app)
        assert f"move</b>Arm {best}<" in all_text(app.toggle[0].set_value(True).run())
