"""Studies that are extended while their verdict is open: false verdicts, and power."""

from collections import Counter
from dataclasses import replace

import numpy as np

from bandit_core.analysis.intervals import holm
from bandit_core.analysis.verdicts.boundaries import ALPHA
from bandit_core.analysis.verdicts.contrasts import Contrast
from bandit_core.analysis.verdicts.rules import RULES
from tests import players
from tests.benchmarks.line import Line
from tests.benchmarks.looks import differences

SIZES, STUDIES = (5, 10, 20, 40), 10_000
RULE_OF = {"paired": 10, "adjusted": 11}
MOST_FALSE, EFFECT, LEAST_FOUND = 0.07, 0.45, 0.5


def ending(rule, estimates_by_size):
    """The seeds and the verdict at which a study of one contrast is no longer extended."""
    for size, estimates in zip(SIZES, estimates_by_size, strict=True):
        contrast = Contrast(name="", groups=(), difference=rule.estimator.test(estimates))
        if size > SIZES[0]:
            contrast = contrast.as_a_second_look(rule.second_look_level)
        [holm_p] = holm([contrast.p_value])
        contrast = replace(contrast, holm_p=holm_p)
        if holm_p < ALPHA and contrast.settled:  # the first test spares most of the bootstraps
            return size, contrast.verdict
    return SIZES[-1], "open"


def endings(rule, pool, effect, count=STUDIES):
    """How many studies end each way, when the true difference is so many of a seed's deviations."""
    chance, values = np.random.default_rng(SIZES), pool.values
    values = values - values.mean() + effect * values.std()
    arrays = (values, pool.played, pool.least_variance, pool.plain_variance)
    return Counter(
        ending(rule, (type(pool)(range(n), *(array[rows[:n]] for array in arrays)) for n in SIZES))
        for rows in chance.integers(len(values), size=(count, SIZES[-1]))
    )


def share(ends, verdicts=("beats", "loses to"), sizes=SIZES):
    return sum(ends[size, verdict] for size in sizes for verdict in verdicts) / ends.total()


def lines(folder):
    for player in (*players.ON_THE_LIST, *players.OFF_THE_LIST):
        for analysis, pool in differences(player).items():
            rule = RULES[RULE_OF[analysis]]
            work = f"`{player.__name__}`, {analysis}, extended from 5 to 10, 20 and 40 seeds"
            ends = endings(rule, pool, 0)
            false, at_first = share(ends), share(ends, sizes=SIZES[:1])
            shown = f"{false:.1%}", f"{at_first:.1%} at the first look", "", f"≤ {MOST_FALSE:.0%}"
            yield Line(f"{work}: false verdicts", *shown, false <= MOST_FALSE)
            found = [
                share(endings(rule, pool, effect, STUDIES // 4), [verdict])
                for effect, verdict in ((-EFFECT, "beats"), (EFFECT, "loses to"))
            ]
            shown = " / ".join(f"{rate:.1%}" for rate in found), "", "", f"≥ {LEAST_FOUND:.0%}"
            work += f": {EFFECT} deviations better / worse, found"
            yield Line(work, *shown, min(found) >= LEAST_FOUND)
