"""Under the default settings, a player with no skill does not win."""

import numpy as np
import pytest

import bandit_core
from bandit_core.analysis.estimators.adjusted import ADJUSTED
from bandit_core.analysis.intervals import paired
from bandit_core.analysis.verdicts.compare import compare, estimated
from bandit_core.bundle.verify import verify
from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import exported
from tests.loopback import choose
from tests.pages import open_app, text_of
from tests.playing import cli, cli_json, comparator, plan_for, played, player_flags, run_plan

pytestmark = pytest.mark.usefixtures("undrawn_charts")

TWO_ARMS = {"rates": "0.1,0.9", "delay": "instant", "horizon": 10}


def always_5(seen, draws):
    return np.broadcast_to(np.eye(10)[5], seen.pulls.shape)


def test_a_constant_answer_meets_other_arms_on_other_seeds(server):
    server.script = lambda seen: choose(5)
    play = ["play", *player_flags(server), "--horizon", 10]
    assert len({cli_json(*play)["regret"] for _ in range(5)}) > 1
    assert cli_json(*play, "--no-shuffle-labels")["regret"] == 0


def test_so_does_an_outside_agents_and_a_notebooks(store):
    for _ in range(5):
        with bandit_core.open_run("five", horizon=10) as run:
            while not run.over:
                run.pull(5)
    assert len({run.regret for run in store.runs()}) > 1
    found = bandit_core.evaluate(always_5, 20, adjust=False, horizon=50)
    assert found.loc["uniform", "verdict"] != "beats"


@pytest.mark.parametrize("delay", ["pareto", "loss"])
@pytest.mark.parametrize("policy", [always_5, None], ids=["a constant", "most-pending"])
def test_it_is_found_to_beat_uniform_play_at_most_one_time_in_twenty(delay, policy):
    setup, seeds = make_setup({"delay": delay, "horizon": 60}), range(2_000)
    ours = simulate("most-pending", setup, seeds, policy, shuffle_labels=bool(policy)).regret[:, -1]
    theirs = simulate("uniform", setup, seeds).regret[:, -1]
    studies = zip(ours.reshape(-1, 10), theirs.reshape(-1, 10), strict=True)
    assert np.mean([paired(one - other).verdict == "beats" for one, other in studies]) <= 0.05


def test_on_the_original_study_a_verdict_says_how_it_did_against_most_pending(store):
    fields = {"delay": "loss", "slow_arms": "best", "horizon": 60}
    for seed in range(6):
        run = played(store, comparator("ucb1"), make_setup(fields), seed)
        store.review(run.id, "accepted")
    said = "give the best arm away. It loses to Most pending"
    assert said in cli("compare", "--delay=loss", "--slow-arms=best", "--horizon=60").stdout
    assert said in text_of(open_app("compare"))


def hold(seed, pulls, arm, **more):
    with bandit_core.open_run("quitter", seed, shuffle_labels=False, **TWO_ARMS, **more) as run:
        for _ in range(pulls):
            run.pull(arm)
    return run.id


def test_abandoned_rounds_count_as_random_play_and_nothing_is_written_for_them(store):
    store.review(hold(0, 10, 1), "accepted")
    left = hold(1, 2, 0)
    [group] = compare(store.runs())
    # Two pulls that each give up 0.8, and then eight that give up half of that.
    assert [run.regret for run in group.runs] == pytest.approx([0, 2 * 0.8 + 8 * 0.4])
    assert (len(store.moves(left)), verify(exported(store)).runs) == (2, 2)
    assert "count as random play" in text_of(open_app("compare"))
    assert hold(1, 8, 1) == left
    store.review(left, "accepted")
    assert compare(store.runs())[0].runs[1].regret == pytest.approx(1.6)


def test_starting_a_seed_over_does_not_undo_quitting_it_unless_that_run_is_rejected(store):
    gym = pytest.importorskip("gymnasium")
    pytest.importorskip("bandit_core.adapters.gym")
    env = gym.make("LLMBandit/Clicks-v1", name="quitter", shuffle_labels=False, **TWO_ARMS)
    for pulls, arm in ((1, 0), (10, 1)):
        env.reset(seed=0)
        for _ in range(pulls):
            env.step(arm)
    store.review(2, "accepted")
    assert [run.id for run in compare(store.runs())[0].runs] == [1]
    store.review(1, "rejected", "It crashed.")
    assert [run.id for run in compare(store.runs())[0].runs] == [2]


def test_a_study_counts_them_too(store, server):
    players = [{"provider": "outside", "model": "quitter"}]
    plan = plan_for(server, players=players, setups=[TWO_ARMS], shuffle_labels=False)
    run_plan(store, plan)
    for seed in range(5):
        hold(seed, *((10, 1) if seed % 2 else (1, 0)))
    [group] = run_plan(store, plan).result().groups
    assert [run.regret for run in group.runs] == pytest.approx([4.4, 0, 4.4, 0, 4.4])
    assert verify(exported(store)).runs == 5


@pytest.mark.full_size
@pytest.mark.validation
def test_a_random_player_that_quits_when_behind_seldom_beats_uniform_play(store):
    random, wins = np.random.default_rng(0), []
    for study in range(60):
        runs = []
        for seed in range(8 * study, 8 * study + 8):
            with bandit_core.open_run("quitter", seed, **TWO_ARMS | {"horizon": 20}) as run:
                clicks = 0
                while not run.over and clicks >= (run.seen.round - 1) / 2 - 1:
                    clicks += run.pull(random.integers(2))
            if store.run(run.id).status == "complete":
                store.review(run.id, "accepted")
            runs.append(store.run(run.id))
        [group] = compare(runs)
        wins.append(
            bool(group.runs)
            and estimated(store, group, ADJUSTED).verdicts["uniform"].verdict == "beats"
        )
    assert np.mean(wins) <= 0.05
