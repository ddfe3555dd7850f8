import numpy as np
import pytest

from bandit_core.bundle.verify import verify
from bandit_core.policies.simulate import total_regret
from bandit_core.studies.plan import make_plan
from tests.bundles import exported
from tests.playing import cli, cli_json, run_plan

pytestmark = pytest.mark.usefixtures("undrawn_charts")

DRAWN = {"rates_from": "beta:1,1", "arms": 3, "horizon": 15, "delay": "instant"}


def graded(player, setup=DRAWN, seeds=40):
    players = [{"provider": "comparator", "model": player}]
    fields = {"name": "g", "seeds": seeds, "primary": "thompson", "analysis": "graded"}
    return make_plan(fields | {"players": players, "setups": [setup]})


@pytest.mark.full_size
def test_its_interval_holds_the_true_difference_and_its_bundle_verifies(store):
    plan = graded("ucb1")
    [found] = run_plan(store, plan).result().comparisons
    [(_, setup)], many = plan.groups, range(20_000)
    truth = np.mean(total_regret("ucb1", setup, many) - total_regret("thompson", setup, many))
    ours, paired = found.difference.interval, found.paired.t
    assert ours.low < truth < ours.high
    assert ours.high - ours.low < paired.high - paired.low
    assert verify(exported(store)).runs == 40


def test_a_few_flawless_runs_do_not_prove_that_none_is_ever_stuck(store):
    [found] = run_plan(store, graded("engine", seeds=5)).result().comparisons
    assert (found.difference.mean < 0, found.verdict) == (True, "open")


@pytest.mark.parametrize(
    ("setup", "why"),
    [({"horizon": 10}, "Beta prior"), (DRAWN | {"world": "drift"}, "where the rates change")],
)
def test_it_is_refused_where_grades_are_not_unbiased(store, tmp_path, setup, why):
    (file := tmp_path / "plan.toml").write_text(graded("ucb1", setup).toml())
    assert why in cli("study", file).stderr
    assert not cli_json("runs")
    assert "Beta prior" in cli("compare", "--analysis=graded").stderr
