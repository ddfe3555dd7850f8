"""The standard test, from its preview to a colleague's leaderboard."""

import json
from itertools import islice

import numpy as np
import pytest
from scipy import stats

import bandit_core
from bandit_core.analysis.scoring.marking import expected_score
from bandit_core.analysis.scoring.scores import Score, games_score, mean_score, ranks
from bandit_core.analysis.scoring.standard import SECTIONS, StandardTest
from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.policies.engine import engine_scores
from bandit_core.policies.simulate import total_regret
from bandit_core.studies.plan import thaw
from bandit_core.studies.testing.standard_test import Entry, plan_for
from tests.bundles import edited, exported, files_of, rehashed
from tests.loopback import Say, choose
from tests.pages import all_text, button, open_app
from tests.playing import KEY, cli, cli_json, comparator, player_flags, wait_until

RUNS = 21 + 4  # of puzzles, and of games at one seed
HOSTILE = "<script>alert(1)</script> ![x](http://127.0.0.1:9/x) \x07"


def scored(id_, *more):
    return cli_json("score", "--provider", "comparator", "--model", id_, "--seeds", 1, *more)


def test_the_preview_counts_every_call_and_makes_none(store, server):
    found = cli_json("score", *player_flags(server, "anthropic"), "--dry-run")
    assert (found["calls"], found["runs"], found["budget_usd"]) == (1_140, 33, 5)
    assert 0.5 < found["cost_usd"] < 2.5
    assert (server.seen, store.studies.ids()) == ([], [])


@pytest.mark.parametrize(
    ("version", "puzzles", "last_game"),
    [(1, "c6a98c91afd783f3", "3b72bd93890d21ca"), (2, "5786282e8e84613b", "c52489cfe646a78e")],
)
def test_a_released_version_never_changes(version, puzzles, last_game):
    test = StandardTest(version)
    (battery, seeds), sections = test.puzzle_runs(), test.section_seeds(6)
    assert len({seed for own in sections.values() for seed in own}) == 24
    setup, game_seeds = sections.popitem()
    assert (battery.fingerprint(seeds[0]), setup.fingerprint(game_seeds[-1])) == (
        puzzles,
        last_game,
    )


@pytest.mark.parametrize("section", SECTIONS.values(), ids=SECTIONS)
@pytest.mark.full_size
def test_a_sections_scale_is_random_plays_gap_to_the_engine(section):
    regret = total_regret("engine", section.setup, range(200_000, 210_000))
    assert abs(60 * (5 / 6 - 1 / 2) - regret.mean() - section.random_gap) < 3 * stats.sem(regret)


def test_posterior_greedy_was_expected_to_score_nearly_half_and_the_engine_now_about_75():
    assert 40 < expected_score("posterior-greedy", 1) < 55
    assert 70 < expected_score("engine", 2) < 82


def test_the_engine_scores_100_in_the_games_and_the_same_command_plays_nothing_again(store):
    found = scored("engine")
    assert [section["mean"] for section in found["sections"].values()] == [100] * 4
    assert list(found["skills"]) == ["horizon", "delay", "silence", "slow", "change"]
    assert (found["test"], found["form"], len(found["margins"])) == (2, 0, 7)
    assert (scored("engine"), len(store.all_runs())) == (found, RUNS)


def test_a_test_with_other_settings_is_said_to_pay_again(server):
    cli("score", *player_flags(server), "--max-calls=1")
    again = cli("score", *player_flags(server), "--temperature=0", "--dry-run")
    assert "every call is made again" in again.stdout


def test_an_extended_test_is_one_row_and_a_fresh_one_is_a_retake(store):
    scored("engine")
    again = ["score", "--provider", "comparator", "--model", "engine", "--seeds", 2]
    assert f"It adopts {RUNS} finished runs" in cli(*again, "--dry-run").stdout
    cli_json(*again)
    scored("engine", "--fresh")
    rows = cli_json("leaderboard")["rows"]
    assert {(row["games_played"], row["retake"]) for row in rows} == {(8, False), (4, True)}
    assert len(rows) == 2


