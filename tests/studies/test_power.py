"""The preview's promise, tried on studies that are simulated through the whole analysis."""

import numpy as np
import pytest
from scipy import stats

from bandit_core.analysis.estimators.adjusted import ADJUSTED
from bandit_core.analysis.estimators.estimates import as_played
from bandit_core.analysis.verdicts.rules import estimators
from bandit_core.policies import formulas
from bandit_core.studies.plan import make_plan
from bandit_core.studies.preview import preview
from tests import players
from tests.calibration import groups, pooled, with_no_true_difference
from tests.loopback import choose
from tests.playing import plan_for, player_table, run_plan

DRAWN = {"rates_from": "beta:1,1", "arms": 5, "delay": "geometric", "mean_delay": 5, "horizon": 40}
ANALYSES = [pytest.param("adjusted", marks=pytest.mark.validation), "paired"]
WORLDS = {
    "fixed rates": {"rates": [0.2, 0.3, 0.4, 0.6], "horizon": 40},
    "drawn rates": DRAWN,
    "drift": DRAWN | {"world": "drift"},
    "only clicks": DRAWN | {"feedback": "clicks"},
    "segments": DRAWN | {"segments": 2},
    "restless": {"world": "restless", "task": "train"},
}
SEEDS, STUDIES = 10, 30


def promised(store, player, fields, analysis, seeds):
    table = {"provider": "comparator", "model": player}
    plan = {"name": "p", "seeds": seeds, "primary": "uniform" if "task" in fields else "thompson"}
    plan = make_plan(plan | {"analysis": analysis, "players": [table], "setups": [fields]})
    return plan, preview(store, plan).detectable


def simulated_tests(plan, player, analysis):
    """Those of many studies, each with the true difference taken away."""
    [(_, setup)], primary = plan.groups, plan.fields.primary

    def policy(seen, chance, kept):
        return getattr(formulas, player)(seen, None)

    every = pooled(groups(policy, setup, SEEDS, STUDIES), primary)
    every = every if analysis == "adjusted" else as_played(every.seeds, every.played)
    estimator, chance = estimators()[analysis], np.random.default_rng(0)
    gap = estimator.against(every, primary, setup).mean
    for _ in range(300):
        seeds = set(chance.choice(every.seeds, len(plan.seeds), replace=False).tolist())
        yield with_no_true_difference(estimator.against(every.on(seeds), primary, setup), gap)


@pytest.mark.full_size
@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_detectable_slope_is_within_25_percent_of_what_a_study_needs(store, analysis):
    swept = {name: value for name, value in DRAWN.items() if name != "mean_delay"}
    plan, _ = promised(store, "ucb1", swept | {"sweep": {"mean_delay": [1, 4, 12]}}, analysis, 40)
    [found] = preview(store, plan).detectable_slopes.values()
    [trend] = run_plan(store, plan).result().trends
    error = max(contrast.difference.error for contrast in trend.contrasts)
    assert found == pytest.approx((stats.t.isf(0.025 / 5, 39) + stats.t.ppf(0.8, 39)) * error, 0.25)


def needed(tests):
    """The difference that four studies in five find, whichever its sign."""
    reach = [
        (test.interval.high - test.interval.low) / 2 + sign * test.mean
        for test in tests
        for sign in (1, -1)
    ]
    return np.quantile(reach, 0.8)


@pytest.mark.full_size
@pytest.mark.parametrize("analysis", ANALYSES)
@pytest.mark.parametrize(
    ("world", "player"),
    [
        ("fixed rates", "greedy"),
        pytest.param("drawn rates", "greedy", marks=pytest.mark.validation),
        *(pytest.param(name, "ucb1", marks=pytest.mark.validation) for name in WORLDS),
    ],
)
def test_the_detectable_difference_is_within_15_percent_of_simulation(
    store, world, player, analysis
):
    plan, found = promised(store, player, WORLDS[world], analysis, SEEDS)
    assert found == pytest.approx(needed(simulated_tests(plan, player, analysis)), rel=0.15)


def test_two_identical_players_differ_by_exactly_nothing(store, server):
    server.script = lambda seen: choose(len(seen.prompt) * seen.round % 5)
    twice = [player_table(server, model=name) for name in ("one", "another")]
    swept = {name: value for name, value in DRAWN.items() if name != "mean_delay"} | {"horizon": 12}
    plan = plan_for(server, players=twice, setups=[swept | {"sweep": {"mean_delay": [1, 4]}}])
    duels = [
        comparison.difference
        for comparison in run_plan(store, plan).result().comparisons
        if comparison.groups[1:]
    ]
    assert [(duel.mean, duel.interval.low, duel.interval.high) for duel in duels] == [(0, 0, 0)] * 2


@pytest.mark.full_size
@pytest.mark.validation
@pytest.mark.parametrize(
    "names", [("greedy", "ucb1"), ("sticky", "posterior_greedy"), ("satisficer", "thompson")]
)
def test_a_duel_gives_a_false_verdict_no_more_often_than_it_says(store, names):
    [(_, setup)] = promised(store, "ucb1", WORLDS["fixed rates"], "paired", 5)[0].groups
    one, other = (
        pooled(groups(getattr(players, name), setup, 10, 20), "thompson") for name in names
    )
    gap, chance, false = (one.values - other.values).mean(), np.random.default_rng(0), 0
    for _ in range(1_000):
        seeds = set(chance.choice(200, 5, replace=False).tolist())
        found = ADJUSTED.test(ADJUSTED.combine([(1, one.on(seeds)), (-1, other.on(seeds))]))
        false += with_no_true_difference(found, gap).p_value < 0.05
    assert false <= stats.binom.ppf(0.99, 1_000, 0.05)
