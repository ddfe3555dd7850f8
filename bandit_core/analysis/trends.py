"""How regret changes along a sweep. Each seed gives one least-squares slope."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.adjusted import (
    Adjusted,
    Estimates,
    Spread,
    adjusted,
    combined,
    difference,
)
from bandit_core.analysis.compare import Group
from bandit_core.analysis.design import Sweep
from bandit_core.analysis.luck import expected
from bandit_core.policies.simulate import total_regret
from bandit_core.worlds.setup import Setup

AS_PLAYED = Spread(0, 0)  # with the luck left in, the seeds' own variance is all there is


@dataclass(frozen=True)
class Trend:
    sweep: Sweep
    player: str
    slope: Adjusted | None  # None until a seed is complete at every value
    beyond_primary: Adjusted | None  # its slope less the primary comparator's
    slope_p: float = 1  # these two after Holm's correction
    beyond_p: float = 1


def regrets(group: Group, seeds: Sequence[int], stand_in: str) -> Estimates:
    """With the luck taken out, where the study does that."""
    if group.luck:
        return group.luck.estimates(stand_in, seeds)
    return Estimates(np.array([run.regret for run in group.runs if run.seed in seeds]), AS_PLAYED)


def comparator_regrets(id_: str, setup: Setup, seeds: Sequence[int], adjust: bool) -> Estimates:
    if adjust:
        return expected(id_, setup, seeds)
    return Estimates(total_regret(id_, setup, seeds), AS_PLAYED)


def slopes(sweep: Sweep, by_setup: Mapping[Setup, Estimates]) -> Estimates:
    centred = np.array([*sweep.values.values()]) - np.mean([*sweep.values.values()])
    weights = centred / (centred @ centred)
    return combined(*zip(weights.tolist(), map(by_setup.__getitem__, sweep.values), strict=True))


def shared_seeds(groups: Sequence[Group]) -> list[int]:
    return sorted(set.intersection(*(set(group.seeds) for group in groups)))


def trend(sweep: Sweep, name: str, groups: Sequence[Group], primary: str) -> Trend:
    """`groups` are one player's, at each value."""
    if not (seeds := shared_seeds(groups)):
        return Trend(sweep, name, None, None)
    ours = slopes(sweep, {it.setup: regrets(it, seeds, primary) for it in groups})
    if groups[0].player.comparator == primary:
        return Trend(sweep, name, adjusted(ours), None)
    adjust = bool(groups[0].luck)
    theirs = {setup: comparator_regrets(primary, setup, seeds, adjust) for setup in sweep.values}
    return Trend(sweep, name, adjusted(ours), difference(ours, slopes(sweep, theirs)))
