"""One standard test against another: the gate, the ranks, and the commands that show them."""

import numpy as np
import pytest

import bandit_core
from bandit_core.analysis.scoring.differences import differences
from bandit_core.analysis.scoring.marking import Marks
from bandit_core.analysis.scoring.puzzle_marks import puzzles_score
from bandit_core.analysis.scoring.scores import games_score, mean_score, ranks
from bandit_core.analysis.scoring.standard import SECTIONS
from bandit_core.bundle.verify import verify
from bandit_core.prompts.puzzles.forms import PUBLIC, form_puzzles
from tests.grading.valuers import answers_from
from tests.pages import all_text, open_app
from tests.playing import cli, cli_json

pytestmark = pytest.mark.usefixtures("undrawn_charts")

HOSTILE = "<img src=x onerror=alert(1)> *b* [c](http://127.0.0.1:9/)"


def simulated(chance, noise, singly=False, first_seed=0, seeds=3, **by_skill):
    """A player whose error is drawn for each call, and who now and then plays a very bad game."""

    def value_of(puzzle):
        return puzzle.even_at + chance.normal(0, by_skill.get(puzzle.position.skill, noise))

    games = range(first_seed, first_seed + seeds)
    lost = {id_: {seed: 20 * chance.gamma(0.5, 2) for seed in games} for id_ in SECTIONS}
    return Marks(answers=answers_from(form_puzzles(PUBLIC, singly), value_of), points_lost=lost)


def score_of(marks):
    games = games_score([np.array([*own.values()]) for own in marks.points_lost.values()])
    return mean_score(games, puzzles_score(marks.answers))


def gate_failures(trials, noise, other=None, **by_skill):
    """What the gate names in each trial, for a player against one with no faulty skill."""
    chance = np.random.default_rng(0)
    return [
        differences(
            simulated(chance, noise, **by_skill), simulated(chance, noise, **other or {})
        ).worse
        for _ in range(trials)
    ]


def share_ranked_apart(players, boards, seeds=3):
    chance = np.random.default_rng(0)
    scores = [score_of(simulated(chance, 0.05, seeds=seeds)) for _ in range(400 + 2 * boards)]
    drawn = (chance.choice(scores, players, replace=False) for _ in range(boards))
    return np.mean([max(ranks(sorted(own, key=lambda score: -score.mean))) > 1 for own in drawn])


@pytest.mark.full_size
@pytest.mark.parametrize(
    ("noise", "other"),
    [
        (0.0125, None),
        pytest.param(0.3, None, marks=pytest.mark.validation),
        pytest.param(0.05, {"singly": True, "first_seed": 9}, marks=pytest.mark.validation),
    ],
)
def test_equal_players_fail_the_gate_at_most_one_time_in_twenty(noise, other):
    assert np.mean(list(map(bool, gate_failures(600, noise, other)))) <= 0.05


@pytest.mark.full_size
def test_a_skill_that_has_grown_noisy_fails_the_gate_and_is_named():
    assert np.mean(["delay" in worse for worse in gate_failures(200, 0.0125, delay=0.1)]) >= 0.8


@pytest.mark.full_size
@pytest.mark.parametrize(
    "players", [*(pytest.param(few, marks=pytest.mark.validation) for few in (2, 10)), 40]
)
def test_equal_players_are_seldom_ranked_apart(players):
    assert share_ranked_apart(players, 300) <= 0.08


def test_paired_games_cancel_the_luck_that_two_players_share():
    chance = np.random.default_rng(0)
    first = simulated(chance, 0.05, seeds=10)
    worse = {
        id_: {seed: lost + 5 for seed, lost in own.items()}
        for id_, own in first.points_lost.items()
    }
    found = differences(first, Marks(answers=first.answers, points_lost=worse))
    games, score = found.by_name["games"], found.by_name["score"]
    assert (games.mean, games.verdict, score.mean, found.paired_games) == (5, "beats", 2.5, 40)


def scored(id_, *more, exit_code=0):
    command = ["score", "--provider=comparator", "--model", id_, "--seeds=1", *more]
    return cli_json(*command, exit_code=exit_code)


@pytest.mark.full_size
def test_the_weekly_job_gates_on_the_last_test_and_publishes_a_site(store, tmp_path):
    engine = scored("engine", "--name", HOSTILE)
    gate = ["--against", engine["study"], "--fail-if-worse"]
    greedy = scored("greedy", *gate, exit_code=3)
    difference = greedy["difference"]
    for part in ("score", "games", "puzzles"):
        expected = greedy[part]["mean"] - engine[part]["mean"]
        assert difference[part]["mean"] == pytest.approx(expected, abs=1e-6)
    assert (difference["puzzles"]["verdict"], list(difference["skills"])) == (
        "loses to",
        list(engine["skills"]),
    )
    right = [row["chosen_by"] == "first" for row in greedy["disagreements"]]
    assert 200 * (2 * sum(right) - len(right)) / 420 == pytest.approx(difference["puzzles"]["mean"])
    passed = cli("leaderboard", "--compare", HOSTILE, "greedy", "--fail-if-worse")
    assert (passed.exit_code, "would catch a drop of" in passed.stderr) == (0, True)

    cli("leaderboard", "--out", site := tmp_path / "site")
    index = (site / "index.html").read_text("utf-8")
    assert ("&lt;img src=x" in index, "<img" in index, "does not show" in index) == (
        True,
        False,
        True,
    )
    for test in (engine, greedy):
        assert f"card-{test['study']}.html" in index
        assert (site / f"card-{test['study']}.html").exists()
    with (site / f"bundle-{greedy['study']}.zip").open("rb") as bundle:
        assert verify(bundle).runs == 25

    app = open_app("score")
    for tick in app.checkbox:
        tick.check()
    assert "The first is clearly better at puzzles" in all_text(app.run())


@pytest.mark.parametrize(
    "more", [["--against=nobody"], ["--fail-if-worse"], ["--name=/home/zoe/a"]]
)
def test_a_comparison_or_a_name_that_will_not_do_is_refused_before_the_test_starts(store, more):
    refused = cli("score", "--provider=comparator", "--model=greedy", *more)
    assert (refused.exit_code, store.studies.ids()) == (2, [])


def test_a_name_finds_its_own_test_and_none_is_compared_with_itself(store):
    unnamed = scored("engine")
    scored("engine", "--name=other")
    assert cli_json("leaderboard", "--card=engine")["study"] == unnamed["study"]
    again = ["score", "--provider=comparator", "--model=engine", "--seeds=2", "--against=engine"]
    for command in (again, ["leaderboard", "--compare", "engine", "engine"]):
        refused = cli(*command, "--fail-if-worse")
        assert (refused.exit_code, "with its own runs" in refused.stderr) == (2, True)
    assert len(store.studies.ids()) == 2


def test_an_outside_agents_card_is_read_from_the_command_line(store):
    for run in bandit_core.take_test("mine", seeds=1):
        while not run.over:
            run.pull(0)
        break
    [study] = store.studies.ids()
    assert "mine (outside agent) has no score until" in cli("leaderboard", "--card", study).stdout
