"""The quick forms of the benchmark's `verdicts` part, and the rules that keep the method sound."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import bandit_core
from bandit_core.analysis.estimators.adjusted import ADJUSTED
from bandit_core.analysis.estimators.estimates import Spread, TTest, as_played, t_test
from bandit_core.analysis.twins.cross_fitting import twins
from bandit_core.policies import formulas
from bandit_core.policies.simulate import simulate, total_regret
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.streams import Resample
from tests import players
from tests.calibration import (
    HARD_CASES,
    bias,
    groups,
    luck_of,
    regrouped,
    true_regret,
    with_no_true_difference,
)
from tests.players import play

ORIGINAL, SHORT = make_setup({"slow_arms": "best"}), make_setup({"horizon": 60})


@pytest.mark.parametrize("case", HARD_CASES)
def test_taking_the_luck_out_adds_no_bias(case):
    assert abs(bias(players.sticky, 3, **HARD_CASES[case])) <= 3


@pytest.mark.parametrize("seeds", [2, 5, 12])
def test_a_run_never_helps_to_choose_its_own_twin(seeds):
    runs, others = (
        play(player, SHORT, range(seeds))[0][:10] for player in (players.sticky, players.ucb1)
    )
    usual = twins(SHORT, runs, range(seeds))
    for seed in (0, len(runs) - 1):
        changed = twins(SHORT, [*runs[:seed], others[seed], *runs[seed + 1 :]], range(seeds))
        assert changed[seed] == usual[seed]
        assert changed != usual


def test_where_no_twin_fits_the_comparator_stands_in():
    def at_random(seen, chance, kept):
        return 0 * seen.pulls

    runs, regret = play(at_random, SHORT, range(5))
    luck = luck_of(SHORT, dict(enumerate(regret)), runs)
    assert set(luck.twins.values()) == {None}
    assert "so Greedy stands in" in luck.estimates("greedy").example
    # On two arms with instant clicks, UCB1's only randomness is which arm it tries first.
    two = make_setup({"rates": [0.2, 0.6], "delay": "instant", "horizon": 60})
    alone = luck_of(two, {3: 10.0}, [])
    paired = 10 - total_regret("ucb1", two, [3])[0]
    assert alone.against("ucb1").differences == pytest.approx([paired], abs=0.5)


@pytest.mark.parametrize(
    "fields",
    [{"world": "drift", "slow_arms": "random", "delay": "loss"}, {"world": "restless"}],
)
@pytest.mark.parametrize("at", [0, 7])
def test_a_replay_keeps_the_seeds_truth_and_changes_its_luck(fields, at):
    episode = make_setup(fields).episode([at, Resample(at, 1, False), Resample(at, 2, True), 8])
    for name, (seed, own_luck, fresh_luck, other) in vars(episode).items():
        assert (seed == own_luck).all()
        assert (seed == fresh_luck).all() == (name == "means")
        assert (seed != other).any()
        if name == "delays":  # the same arm is the slow one
            assert (seed.any(axis=0) == fresh_luck.any(axis=0)).all()


def test_a_comparators_expected_regret_is_that_of_the_seeds_own_truth():
    drifting = make_setup({"world": "restless", "task": "train"})
    means = drifting.episode(range(5)).means
    exact = (means.max(axis=2) - means.mean(axis=2)).sum(axis=1)
    found = ADJUSTED.of_comparator("uniform", drifting, range(5))
    assert (
        np.abs(found.values - exact).max()
        < 4 * np.sqrt(found.least_variance.mean())
        < np.ptp(exact)
    )


@pytest.mark.parametrize(
    "player", [players.greedy, players.sticky], ids=lambda policy: policy.__name__
)
def test_it_is_cheaper_and_honest(player):
    lucks = groups(player, ORIGINAL, 10, 4)
    regret = [regrets for luck in lucks for regrets in luck.regret.values()]
    paired = regret - total_regret("thompson", ORIGINAL, range(40))
    assert np.var([luck.against("thompson").differences for luck in lucks]) < np.var(paired) / 3
    gap = true_regret(player, ORIGINAL, 2) - true_regret("thompson", ORIGINAL, 1)
    drawn = list(regrouped(lucks, "thompson", 5, 400))
    assert np.mean([with_no_true_difference(test, gap).p_value < 0.05 for test in drawn]) <= 0.07
    assert np.mean([test.verdict == "beats" for test in drawn]) >= 0.8 * (player is players.sticky)


def test_the_interval_is_the_t_interval_widened_by_the_stated_rule():
    values = np.array([3.0, -1, 4, 1, -5, 9])
    plain = stats.ttest_1samp(values, 0)
    found = t_test(played := as_played(range(6), values))
    assert [*vars(found.interval).values()] == pytest.approx(plain.confidence_interval())
    assert found.p_value == pytest.approx(plain.pvalue)
    assert t_test(replace(played, least_variance=np.full(6, 100))).error == pytest.approx(
        10 / 6**0.5
    )
    widened = replace(played, values=0 * values, plain_variance=np.full(6, 144))
    assert t_test(widened).error == pytest.approx(1)
    assert replace(found, differences=(1, 2, 3, 4)).verdict == "too few seeds"


def test_the_sentence_adds_up():
    [luck] = groups(players.greedy, ORIGINAL, 5, 1)
    words = luck.estimates("thompson").example.replace(".", "").replace(",", "").split()
    seed, regret, amount, estimate = map(int, filter(str.isdigit, words))
    assert regret == round(luck.regret[seed])
    assert estimate == regret + amount * (1 if "better" in words[:-3] else -1)


def test_evaluate_adjusts_unless_it_is_told_not_to():
    found = bandit_core.evaluate(formulas.posterior_greedy, 5, slow_arms="best").loc["thompson"]
    assert list(found.index[-7:]) == [
        *("t_low", "t_high", "paired_verdict"),
        *("adjusted_difference", "adjusted_low", "adjusted_high", "verdict"),
    ]
    assert found.adjusted_low < 18.4 - 33.4 < found.adjusted_high < 0  # from the manual's table
    assert "adjusted_low" not in bandit_core.evaluate(formulas.greedy, 5, adjust=False, horizon=10)


@pytest.mark.parametrize(("effect", "seeds"), [(0.8, 15), (-0.5, 34), (0.2, 199), (0.05, None)])
def test_an_open_difference_asks_for_the_seeds_in_the_tables_of_a_t_test(effect, seeds):
    assert TTest((effect,) * 5, effect, Spread(1, 0)).seeds_to_settle == seeds


def test_a_replay_is_never_taken_for_its_seed():
    for seeds in ([0], [Resample(0, 1, True)], [Resample(0, 2, True)], [0]):
        expected = simulate("thompson", SHORT, seeds).regret[:, -1]
        assert total_regret("thompson", SHORT, seeds) == expected
