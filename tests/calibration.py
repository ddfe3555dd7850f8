"""Trying the whole luck adjustment, twins' fitting included, on players whose regret is known."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bandit_core.analysis.estimators.adjusted import ADJUSTED, adjusted_regret
from bandit_core.analysis.estimators.estimates import Estimates
from bandit_core.analysis.twins.cross_fitting import TRAINING_SEEDS, twins
from bandit_core.analysis.verdicts.boundaries import repeated_holm, widening
from bandit_core.analysis.verdicts.contrasts import Contrast
from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import make_setup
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


@dataclass(frozen=True)
class Luck:
    """A simulated player's runs, each with its twin. Both mappings are by seed."""

    setup: object
    regret: dict
    twins: dict

    def estimates(self, stand_in):
        return adjusted_regret(self.setup, self.regret, self.twins, stand_in)

    def against(self, comparator):
        return ADJUSTED.against(self.estimates(comparator), comparator, self.setup)


def luck_of(setup, regret, training):
    return Luck(setup, regret, dict(zip(regret, twins(setup, training, [*regret]), strict=True)))


def pooled(lucks, stand_in):
    """The estimates of every group's seeds. Each seed keeps the twin that it had."""
    parts = [vars(luck.estimates(stand_in)) for luck in lucks]
    arrays = ("values", "played", "least_variance", "plain_variance")
    seeds = tuple(seed for part in parts for seed in part["seeds"])
    return Estimates(seeds, *(np.concatenate([part[name] for part in parts]) for name in arrays))


def luck_of_group(player, setup, seeds, **how):
    runs, regret = play(player, setup, seeds, **how)
    return luck_of(setup, dict(zip(seeds, regret, strict=True)), runs[:TRAINING_SEEDS])


def groups(player, setup, size, count, **how):
    starts = range(0, size * count, size)
    return [luck_of_group(player, setup, range(at, at + size), **how) for at in starts]


def first(size, luck):
    """The group as it was with fewer seeds, which must still hold all that teach."""
    assert size >= TRAINING_SEEDS
    seeds = sorted(luck.regret)[:size]
    kept = {
        name: {seed: getattr(luck, name)[seed] for seed in seeds} for name in ("regret", "twins")
    }
    return replace(luck, **kept)


@cache
def true_regret(player, setup, thousands):
    """Of one of our players, or of a comparator by its id."""
    blocks = [range(FAR_SEEDS + 1_000 * n, FAR_SEEDS + 1_000 * (n + 1)) for n in range(thousands)]
    if isinstance(player, str):
        return np.mean([simulate(player, setup, block).regret[:, -1] for block in blocks])
    return np.mean([play(player, setup, block)[1] for block in blocks])


def with_no_true_difference(found, gap):
    """A comparison with the true difference taken away, so that any verdict is a false one."""
    return replace(found, mean=found.mean - gap)


def regrouped(lucks, comparator, size, count):
    """Many more groups, drawn from these groups' seeds."""
    every = pooled(lucks, comparator)
    chance = np.random.default_rng([size, *comparator.encode()])
    for _ in range(count):
        seeds = set(chance.choice(every.seeds, size, replace=False).tolist())
        yield ADJUSTED.against(every.on(seeds), comparator, lucks[0].setup)


def bias(player, count, fields, **how):
    """Mean adjusted regret less mean regret, in standard errors, over groups of ten seeds."""
    lucks = groups(player, make_setup(SHORT | fields), 10, count, **how)
    every = pooled(lucks, "thompson")
    taken_out = every.played - every.values
    return -np.mean(taken_out) / (np.std(taken_out, ddof=1) / np.sqrt(len(taken_out)))


def settled_at(looks, tests):
    """The look that settles a study's one contrast, or None. `tests` are its test at each look."""
    for look, found in enumerate(tests):
        [holm_p] = repeated_holm(looks, look, [found.p_value])
        contrast = Contrast(name="", groups=(), difference=found, holm_p=holm_p)
        if contrast.widened(widening(looks, look)).settled:
            return looks[look]
    return None
