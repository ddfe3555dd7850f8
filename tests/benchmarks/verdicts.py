"""Whether adjusted verdicts are unbiased, cheap and honest, and how long they take."""

from functools import cache
from itertools import product

import numpy as np

from bandit_core.analysis.intervals import holm
from bandit_core.policies.comparators import comparators_for
from bandit_core.policies.simulate import total_regret
from bandit_core.worlds.catalogue import make_setup
from tests import players
from tests.benchmarks.line import Line, at_most, timed
from tests.calibration import (
    HARD_CASES,
    bias,
    first,
    groups,
    luck_of_group,
    regrouped,
    true_regret,
    with_no_true_difference,
)

SETUP = make_setup({})
PLAYERS = (*players.ON_THE_LIST, *players.OFF_THE_LIST)
CHEAPER = (players.greedy, players.posterior_greedy, players.sticky)
SEEDS, SIZES, REGROUPED = 1_000, (5, 10, 20), 1_800
MOST_FALSE = 0.07


@cache
def played(player):
    """By the size of a group."""
    large = groups(player, SETUP, 20, SEEDS // 20)
    small = groups(player, SETUP, 5, SEEDS // 5)
    return {5: small, 10: [first(10, luck) for luck in large], 20: large}


def p_values(player, comparator, comparisons):
    gap = true_regret(player, SETUP, 20) - true_regret(comparator, SETUP, 20)
    return [with_no_true_difference(found, gap).p_value for found in comparisons]


def unbiased(folder):
    for player in PLAYERS:
        errors = {name: bias(player, 10, **case) for name, case in HARD_CASES.items()}
        worst = max(errors, key=lambda name: abs(errors[name]))
        work = f"Bias of `{player.__name__}`, in standard errors: the worst of {len(errors)} cases"
        yield Line(work, f"{errors[worst]:+.1f} ({worst})", "", "", "≤ 3", abs(errors[worst]) <= 3)


def cheaper(folder):
    for player in PLAYERS:
        lucks = played(player)[5]
        ours = np.var([luck.against("thompson").differences for luck in lucks])
        regret = [regrets for luck in lucks for regrets in luck.regret.values()]
        paired = np.var(regret - total_regret("thompson", SETUP, range(SEEDS)))
        work = f"Variance of `{player.__name__}` less Thompson sampling, beside pairing's"
        yield at_most(work, ours, paired, 1 / 3 if player in CHEAPER else 1.2, "", ".1f")


def _rates(work, rates):
    shown = " / ".join(f"{rate:.1%}" for rate in rates)
    return Line(work, shown, "", "", f"≤ {MOST_FALSE:.0%}", max(rates) <= MOST_FALSE)


def honest(folder):
    rivals = comparators_for(SETUP)

    def as_played(size, rival):
        found = (
            p_values(player, rival, [luck.against(rival) for luck in played(player)[size]])
            for player in PLAYERS
        )
        return np.mean(np.concatenate([*found]) < 0.05)

    rates = [max(as_played(size, rival) for rival in rivals) for size in SIZES]
    yield _rates("False verdicts at 5 / 10 / 20 seeds: all players' groups, as played", rates)
    for player in PLAYERS:
        p = {
            (size, rival): p_values(
                player,
                rival,
                regrouped(played(player)[5 if size == 5 else 20], rival, size, REGROUPED),
            )
            for size, rival in product(SIZES, rivals)
        }
        rates = [max(np.mean(np.less(p[size, rival], 0.05)) for rival in rivals) for size in SIZES]
        yield _rates(f"The same for `{player.__name__}` alone, regrouped", rates)
        studies = [np.reshape([p[size, rival] for rival in rivals], (-1, 18)) for size in SIZES]
        rates = [np.mean([min(holm(study)) < 0.05 for study in own]) for own in studies]
        yield _rates(f"Studies of 18 comparisons of `{player.__name__}` with a false one", rates)
    found = np.mean(
        [luck.against("thompson").verdict == "beats" for luck in played(players.sticky)[5]]
    )
    yield Line(
        "`sticky` beats Thompson sampling on 5 seeds", f"{found:.0%}", "", "", "≥ 80%", found >= 0.8
    )


def quick(folder):
    def seconds(seeds, horizon):
        def adjust():
            unplayed = range(start := 10**7 + 1_000 * seeds + horizon, start + seeds)
            luck = luck_of_group(
                players.sticky, setup := make_setup({"horizon": horizon}), unplayed
            )
            return [luck.against(id_) for id_ in comparators_for(setup)]

        return timed(adjust)

    usual = seconds(20, 200)
    yield Line("Adjusting 20 runs of 200 rounds", f"{usual:.1f} s", "", "", "≤ 10 s", usual <= 10)
    yield at_most(
        "Adjusting 80 runs of 400 rounds, beside that", seconds(80, 400), usual, 8, "s", ".1f"
    )


def lines(folder):
    for part in (quick, unbiased, cheaper, honest):
        yield from part(folder)
