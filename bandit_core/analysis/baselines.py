"""The bar to clear: every comparator on one set-up."""

from dataclasses import dataclass

from bandit_core.analysis.intervals import Interval, t_interval
from bandit_core.analysis.tracking import scores
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, comparators_for
from bandit_core.policies.simulate import total_regret
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

BAR_SEEDS = 20
MAX_SEEDS = 10_000
MAX_ROUNDS = 5_000_000  # seeds x horizon, which bounds the time


@dataclass(frozen=True)
class Baseline:
    regret: Floats  # by seed
    mean: float
    interval: Interval | None
    score: Floats | None  # by seed, for restless machines


def baselines(setup: Setup, seeds: int = BAR_SEEDS) -> dict[str, Baseline]:
    """Each comparator's regret on seeds 0 to `seeds` - 1, with its t-interval."""
    most = min(MAX_SEEDS, MAX_ROUNDS // setup.horizon)
    if not 1 <= seeds <= most:
        raise InputError(f"seeds: at this horizon, give a number from 1 to {most:,}.")
    ids = tracked(comparators_for(setup), "Playing the comparators")
    return {id_: baseline(id_, setup, seeds) for id_ in ids}


def is_quick(setup: Setup) -> bool:
    """Whether the bar takes only a few seconds, and so can follow each change of a setting."""
    return setup.horizon * (setup.arms + 20) <= 60_000


def baseline(comparator: str, setup: Setup, seeds: int) -> Baseline:
    regret = total_regret(comparator, setup, range(seeds))
    score = scores(setup, range(seeds), regret) if setup.scored else None
    return Baseline(regret, float(regret.mean()), t_interval(regret), score)


def role(comparator: str, setup: Setup, bar: dict[str, Baseline]) -> str:
    if comparator in setup.headline:
        return "headline"
    if COMPARATORS[comparator].reference:
        return "reference line"
    customary = min(bar[id_].mean for id_ in setup.headline)
    return "raised bar" if bar[comparator].mean < customary else "other"
