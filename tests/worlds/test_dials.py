"""Delay as a number, rates that the seed draws, and the world where only clicks are reported."""

import math

import numpy as np
import pytest
from scipy import stats

from bandit_core.errors import InputError
from bandit_core.policies import formulas
from bandit_core.policies.comparators import comparators_for
from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.observation import Observation
from tests.playing import cli_json
from tests.policies.test_comparators import assert_matches
from tests.released.scenario import TALLY

# By mean delay: mean regret and its sd, from an independent simulation of 2,000 seeds.
IDS = ("thompson", "corrected-thompson", "posterior-greedy", "corrected-posterior-greedy")
ONLY_CLICKS = {
    0: [(32.3, 7.9), (32.3, 7.9), (18.7, 17.6), (18.7, 17.6)],
    5: [(34.0, 7.3), (32.5, 7.9), (20.1, 16.4), (20.3, 16.8)],
    20: [(39.1, 6.0), (34.7, 7.9), (23.3, 12.3), (22.5, 14.9)],
    50: [(44.6, 5.0), (38.3, 7.8), (30.8, 10.6), (27.9, 14.0)],
}


@pytest.mark.parametrize("mean", ONLY_CLICKS)
@pytest.mark.full_size
def test_only_clicks_matches_the_reference(mean):
    setup = make_setup({"delay": "geometric", "mean_delay": mean, "feedback": "clicks"})
    for id_, figures in zip(IDS, ONLY_CLICKS[mean], strict=True):
        assert_matches(simulate(id_, setup, range(1_000)).regret[:, -1], *figures, 2_000)


@pytest.mark.parametrize("delay", ["fixed", "geometric"])
@pytest.mark.parametrize("world", ["clicks", "drift"])
def test_a_delay_of_0_is_instant_move_for_move(world, delay):
    shared = {"world": world, "horizon": 60}
    none, instant = (
        make_setup(shared | fields)
        for fields in ({"delay": delay, "mean_delay": 0}, {"delay": "instant"})
    )
    for id_ in comparators_for(instant):
        assert (
            simulate(id_, none, range(3)).choices == simulate(id_, instant, range(3)).choices
        ).all()


@pytest.mark.parametrize(
    ("fields", "arrived"),
    [
        ({"delay": "geometric", "mean_delay": 4}, stats.geom(1 / 5, loc=-1).cdf),
        ({"delay": "fixed", "mean_delay": 3}, lambda waited: 1.0 * (waited >= 3)),
        ({"slow_shape": 2, "fast_shape": 2}, lambda waited: stats.pareto(2).cdf(waited + 2)),
    ],
)
def test_the_delays_and_their_picture_follow_the_distribution(fields, arrived):
    setup, waited = make_setup(fields), np.arange(12)
    delays = setup.episode(range(20)).delays.ravel()
    assert (delays[:, None] <= waited).mean(axis=0) == pytest.approx(arrived(waited), abs=0.01)
    for shares in setup.delays.arrival_shares(12).values():
        assert shares == pytest.approx(arrived(waited))


@pytest.mark.parametrize("delay", ["fixed", "geometric"])
def test_a_pull_is_ripe_by_the_chance_that_its_click_is_in(delay):
    setup = make_setup({"delay": delay, "mean_delay": 3, "feedback": "clicks", "rates": [0, 0]})
    game, arms = setup.start(0), [0, 1, 1, 0, 0, 1, 0]
    [arrived] = setup.delays.arrival_shares(10).values()
    for arm in arms:
        game.move(arm)
    seen = game.observe()
    assert seen.ripe[0] == pytest.approx(np.bincount(arms[::-1], arrived[:7]))
    assert (seen.reported.sum(), seen.history.pending_ages(1).tolist()) == (0, [2, 5, 6])


