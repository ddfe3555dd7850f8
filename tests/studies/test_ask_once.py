import re

import numpy as np
import pytest
import tomli_w
from scipy import stats

from bandit_core.analysis.intervals import paired
from bandit_core.analysis.verdicts.archive_results import STRENGTHS, Strengths, strengths_of
from bandit_core.analysis.verdicts.control import level_guesses, regret_from
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import import_bundle, verify
from bandit_core.players.player import instructions
from bandit_core.store import Store
from bandit_core.studies.progress import progress_of
from tests.archives import archive_of, at_random, file_text, guesser, made_up_tests
from tests.bundles import edited, exported, files_of, rehashed
from tests.loopback import Say, choose
from tests.pages import all_text, open_app
from tests.playing import cli, cli_json, played, player_flags, player_table, scripted, wait_until

pytestmark = pytest.mark.usefixtures("undrawn_charts")

ROWS = made_up_tests(200)
SIZE = {"horizon": 10, "readers_per_pull": 1_000}


@pytest.fixture
def plan(tmp_path, server):
    (tmp_path / "tests.csv").write_text(file_text(ROWS))

    def write(seeds, **fields):
        usual = {"name": "taste", "seeds": seeds, "primary": "thompson"}
        usual |= {"players": [player_table(server, answer="prior")]}
        usual |= {"setups": [{"log": "tests.csv", "test_column": "test_id", **SIZE}]}
        (file := tmp_path / "plan.toml").write_text(tomli_w.dumps(usual | fields))
        return file

    return write


@pytest.mark.full_size
@pytest.mark.parametrize(
    ("guess", "verdict", "right"),
    [(lambda rate: rate, "beats", 1), (lambda rate: 1 / rate, "loses to", 0)],
)
def test_knowing_the_rates_beats_the_control_and_inverting_them_loses(
    server, plan, guess, verdict, right
):
    server.script = guesser(ROWS, guess)
    assert cli_json("study", plan(200), "--dry-run")["calls"] == 200
    found = cli_json("study", plan(200))
    [comparison], [archive] = found["comparisons"], found["archives"]
    assert (comparison["against"], comparison["verdict"]) == ("Its control", verdict)
    assert len(server.seen) == 200
    assert archive["winner"]["mean"] == pytest.approx(right, abs=0.01)
    assert archive["control"]["clicks_per_million"] == pytest.approx(
        -100 * np.mean(comparison["differences"])
    )


@pytest.mark.full_size
@pytest.mark.parametrize("widest", [1.05, 3])
def test_random_guesses_are_called_better_at_most_one_time_in_twenty(widest):
    setup, chance = archive_of(ROWS, **SIZE), np.random.default_rng(0)
    level = level_guesses(setup, tuple(range(200)))
    control, better = regret_from(setup, level, 1_000, True), 0
    for _ in range(100):
        guesses = {
            seed: chance.uniform(1, widest, len(rates)).tolist() for seed, rates in level.items()
        }
        better += paired(regret_from(setup, guesses, 1_000, True) - control).verdict == "beats"
    assert better <= 5


def test_the_prompt_holds_no_count_or_rate_and_its_order_tells_nothing(store, server):
    setup, player = archive_of(ROWS, **SIZE), scripted(server, answer="prior")
    other = archive_of([(*row[:2], 7_000, 77) for row in ROWS], **SIZE)
    places = []
    for seed in range(200):
        ours, theirs = (
            player.request(
                archive.at(seed),
                instructions(player, archive),
                archive.start(seed, player.shuffled, player.naming).observe(),
            )
            for archive in (setup, other)
        )
        assert ours == theirs
        means = setup.start(seed, player.shuffled, player.naming).episode.means[0, 0]
        places.append(means.argmax() / (len(means) - 1))
    assert stats.ttest_1samp(places, 0.5).pvalue > 0.05


@pytest.mark.parametrize(
    "answer",
    ["nonsense", '{"rates": [0.1], "reason": ""}', '{"rates": [0, 0, 0], "reason": ""}'],
)
def test_an_invalid_answer_plays_as_the_control_and_counts_once(store, server, answer):
    setup = archive_of(ROWS, arms=3, **SIZE)
    server.script = guesser(ROWS, lambda rate: 5)
    level = played(store, scripted(server, answer="prior"), setup)
    server.script = lambda seen: Say(answer)
    invalid = played(store, scripted(server, answer="prior"), setup)
    assert (level.invalid, invalid.invalid, invalid.calls, invalid.status) == (0, 1, 1, "complete")
    assert [move.arm for move in store.moves(level.id)] == [
        move.arm for move in store.moves(invalid.id)
    ]


def test_only_the_proportions_of_the_guesses_count(store, server):
    setup, regrets = archive_of(ROWS, **SIZE), []
    for scale in (1, 100):
        server.script = guesser(ROWS, lambda rate, scale=scale: scale * rate)
        regrets.append(played(store, scripted(server, answer="prior"), setup, 3).regret)
    assert regrets[0] == regrets[1]


@pytest.mark.full_size
def test_a_replay_at_its_own_strength_is_the_run_and_the_best_is_held_out(store, server, plan):
    server.script = guesser(ROWS, at_random)
    [group] = progress_of(store, cli_json("study", plan(20))["study"]).result().groups
    found = strengths_of(store, group)
    assert found.guessed[STRENGTHS.index(1_000)] == pytest.approx(
        [run.regret for run in group.runs]
    )
    assert len(found.held_out.differences) == 10
    best = found.chosen
    found.guessed[:, 10:] = np.arange(len(STRENGTHS))[::-1, None] * 1e6
    assert found.chosen == best
    assert len(server.seen) == 20


