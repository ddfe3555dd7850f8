import json
import re
from fractions import Fraction
from functools import cache
from itertools import islice

import pytest

import bandit_core
from bandit_core.analysis.grading.grades import arm_costs, grade_move
from bandit_core.analysis.scoring.standard import SECTIONS, StandardTest
from bandit_core.errors import InputError
from bandit_core.prompts.puzzles import forms
from bandit_core.prompts.puzzles.even_rates import Position
from bandit_core.prompts.puzzles.puzzle import Puzzle
from bandit_core.prompts.versions import standard_prompt
from bandit_core.training import dataset
from bandit_core.training.dataset import dataset_rows
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.playable import Move
from tests.playing import cli, cli_json, played, player_flags, scripted

SMALL = {"rates_from": "beta:1,1", "arms": 3, "horizon": 10, "delay": "instant"}


@pytest.fixture(scope="module")
def rows():
    return list(dataset_rows(1, 40, "both"))


def answer(arm):
    return json.dumps({"arm": arm, "reason": "so"})


def test_a_row_is_a_conversation_with_a_short_reason(rows):
    assert [row["kind"] for row in rows] == ["games", "puzzles"] * 20
    for row in rows:
        roles = [message["role"] for message in row["prompt"] + row["completion"]]
        assert roles == ["system", "user", "assistant"]
        assert len(json.loads(row["completion"][0]["content"])["reason"].split()) <= 12
        assert len(row["costs"]) == (5 if row["kind"] == "games" else 2)


def test_its_own_completion_gets_the_best_reward_and_nonsense_less_than_any_arm(rows):
    for row in rows:
        arms = range(len(row["costs"]))
        wrong = [
            "I like turtles",
            answer(len(arms)),
            answer(0) + answer(1),
            [],
            [{"content": None}],
        ]
        tried = [row["completion"], *map(answer, arms), *wrong]
        own, *others = bandit_core.reward(tried, [row["costs"]] * len(tried), prompts=None)
        by_arm, invalid = others[: len(arms)], others[len(arms) :]
        assert by_arm == [-cost for cost in row["costs"]]
        assert own == max(by_arm)
        assert max(invalid) < min(by_arm)


def test_the_reward_reads_an_answer_as_the_judge_does():
    said = f"<think>{answer(0)}</think>Well:\n```json\n{answer(1)}\n```"
    assert bandit_core.reward([said], [[0.0, 0.25]]) == [-0.25]


def test_the_same_seed_gives_the_same_file_and_another_does_not(tmp_path):
    files = []
    for seed in (3, 3, 4):
        cli_json("dataset", "--seed", seed, "--rows", 6, "--out", out := tmp_path / "rows.jsonl")
        files.append(out.read_bytes())
    assert files[0] == files[1] != files[2]
    assert files[0].count(b"\n") == 6


def test_a_games_prompt_is_the_one_that_a_model_is_sent(store, server, monkeypatch):
    monkeypatch.setattr(dataset, "TRAINING_SEEDS", range(7, 8))
    monkeypatch.setattr(dataset, "PLAYERS", ["round-robin"])
    played(store, scripted(server), setup := make_setup(SMALL), seed=7)  # which goes round too
    sent = [seen.body["messages"] for seen in server.seen]
    assert all(row["prompt"] in sent for row in dataset_rows(0, 5, "games", setup))


def test_the_tests_own_system_prompts_are_used(rows, server):
    cli("score", *player_flags(server), "--max-calls=1", "--workers=1")
    assert rows[1]["prompt"][0] == server.seen[0].body["messages"][0]
    assert "reported after the last round" in rows[0]["prompt"][0]["content"]


@pytest.mark.parametrize("section", SECTIONS)
def test_an_arms_cost_is_its_grade(section):
    setup = SECTIONS[section].setup
    game = setup.start(5, True)
    for played_ in range(45):
        game.move(played_ % 3)
    seen = game.observe()
    for arm, cost in enumerate(arm_costs(setup, seen, 5)):
        graded = grade_move(setup, seen, Move(46, arm, 0, 0), 5)
        assert cost == pytest.approx(max(graded.cost, 0), abs=1e-9)


@cache
def best_clicks(clicks, misses, known, rounds):
    return max(clicks_after(clicks, misses, known, rounds)) if rounds else 0


def clicks_after(clicks, misses, known, rounds):
    """Of the known arm and of the uncertain one, by trying every line of play."""
    rate = Fraction(1 + clicks, 2 + clicks + misses)
    on_a_click = 1 + best_clicks(clicks + 1, misses, known, rounds - 1)
    on_a_miss = best_clicks(clicks, misses + 1, known, rounds - 1)
    keep = known + best_clicks(clicks, misses, known, rounds - 1)
    return keep, rate * on_a_click + (1 - rate) * on_a_miss