@pytest.mark.parametrize(
    ("spec", "cdf"),
    [("beta:1,8", stats.beta(1, 8).cdf), ("Uniform: .25, .75", stats.uniform(0.25, 0.5).cdf)],
)
def test_drawn_rates_follow_their_distribution(spec, cdf):
    rates = make_setup({"rates_from": spec, "arms": 4}).episode(range(300)).means[:, 0]
    assert stats.kstest(rates.ravel(), cdf).pvalue > 0.01


def test_each_seeds_own_best_arm_is_the_slow_one_and_the_one_that_drifts():
    fields = {"world": "drift", "rates_from": "gap:0.2", "arms": 5, "delay": "loss"}
    episode = make_setup(fields | {"slow_arms": "best"}).episode(range(40))
    start, end = episode.means[:, 0], episode.means[:, -1]
    assert np.sort(start) == pytest.approx(np.tile([0.4, 0.4, 0.4, 0.4, 0.6], (40, 1)))
    assert set(best := start.argmax(axis=1)) == set(range(5))
    assert (episode.delays.sum(axis=1).argmax(axis=1) == best).all()
    assert (end.argmax(axis=1) != best).all()


def test_patient_bandits_is_its_published_index():
    pulls, clicks = np.array([[4.0, 25, 0]]), np.array([[1.0, 10, 0]])
    seen = Observation(30, 100, pulls, clicks, clicks, np.zeros((1, 0), int))
    # Its confidence is 1 / (K T^3), and its mean is over every pull, reported or not.
    index = [
        c / n + math.sqrt(2 * math.log(2 * 3 * 100**3) / n) + 2 * n**-0.5
        for c, n in ((1, 4), (10, 25))
    ]
    assert formulas.patient_bandits(seen, None)[0] == pytest.approx([*index, np.inf])


def test_try_once_greedy_does_not_wait_for_a_report():
    setup = make_setup({"delay": "fixed", "mean_delay": 50})
    assert (
        np.sort(simulate("try-once-greedy", setup, range(5)).choices[:, :10]) == range(10)
    ).all()


@pytest.mark.full_size
def test_everything_combines_and_gets_a_verdict(store):
    flags = ["--world", "drift", "--rates-from", "beta:2,3", "--arms", 4, "--horizon", 40]
    flags += ["--delay", "geometric", "--mean-delay", 4, "--feedback", "clicks"]
    for _ in range(5):
        run = cli_json("play", *flags, "--provider", "comparator", "--model", "corrected-thompson")
        store.review(run["run"], "accepted")
    [group] = cli_json("compare", *flags)["groups"]
    assert all(versus["adjusted"]["low"] is not None for versus in group["versus"].values())
    assert {"sliding-ucb", "corrected-posterior-greedy"} < group["versus"].keys()
    assert cli_json("diagnose", 1)["ranking"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"feedback": "clicks"}, "the same on every arm"),
        ({"mean_delay": 5}, "mean_delay: it belongs to the delay fixed or geometric"),
        ({"delay": "fixed", "mean_delay": 2.5}, "a whole number"),
        ({"delay": "geometric", "slow_arms": "random"}, "slow_arms: it belongs"),
        ({"delay": "instant", "lost_share": 0.5}, "lost_share: it belongs"),
        ({"rates_from": "gap:0.2", "rates": "0.1,0.2"}, "not both"),
        ({"arms": 4}, "--rates-from beta"),
        *(
            ({"rates_from": law}, "as in beta:1,8")
            for law in ("gap", "beta:0,1", "uniform:1,0", "gap:nan")
        ),
        (
            {
                "world": "log",
                "tally": TALLY,
                "own_delays": True,
                "feedback": "clicks",
                "horizon": 10,
            },
            "a log's own",
        ),
        ({"world": "restless", "mean_delay": 3}, "has no such setting"),
    ],
)
def test_a_combination_that_makes_no_sense_is_refused_with_the_reason(fields, reason):
    with pytest.raises(InputError, match=reason):
        make_setup(fields)