@pytest.mark.full_size
def test_a_capped_test_stops_resumes_and_ends_whatever_the_model_answers(
    store, server, monkeypatch, tmp_path
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)

    def is_garbled(seen):
        return len(seen.prompt) % 20 == 0

    server.script = lambda seen: Say("nonsense") if is_garbled(seen) else choose(0, HOSTILE)
    command = ["score", *player_flags(server, "anthropic"), "--seeds", 1]
    stopped = cli_json(*command, "--max-calls", 50, exit_code=1)
    assert (stopped["score"], len(server.seen)) == (None, 50)
    assert all(seen.is_a_puzzle for seen in server.seen)  # the puzzles come first
    assert cli_json("leaderboard")["rows"] == []

    found = cli_json(*command, "--max-calls", 1_000, "--out", tmp_path / "card")
    assert (found["study"], len(server.seen)) == (stopped["study"], 420 + 4 * 60)
    assert found["invalid"] == sum(map(is_garbled, server.seen)) > 0
    assert found["score"]["low"] < 0 < found["score"]["high"]
    assert sum(found["mistakes"].values()) == pytest.approx(100 - found["games"]["mean"])
    assert found["score"]["mean"] == pytest.approx(
        (found["games"]["mean"] + np.mean([skill["mean"] for skill in found["skills"].values()]))
        / 2
    )
    page = (tmp_path / "card/report-card.html").read_text("utf-8")
    assert ("cannot be told from random play" in page, page.count("<svg")) == (True, 2)
    assert ("AI-generated): &lt;script&gt;" in page, "<script" in page) == (True, False)
    assert (tmp_path / "card/report-card.png").read_bytes().startswith(b"\x89PNG")
    assert verify(bundle := exported(store)).runs == RUNS
    assert "cannot be told from random play" in files_of(bundle)["report.html"]


@pytest.mark.full_size
@pytest.mark.usefixtures("undrawn_charts")
def test_a_colleagues_bundle_adds_their_row_even_for_the_same_player(store, monkeypatch, tmp_path):
    for id_ in ("engine", "uniform"):
        scored(id_)
    cli_json("export", "--out", bundle := tmp_path / "theirs.zip")
    forged = edited(exported(store), "scores.csv", r",games,100\.0", ",games,101.0")
    with pytest.raises(InputError, match=r"scores\.csv"):
        verify(rehashed(forged))
    monkeypatch.setenv("LLM_BANDIT_HOME", str(tmp_path / "ours"))
    scored("engine")
    cli_json("import", bundle)
    rows = cli_json("leaderboard")["rows"]
    assert {row["imported"]: row["retake"] for row in rows[:2]} == {True: False, False: True}
    assert [(row["player"], row["rank"]) for row in rows] == [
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


def test_thinking_first_is_the_one_choice_of_prompt_and_is_in_the_players_name(server):
    assert cli("score", *player_flags(server), "--history=raw").exit_code == 2
    stopped = cli("score", *player_flags(server), "--think-first", "--max-calls=1")
    assert stopped.stdout.startswith("scripted-1, thinking first")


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
    assert (row["player"], 70 < row["score"]["mean"] < 82) == ("mine (outside agent)", True)
    assert "may remember" in cli("leaderboard").stdout
    assert list(bandit_core.take_test("mine", seeds=1, reuse=True)) == []
    assert verify(exported(store)).runs == RUNS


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
    assert ranks([Score(60, 57, 63), Score(54, 51, 57), Score(52, 44, 61)]) == [1, 2, 2]


@pytest.mark.full_size
def test_the_pages_start_it_show_its_card_and_put_its_positions_to_the_room(store):
    app = open_app("score")
    app.number_input(key="test seeds").set_value(1).run()
    assert {metric.label: metric.value for metric in app.metric}["Calls"] == "0"
    button(app, "Start the test").click().run()
    [study] = store.studies.ids()
    wait_until(lambda: not store.studies.get(study).active)
    score = cli_json("leaderboard")["rows"][0]["score"]
    shown = f"{score['mean']:.0f} [{score['low']:.0f}, {score['high']:.0f}]"
    assert f"scores {shown}" in all_text(open_app("score", study=study))
    assert shown in all_text(open_app("score", study="leaderboard"))

    game = store.runs()[0]
    worst = max(cli_json("grade", game.id)["moves"], key=lambda mistake: mistake["cost"])
    for page in ("play", "review", "diagnose"):
        app = open_app(page, run=str(game.id))
        button(app, f"Go to the worst move, in round {worst['round']}").click().run()
        assert f"cost {worst['cost']:.2f} clicks" in all_text(app)
    puzzle = store.batteries()[0]
    easiest = max(puzzle.setup.puzzles(puzzle.seed), key=lambda asked: asked.margin)
    for address, best in (
        ({"view": "moves", "run": str(game.id)}, worst["engine_arm"]),
        ({"view": "puzzles", "puzzles": str(puzzle.id)}, easiest.best),
    ):
        app = open_app("present", **address)
        assert "move: arm" not in all_text(app)
        assert f"move: arm {best}<" in all_text(button(app, "Reveal (space)").click().run())
