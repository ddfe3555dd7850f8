"""How regret changes along a sweep. Each seed gives one least-squares slope."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bandit_core.analysis.estimators.estimates import Estimates, independent_sum, t_test
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.contrasts import Contrast
from bandit_core.analysis.verdicts.design import Design, Planned, Sweep
from bandit_core.players.player import Player


@dataclass(frozen=True)
class Trend:
    """One player's slope along a sweep. It has no data until a seed is complete at every value."""

    sweep: Sweep
    player: str
    slope: Contrast
    beyond_primary: Contrast | None  # its slope less the primary comparator's, unless it is that

    @property
    def contrasts(self) -> list[Contrast]:
        """The test of the slope, and any test of it against the primary comparator's."""
        return [self.slope, *filter(None, [self.beyond_primary])]


def shared_seeds(groups: Sequence[Group]) -> list[int]:
    """The seeds that count in every one of the groups, in order."""
    return sorted(set.intersection(*(set(group.seeds) for group in groups)))


def trend(design: Design, sweep: Sweep, player: Player, groups: Mapping[Planned, Group]) -> Trend:
    """The t-tests of a player's slope, and of it less the primary comparator's."""
    ours = tuple((player, setup) for setup in sweep.values)
    theirs = tuple(
        place for place in groups if place[1] in sweep.values and design.is_own_primary(place[0])
    )
    estimator = groups[ours[0]].estimator

    def slopes(by_value: Sequence[Estimates]) -> Estimates:
        return estimator.combine(list(zip(sweep.weights.values(), by_value, strict=True)))

    def played(places: Sequence[Planned], seeds: list[int]) -> Estimates:
        return slopes([groups[place].estimates[design.stand_in].on(set(seeds)) for place in places])

    def beyond(seeds: list[int]) -> Estimates:
        if theirs:
            return estimator.combine([(1, played(ours, seeds)), (-1, played(theirs, seeds))])
        rival = slopes(
            [estimator.of_comparator(design.primary, setup, seeds) for setup in sweep.values]
        )
        return independent_sum([(1, played(ours, seeds)), (-1, rival)])

    name = f"Slope of {design.names[player]} on {sweep.name}"
    seeds = shared_seeds([groups[place] for place in ours])
    found = t_test(played(ours, seeds)) if seeds else None
    slope = Contrast(name=name, groups=ours, difference=found)
    if player.comparator == design.primary:
        return Trend(sweep, design.names[player], slope, None)
    seeds = shared_seeds([groups[place] for place in ours + theirs])
    found = t_test(beyond(seeds)) if seeds else None
    less = Contrast(name=f"{name}, less the primary's", groups=ours + theirs, difference=found)
    return Trend(sweep, design.names[player], slope, less)