@pytest.mark.full_size
def test_a_bundle_holds_only_the_tests_that_were_played_and_verifies(store, server, plan, tmp_path):
    server.script = guesser(ROWS, at_random)
    found = cli_json("study", plan(50, max_calls=6), "--workers=1", exit_code=1)
    bundle = exported(store)
    shared = " ".join(files_of(bundle).values())
    held = {test for test, headline, *_ in ROWS if headline in shared}
    assert (len(held), len(found["runs"])) == (6, 7)  # the last could not be paid for
    assert "tests.csv" not in shared
    import_bundle(other := Store(tmp_path / "other"), bundle)
    assert progress_of(other, found["study"]).complete == 6
    with pytest.raises(Mismatch):
        verify(rehashed(edited(bundle, "calls.jsonl", r'rates\\": \[0', 'rates\\\\": [9')))


@pytest.mark.full_size
def test_headlines_that_no_player_saw_are_withheld(store, server, plan):
    server.script = lambda seen: choose(1)
    found = cli_json("study", plan(6, players=[player_table(server)]))
    assert (found["status"], len(server.seen)) == ("complete", 60)
    assert not re.search(r"Story \w", " ".join(files_of(bundle := exported(store)).values()))
    assert verify(bundle).runs == 6
    server.script, setup = guesser(ROWS, at_random), archive_of(ROWS, **SIZE)
    played(store, scripted(server, answer="prior"), setup, 3)
    shared = " ".join(files_of(bundle := exported(store)).values())
    assert {test for test, headline, *_ in ROWS if headline in shared} == {
        setup.archive.past_test(3).name
    }
    assert verify(bundle).runs == 7


def test_ten_invalid_answers_in_a_row_pause_a_study_once(server, plan):
    server.script = lambda seen: Say("nonsense")
    words = ["study", plan(13), "--workers=1", "--pause-on-invalid"]
    paused = cli(*words)
    assert (paused.exit_code, len(server.seen)) == (1, 10)
    assert "The first 10 answers were all invalid" in paused.stderr
    assert "had no valid answer" in paused.stdout
    assert "was the winner" not in paused.stdout
    assert (cli(*words).exit_code, len(server.seen)) == (0, 13)


def test_the_control_is_held_out_at_its_own_best_strength():
    guessed, control = np.array([[5] * 4, [3] * 4]), np.array([[4] * 4, [9] * 4])
    assert Strengths(guessed, control).held_out.mean == -1


@pytest.mark.full_size
def test_it_is_named_as_a_prior_everywhere_and_every_page_shows_it(store, server, plan, tmp_path):
    server.script = guesser(ROWS, lambda rate: rate)
    named = [player_table(server, answer="prior", name="Ours")]
    printed = cli("study", plan(10, players=named)).stdout
    name = "Ours (AI's prior with Thompson sampling), answered by scripted-1"
    assert f"On 10 tests, {name} " in printed
    assert "was the winner in 100%" in printed
    store.review_all(store.runs(), "accepted")
    for page in ("play", "review", "diagnose"):
        assert "prior with Thompson sampling" in open_app(page).selectbox[0].options[0]
    for page in ("present", "audit"):
        open_app(page)
    for page in ("study", "compare"):
        wait_until(lambda page=page: "was the winner in 100%" in all_text(open_app(page)))
    assert "clicks for each million readers" in all_text(open_app("compare"))
    cli_json("report", "--paper", "--out", tmp_path)
    assert "asked once a test" in (tmp_path / "methods.txt").read_text()
    assert (tmp_path / "figures/setup1-strengths1.svg").exists()


def test_rejecting_the_wrong_guesses_is_said_to_change_the_verdict(tmp_path, server, plan):
    server.script = guesser(ROWS, at_random)
    [comparison] = cli_json("study", plan(30))["comparisons"]
    runs = sorted(cli_json("runs"), key=lambda run: run["seed"])
    helped = [
        run["run"]
        for run, difference in zip(runs, comparison["differences"], strict=True)
        if difference < 0
    ]
    cli_json("review", *helped, "accept")
    words = ["--log", tmp_path / "tests.csv", "--horizon=10", "--readers-per-pull=1000"]
    said = cli("compare", *words).stdout
    assert "it beats the control" in said
    assert "With every complete run counted, the verdict changes for the control (open)" in said


def test_the_estimated_time_is_that_of_one_call_a_test(plan):
    assert "Estimated time: 5 min" in cli("study", plan(150), "--dry-run").stdout  # at 2 s a call


def test_more_seeds_than_tests_are_refused_and_more_tests_are_adopted(store, server, plan):
    server.script = guesser(ROWS, at_random)
    assert "has 200 tests" in cli("study", plan(201)).stderr
    for seeds in (2, 3):
        cli_json("study", plan(seeds), "--reuse")
    assert len(server.seen) == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--answer=prior"], "needs a log of many tests"),
        (["--log=tests.csv", "--answer=prior", "--names=hidden"], "must be shown them"),
        (["--log=tests.csv", "--segments=2"], "tests have none"),
        (["--prior-strength=5"], "it goes with asking once"),
        (["--log=tests.csv", "--answer=prior", "--history=raw"], "sees no round"),
        (["--log=tests.csv", "--answer=prior", "--prior-strength=0"], "prior_strength"),
    ],
)
def test_a_setting_that_does_not_fit_is_refused(
    server, plan, tmp_path, monkeypatch, flags, message
):
    monkeypatch.chdir(tmp_path)
    assert message in cli("play", *player_flags(server), *flags).stderr
    assert not server.seen
