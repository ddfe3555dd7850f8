"""How every comparator does on one set-up, which is what a player has to beat."""

from dataclasses import dataclass

from bandit_core.analysis.intervals import Interval, t_interval
from bandit_core.analysis.measures import scaled_rewards
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, comparators_for
from bandit_core.policies.simulate import total_regret
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

USUAL_SEEDS = 20
MAX_SEEDS = 10_000
MAX_ROUNDS = 5_000_000  # seeds x horizon, which bounds the time


@dataclass(frozen=True)
class Baseline:
    """One comparator's total regret on each seed, with its mean and 95% t-interval."""

    regret: Floats  # by seed
    mean: float
    interval: Interval | None
    scaled_reward: Floats | None  # by seed, for restless machines


def usual_seeds(setup: Setup) -> int:
    """The default number of seeds for baselines: 20, or all that a small archive has."""
    return min(USUAL_SEEDS, len(setup.seeds))


def baselines(setup: Setup, seeds: int) -> dict[str, Baseline]:
    """Each comparator's regret on seeds 0 to `seeds` - 1, with its t-interval."""
    most = min(MAX_SEEDS, MAX_ROUNDS // setup.horizon)
    if not 1 <= seeds <= most:
        raise InputError(f"seeds: at this horizon, give a number from 1 to {most:,}.")
    ids = tracked(comparators_for(setup), "Playing the comparators")
    return {id_: baseline(id_, setup, seeds) for id_ in ids}


def is_quick(setup: Setup) -> bool:
    """Whether rounds x arms is small enough for every comparator to play in a few seconds."""
    return setup.horizon * (setup.arms + 20) <= 60_000


def baseline(comparator: str, setup: Setup, seeds: int) -> Baseline:
    """The comparator's regret on seeds 0 to `seeds` - 1."""
    regret = total_regret(comparator, setup, range(seeds))
    scaled_reward = scaled_rewards(setup, range(seeds), regret) if setup.has_scale else None
    return Baseline(regret, float(regret.mean()), t_interval(regret), scaled_reward)


def role(comparator: str, setup: Setup, regrets: dict[str, Baseline]) -> str:
    """How the comparator is marked in a table of baselines.

    "headline" is one of the world's usual rivals, "raised bar" has lower mean regret than all of
    those, "reference line" is told more than a player can know, and the rest are "other".
    """
    if comparator in setup.headline:
        return "headline"
    if COMPARATORS[comparator].reference:
        return "reference line"
    customary = min(regrets[id_].mean for id_ in setup.headline)
    return "raised bar" if regrets[comparator].mean < customary else "other"
