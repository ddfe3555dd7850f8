"""How regret changes along a sweep. Each seed gives one least-squares slope."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.estimators.estimates import Estimates, TTest, independent_sum, t_test
from bandit_core.analysis.estimators.estimator import Estimator
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.design import Sweep


@dataclass(frozen=True)
class Trend:
    """One player's slope along a sweep."""

    sweep: Sweep
    player: str
    slope: TTest | None  # None until a seed is complete at every value
    beyond_primary: TTest | None  # its slope less the primary comparator's
    slope_p: float = 1  # these two after Holm's correction
    beyond_p: float = 1


def slopes(sweep: Sweep, estimator: Estimator, by_value: Sequence[Estimates]) -> Estimates:
    """Each seed's least-squares slope of regret against the swept setting."""
    centred = np.array([*sweep.values.values()]) - np.mean([*sweep.values.values()])
    weights = centred / (centred @ centred)
    return estimator.combine(list(zip(weights.tolist(), by_value, strict=True)))


def shared_seeds(groups: Sequence[Group]) -> list[int]:
    """The seeds that count in every one of the groups, in order."""
    return sorted(set.intersection(*(set(group.seeds) for group in groups)))


def trend(sweep: Sweep, name: str, groups: Sequence[Group], primary: str) -> Trend:
    """The t-tests of a player's slope, and of it less the primary comparator's.

    `groups` are the player's, one for each value of the sweep.
    """
    if not (seeds := shared_seeds(groups)):
        return Trend(sweep, name, None, None)
    estimator = groups[0].estimator
    ours = slopes(sweep, estimator, [it.estimates[primary].on(set(seeds)) for it in groups])
    if groups[0].player.comparator == primary:
        return Trend(sweep, name, t_test(ours), None)
    by_value = [estimator.of_comparator(primary, setup, seeds) for setup in sweep.values]
    beyond = independent_sum([(1, ours), (-1, slopes(sweep, estimator, by_value))])
    return Trend(sweep, name, t_test(ours), t_test(beyond))
