"""Trying the whole luck adjustment, twins' fitting included, on players whose regret is known."""

from dataclasses import replace
from functools import cache

import numpy as np

from bandit_core.analysis.adjusted import difference
from bandit_core.analysis.luck import expected, luck_of, without_luck
from bandit_core.analysis.twins import TEACHING_SEEDS
from bandit_core.policies.simulate import simulate
from bandit_core.worlds import make_setup
from tests.players import play

FAR_SEEDS = 10**6  # where the seeds begin that no group uses
SHORT = {"horizon": 60}
TALLY = '{"a":[[false,0,60],[true,9,40]],"b":[[false,1,80],[true,0,20]],"c":[[false,4,70]]}'
HARD_CASES = {
    **{delay: {"fields": {"delay": delay}} for delay in ("pareto", "instant", "loss")},
    "drift": {"fields": {"world": "drift", "slow_arms": "random"}},
    "a log": {"fields": {"world": "log", "tally": TALLY, "own_delays": True}},
    "shuffled labels": {"fields": {}, "shuffled": True},
    "fallback moves": {"fields": {}, "invalid": 0.2},
}


def luck_of_group(player, setup, seeds, **how):
    runs, regret = play(player, setup, seeds, **how)
    return luck_of(setup, dict(zip(seeds, regret, strict=True)), runs[:TEACHING_SEEDS])


def groups(player, setup, size, count, **how):
    starts = range(0, size * count, size)
    return [luck_of_group(player, setup, range(at, at + size), **how) for at in starts]


def first(size, luck):
    """The group as it was with fewer seeds, which must still hold all that teach."""
    assert size >= TEACHING_SEEDS
    seeds = sorted(luck.regret)[:size]
    kept = {name: {it: getattr(luck, name)[it] for it in seeds} for name in ("regret", "twins")}
    return replace(luck, **kept)


@cache
def true_regret(player, setup, thousands):
    """Of one of our players, or of a comparator by its id."""
    blocks = [range(FAR_SEEDS + 1_000 * n, FAR_SEEDS + 1_000 * (n + 1)) for n in range(thousands)]
    if isinstance(player, str):
        return np.mean([simulate(player, setup, it).regret[:, -1] for it in blocks])
    return np.mean([play(player, setup, it)[1] for it in blocks])


def with_no_true_difference(found, gap):
    """A comparison with the true difference taken away, so that any verdict is a false one."""
    return replace(found, mean=found.mean - gap)


def regrouped(lucks, comparator, size, count):
    """Many more groups, drawn from these groups' seeds. Each seed keeps the twin that it had."""
    regret = {seed: it for luck in lucks for seed, it in luck.regret.items()}
    replays = {seed: it for luck in lucks for seed, it in luck.replays(comparator).items()}
    chance = np.random.default_rng([size, *comparator.encode()])
    for _ in range(count):
        seeds = chance.choice(len(regret), size, replace=False).tolist()
        ours = without_luck([regret[it] for it in seeds], [replays[it] for it in seeds])
        yield difference(ours, expected(comparator, lucks[0].setup, seeds))


def bias(player, count, fields, **how):
    """Mean adjusted regret less mean regret, in standard errors, over groups of ten seeds."""
    lucks = groups(player, make_setup(SHORT | fields), 10, count, **how)
    taken_out = [it.luck for luck in lucks for it in luck.replays("thompson").values()]
    return -np.mean(taken_out) / (np.std(taken_out, ddof=1) / np.sqrt(len(taken_out)))
