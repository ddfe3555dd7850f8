import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandit_core.policies import formulas
from bandit_core.policies.comparators import comparators_for
from bandit_core.policies.draws import Draws
from bandit_core.policies.simulate import simulate
from bandit_core.policies.trackers import Discounted
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.observation import Observation
from tests.playing import cli_json
from tests.strategies import seeds, setups

# Mean regret and its standard deviation, from an independent simulation of 4,000 seeds.
REFERENCE = {
    "thompson": [(33.5, 8.0), (32.2, 7.8), (32.8, 8.6)],
    "ucb1": [(42.3, 3.5), (46.3, 2.9), (21.7, 4.7)],
    "thompson-2023": [(52.7, 1.6), (54.5, 1.4), (48.3, 2.3)],
    "uniform": [(57.3, 1.9), (57.3, 1.9), (57.3, 1.9)],
    "greedy": [(22.2, 19.2), (27.8, 23.8), (26.6, 22.6)],
    "posterior-greedy": [(19.1, 15.5), (18.9, 17.7), (18.9, 15.8)],
    "gittins": [(19.6, 11.5), (18.3, 12.7), (15.0, 12.1)],
    "most-pending": [(30.5, 24.8), (57.3, 1.9), (3.2, 1.3)],
}
DRIFT = {
    "thompson": [(46.0, 5.4), (45.2, 5.7)],
    "ucb1": [(47.5, 3.2), (48.1, 2.8)],
    "greedy": [(45.6, 9.1), (45.6, 10.7)],
    "discounted-thompson": [(47.7, 3.7), (47.1, 3.8)],
    "discounted-posterior-greedy": [(33.7, 9.7), (29.7, 10.4)],
}
RESTLESS = {  # mean score over 500 tasks
    "uniform": (0, 0),
    "oracle": (1, 1),
    "best-fixed": (0.31, 0.30),
    "greedy": (0.13, 0.19),
    "ucb1": (0.36, 0.66),
    "sliding-ucb": (0.38, 0.76),
}


def assert_matches(regret, mean, sd, reference_seeds):
    """Within three combined standard errors, plus the figure's rounding."""
    error = np.sqrt(sd**2 / reference_seeds + np.var(regret, ddof=1) / len(regret))
    assert np.mean(regret) == pytest.approx(mean, abs=3 * error + 0.05)


@pytest.mark.parametrize(("column", "delay"), list(enumerate(["pareto", "instant", "loss"])))
@pytest.mark.full_size
def test_baselines_match_the_reference(column, delay):
    found = cli_json("baselines", "--delay", delay, "--slow-arms=best", "--seeds", 1000)["policies"]
    assert found.keys() >= REFERENCE.keys()
    for id_, figures in REFERENCE.items():
        assert_matches(found[id_]["per_seed"], *figures[column], reference_seeds=4000)


@given(setups, st.lists(seeds, min_size=2, max_size=4), st.data())
def test_a_seed_plays_the_same_alone_or_in_a_batch(setup, batch, data):
    id_ = data.draw(st.sampled_from(comparators_for(setup)))
    together, alone = simulate(id_, setup, tuple(batch)), simulate(id_, setup, (batch[-1],))
    assert np.array_equal(together.regret[-1], alone.regret[0])
    assert together.reward[-1] == alone.reward[0]


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 30), (7, 3), (400, 900)])
def test_beta_draws_have_the_beta_law(a, b):
    ones = np.ones((500, 100))
    sample = Draws("test", range(500), 100).beta(a * ones, b * ones).ravel()
    assert stats.kstest(sample, stats.beta(a, b).cdf).pvalue > 0.01


@pytest.mark.parametrize(("column", "delay"), list(enumerate(["pareto", "instant"])))
@pytest.mark.full_size
def test_drift_matches_the_reference(column, delay):
    setup = make_setup({"world": "drift", "delay": delay, "slow_arms": "best"})
    for id_, figures in DRIFT.items():
        regret = simulate(id_, setup, tuple(range(1000))).regret[:, -1]
        assert_matches(regret, *figures[column], reference_seeds=1000)


@pytest.mark.parametrize(("column", "task"), list(enumerate(["train", "test"])))
@pytest.mark.full_size
def test_restless_scores_match_the_reference(column, task):
    found = cli_json("baselines", "--world", "restless", "--task", task, "--seeds", 500)["policies"]
    score = {id_: figures["score"]["mean"] for id_, figures in found.items()}
    for id_, figures in RESTLESS.items():
        assert score[id_] == pytest.approx(figures[column], abs=0.03)
    assert (0.63, 0.89)[column] - 0.03 <= score["kalman-ucb"] < 1


def test_the_discount_fades_arms_that_are_not_pulled():
    policy = Discounted(lambda seen, draws: seen.reported)
    for round_, reported in enumerate([[1, 0], [1, 1], [1, 2]], start=2):
        counts = np.array([reported], dtype=float)
        faded = policy(Observation(round_, 40, counts, counts, counts, np.zeros((1, 0))), None)
    assert faded[0] == pytest.approx([0.81, 1.9])


def test_ucb1_grows_more_hopeful_about_an_arm_that_waits():
    def index(round_):
        counts = (np.array([row], dtype=float) for row in ([9, 1], [4, 0], [1, 0]))
        seen = Observation(round_, 200, *counts, last_choices=np.zeros((1, 0)))
        return formulas.ucb1(seen, None)[0].tolist()

    assert index(11) == pytest.approx([1.34496, np.inf], abs=1e-5)  # 1/4 + sqrt(2 ln 11 / 4)
    assert index(100) == pytest.approx([1.76743, np.inf], abs=1e-5)
