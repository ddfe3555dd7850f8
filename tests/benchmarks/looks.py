"""Studies with four looks, of simulated players: false verdicts, power and the runs bought."""

from dataclasses import replace

import numpy as np

from bandit_core.analysis.estimators.adjusted import ADJUSTED
from bandit_core.analysis.estimators.estimates import independent_sum, t_test
from bandit_core.policies.simulate import total_regret
from bandit_core.worlds.catalogue import make_setup
from tests import players
from tests.benchmarks.line import Line
from tests.calibration import groups, pooled, settled_at

SETUP = make_setup({"horizon": 60})
SEEDS, STUDIES = 600, 2_000
DESIGNS = ((5, 10, 15, 20), (5, 10, 20, 40), (20, 40, 60, 80))


def differences(player):
    """Each seed's difference from Thompson sampling, by analysis."""
    ours = pooled(groups(player, SETUP, 20, SEEDS // 20), "thompson")
    theirs = ADJUSTED.of_comparator("thompson", SETUP, ours.seeds)
    adjusted = independent_sum([(1, ours), (-1, theirs)])
    paired, zeros = ours.played - total_regret("thompson", SETUP, ours.seeds), np.zeros(SEEDS)
    plain = replace(adjusted, values=paired, least_variance=zeros, plain_variance=zeros)
    return {"adjusted": adjusted, "paired": plain}


def studies(pool, looks, effect):
    """Where each was settled, when the true difference is so many of a seed's deviations."""
    chance, values = np.random.default_rng(looks), pool.values
    values = values - values.mean() + effect * values.std()
    for rows in chance.integers(SEEDS, size=(STUDIES, looks[-1])):
        arrays = (values, pool.played, pool.least_variance, pool.plain_variance)
        so_far = (type(pool)(range(n), *(array[rows[:n]] for array in arrays)) for n in looks)
        yield settled_at(looks, map(t_test, so_far))


def lines(folder):
    for player in (*players.ON_THE_LIST, *players.OFF_THE_LIST):
        for analysis, pool in differences(player).items():
            false, found, bought = [], [], []
            for looks in DESIGNS:
                false.append(np.mean([bool(end) for end in studies(pool, looks, 0)]))
                ends = [*studies(pool, looks, 1)]
                found.append(np.mean([bool(end) for end in ends]))
                bought.append(np.mean([end or looks[-1] for end in ends]) / looks[-1])
            work = f"`{player.__name__}`, {analysis}, up to 20 / 40 / 80 seeds"
            shown = [
                " / ".join(f"{rate:.1%}" for rate in rates) for rates in (false, found, bought)
            ]
            yield Line(f"{work}: false verdicts", shown[0], "", "", "≤ 6%", max(false) <= 0.06)
            met = found[-1] >= 0.9 and bought[-1] <= 0.5
            ours, target = f"{shown[1]} found, with {shown[2]} of the runs", "≥ 90%, ≤ 50% at 80"
            yield Line(f"{work}: one deviation", ours, "", "", target, met)