@pytest.mark.parametrize("rounds", [1, 2, 9])
@pytest.mark.parametrize("below", [True, False])
def test_a_puzzles_costs_are_exact(rounds, below):
    puzzle = Puzzle(Position("horizon", 1, 2, rounds_left=rounds), 0.42, 0.16, below, 0, 0)
    clicks = clicks_after(1, 2, Fraction(str(puzzle.known_rate)), rounds)
    assert puzzle.costs == pytest.approx([float(max(clicks) - own) for own in clicks], abs=1e-6)


def test_no_row_is_of_a_form(rows):
    prompt = standard_prompt(StandardTest().puzzle_runs()[0])
    public = {
        prompt.message(puzzle.seen)
        for singly in (False, True)
        for puzzle in forms.form_puzzles(0, singly)
    }
    assert not public & {row["prompt"][1]["content"] for row in rows}
    assert not any("Round 1 of" in row["prompt"][1]["content"] for row in rows)
    last_seeds = [forms.first_seed(form) + 4_000 for form in range(200)]
    assert max(last_seeds) < forms.TRAINING_SEEDS.start


def test_the_setups_flags_choose_the_games(tmp_path):
    flags = ["--rates-from=beta:1,1", "--arms=7", "--horizon=12"]
    cli_json("dataset", *flags, "--rows=3", "--out", out := tmp_path / "rows.jsonl")
    assert [len(json.loads(line)["costs"]) for line in out.read_text().splitlines()] == [7] * 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--world=drift"], "where the rates change"),
        (["--kind=puzzles", "--horizon=20"], "no set-up"),
    ],
)
def test_what_has_no_costs_is_refused_and_writes_nothing(tmp_path, flags, cause):
    refused = cli("dataset", *flags, "--out", tmp_path / "rows.jsonl")
    assert (refused.exit_code, cause in refused.stderr) == (2, True)
    assert not (tmp_path / "rows.jsonl").exists()


def test_a_models_own_text_plays_a_whole_game_that_verifies(store, tmp_path):
    texts = [f"I say {answer(2)}", "no idea \ud83d", answer(9), *[answer(1)] * 7]
    with bandit_core.open_run("learner", seed=3, **SMALL) as run:
        with pytest.raises(InputError, match="as text"):
            run.answer(None)
        clicks = sum(map(run.answer, texts))
        with pytest.raises(InputError, match="is over"):
            run.answer(answer(0))
    moves, stored = store.moves(run.id), store.run(run.id)
    assert [move.fallback for move in moves] == [None, "malformed", "out_of_range", *[None] * 7]
    assert [moves[0].arm, moves[-1].arm, stored.invalid, stored.reward] == [2, 1, 2, clicks]
    assert not any(call.ai_generated for call in store.calls_of(run.id))
    cli_json("export", "--out", bundle := tmp_path / "runs.zip")
    assert cli_json("verify", bundle)["verified"]


def test_an_answer_moves_the_standard_test_on():
    for run in islice(bandit_core.take_test("learner", seeds=1), 1):
        first = run.prompt
        run.answer(answer(0))
        assert run.prompt != first


def test_a_row_that_thinks_first_works_from_the_tables_rates_to_its_best_arm():
    for row in dataset_rows(2, 12, "both", think_first=True):
        system, position = (message["content"] for message in row["prompt"])
        said = json.loads(row["completion"][0]["content"])
        assert (list(said), "step by step" in system) == (["reason", "arm"], True)
        assert row["costs"][said["arm"]] == min(row["costs"])
        assert re.findall(r"arm (\d)", said["reason"])[-1] == str(said["arm"])
        if said["reason"].startswith("Click rates"):
            assert all(rate in position for rate in re.findall(r"\d\.\d+", said["reason"]))


def test_arms_with_the_same_counts_cost_the_same(rows):
    pairs = 0
    for row in rows:
        counts = re.findall(r"^\d+ (\|.*)$", row["prompt"][1]["content"], re.M)
        if row["kind"] == "games" and "pending" in row["prompt"][1]["content"]:
            assert len(set(zip(counts, row["costs"], strict=True))) == len(set(counts))
            pairs += len(counts) - len(set(counts))
    assert pairs


def test_a_reason_agrees_with_its_own_figures(rows):
    reasons = " ".join(row["completion"][0]["content"] for row in rows)
    worked = re.findall(r"rate, ([\d.]+), with (\d+) clicks? from (\d+) report", reasons)
    assert worked
    for rate, clicks, reports in worked:
        assert float(rate) == pytest.approx((1 + int(clicks)) / (2 + int(reports)), abs=0.0051)
    assert not re.search(r"(0\.\d\d) trails \1", reasons)


@pytest.mark.parametrize("costs", [[[0.0, 0.5]], [0.0, 0.5]])
def test_the_reward_says_what_costs_it_needs(costs):
    with pytest.raises(InputError, match="for each completion"):
        bandit_core.reward([answer(0), answer(1)], costs)
