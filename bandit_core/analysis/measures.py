"""A group's reward, regret, invalid rate, latency, tokens and cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.intervals import MIN_SEEDS, Interval, t_interval, tidy
from bandit_core.analysis.tracking import scores
from bandit_core.store.records import AnyRun, Run


@dataclass(frozen=True)
class Measure:
    mean: float
    interval: Interval | None


def measures(runs: Sequence[Run]) -> dict[str, Measure | None]:
    """Means over runs, with t-intervals. None where any run's figure is unknown."""
    figures: dict[str, list[float | None]] = {
        "reward": [run.reward for run in runs],
        "regret": [run.regret for run in runs],
        "invalid_rate": [run.invalid / run.rounds for run in runs],
        "latency_s": [mean_latency(run) for run in runs],
        "tokens": [run.tokens if run.calls else None for run in runs],
    }
    if (setup := runs[0].setup).scored:
        regret = np.array([run.regret for run in runs])
        figures["score"] = scores(setup, [run.seed for run in runs], regret).tolist()
    return {name: _measure(values, name in ("reward", "score")) for name, values in figures.items()}


def mean_latency(run: Run) -> float | None:
    """None for an outside agent, whose calls the app cannot time."""
    return run.latency_s / run.calls if run.calls and not run.player.outside else None


def _measure(values: list[float | None], signed: bool) -> Measure | None:
    if None in values:
        return None
    array = np.array(values, dtype=np.float64)
    interval = t_interval(array) if len(array) >= MIN_SEEDS else None
    if interval and not signed:
        interval = Interval(max(0, interval.low), interval.high)
    return Measure(tidy(array.mean()), interval)


def total_cost(runs: Sequence[AnyRun]) -> float | None:
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    return sum(costs) if len(costs) == len(runs) else None
