"""A group's reward, regret, invalid rate, latency, tokens and cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from bandit_core.analysis.intervals import MIN_SEEDS, Interval, t_interval, tidy
from bandit_core.store.records import AnyRun, Run
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats


@dataclass(frozen=True)
class Measure:
    """A mean over runs, with its 95% t-interval where there are enough of them."""

    mean: float
    interval: Interval | None


def measures(runs: Sequence[Run]) -> dict[str, Measure | None]:
    """Mean reward, regret, invalid rate, latency and tokens; None where a run's is unknown."""
    figures: dict[str, list[float | None]] = {
        "reward": [run.reward for run in runs],
        "regret": [run.regret for run in runs],
        "invalid_rate": [run.invalid / run.answers for run in runs],
        "latency_s": [mean_latency(run) for run in runs],
        "tokens": [run.tokens if run.calls else None for run in runs],
    }
    if (setup := runs[0].setup).has_scale:
        regret = np.array([run.regret for run in runs])
        figures["score"] = scaled_rewards(setup, [run.seed for run in runs], regret).tolist()
    least = {"reward": -inf, "score": -inf}
    return {name: measure_of(values, least.get(name, 0)) for name, values in figures.items()}


def uniform_regret(means: Floats) -> float:
    """Uniform play's expected regret, on true means with shape (rounds, arms)."""
    return float((means.max(axis=1) - means.mean(axis=1)).sum())


def scaled_rewards(setup: Setup, seeds: Sequence[int], regret: Floats) -> Floats:
    """Each seed's expected reward on a scale from uniform play (0) to the oracle (1)."""
    uniform = np.array([uniform_regret(setup.episode([seed]).means[0]) for seed in seeds])
    scaled: Floats = 1 - regret / uniform
    return scaled


def scaled_reward_of(run: Run) -> float | None:
    """The run's reward on a scale from uniform play (0) to the oracle (1).

    None if the run is unfinished, or its world has no scale.
    """
    if not run.setup.has_scale or run.status != "complete":
        return None
    return float(scaled_rewards(run.setup, [run.seed], np.array([run.regret]))[0])


def mean_latency(run: Run) -> float | None:
    """Seconds a call; None with no calls, or for an outside agent, whose calls are not timed."""
    return run.latency_s / run.calls if run.calls and run.player.server else None


def measure_of(values: Sequence[float | None], least: float, most: float = inf) -> Measure | None:
    """The mean of the values, with its t-interval cut to lie between `least` and `most`.

    None if there are no values, or any is unknown.
    """
    if not values or None in values:
        return None
    array = np.array(values, dtype=np.float64)
    if interval := t_interval(array) if len(array) >= MIN_SEEDS else None:
        interval = Interval(max(least, interval.low), min(interval.high, most))
    return Measure(tidy(array.mean()), interval)


def total_cost(runs: Sequence[AnyRun]) -> float | None:
    """The runs' cost in dollars; None if any run's is unknown."""
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    return sum(costs) if len(costs) == len(runs) else None
