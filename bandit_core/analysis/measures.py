"""A group's reward, regret, invalid rate, latency, tokens and cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.intervals import Interval, bootstrap_interval
from bandit_core.store.records import Run


@dataclass(frozen=True)
class Measure:
    mean: float
    interval: Interval | None


def measures(runs: Sequence[Run]) -> dict[str, Measure | None]:
    """Means over runs. None where a run's figure is unknown, or there were no calls."""
    figures: dict[str, list[float | None]] = {
        "reward": [run.reward for run in runs],
        "regret": [run.regret for run in runs],
        "invalid_rate": [run.invalid / run.rounds for run in runs],
        "latency_s": [run.latency_s / run.calls if run.calls else None for run in runs],
        "tokens": [run.tokens if run.calls else None for run in runs],
    }
    return {name: _measure(values) for name, values in figures.items()}


def _measure(values: list[float | None]) -> Measure | None:
    if None in values:
        return None
    array = np.array(values, dtype=np.float64)
    return Measure(float(array.mean()), bootstrap_interval(array))


def total_cost(runs: Sequence[Run]) -> float | None:
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    return sum(costs) if len(costs) == len(runs) else None
