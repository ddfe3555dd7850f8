"""A study's verdict. The plan chose the runs, so review has no say in it."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Self, cast

from bandit_core.analysis.abandoned import played_out
from bandit_core.analysis.estimators.estimator import Difference, Estimator
from bandit_core.analysis.intervals import Paired, holm, paired
from bandit_core.analysis.player_names import ShortNames, full_names, planned_names, short_names
from bandit_core.analysis.verdicts.compare import (
    Group,
    estimated,
    has_ended,
    is_whole,
    paired_with_comparators,
    training_runs,
)
from bandit_core.analysis.verdicts.contrasts import Comparison, Contrast
from bandit_core.analysis.verdicts.control import CONTROL, against_control, has_a_control
from bandit_core.analysis.verdicts.design import Design, Pairing, Planned, Sweep
from bandit_core.analysis.verdicts.rules import Rule
from bandit_core.analysis.verdicts.trends import Trend, trend
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS, comparators_for, is_own, own_comparators
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.named_setups import setup_name
from bandit_core.worlds.setup import Setup


@dataclass(frozen=True)
class Look:
    """What a planned look found. Contrasts go by their names."""

    seeds: int
    boundaries: list[float]  # of the z statistic: its own, and the later looks' as they then stood
    statistics: Mapping[str, float]  # the z of each contrast that was still open
    settled: list[str]


@dataclass(frozen=True)
class StudyResult:
    """Groups with their verdicts. Runs that belong to no study have no planned comparisons."""

    estimator: Estimator
    groups: list[Group]
    names: Mapping[Player, str]
    setup_names: Mapping[Setup, str]
    comparisons: Sequence[Comparison] = ()
    trends: Sequence[Trend] = ()
    missing: Sequence[str] = ()
    rejected: Sequence[str] = ()  # counted all the same
    short_names: ShortNames = field(default_factory=dict)
    primary: str | None = None  # or the comparator that stands in for one of the user's own
    looks: Sequence[Look] = ()  # those that have been taken
    stops: Mapping[Planned, int] = field(default_factory=dict)  # the seeds that a group ended at

    @property
    def family(self) -> list[Contrast]:
        """The comparisons, and then the slopes. They are corrected together."""
        return [
            *self.comparisons,
            *(contrast for trend in self.trends for contrast in trend.contrasts),
        ]

    def with_family(self, family: Sequence[Contrast]) -> Self:
        """A copy with these contrasts in the place of `family`, in the same order."""
        left = iter(family)
        comparisons = [cast(Comparison, next(left)) for _ in self.comparisons]
        trends = [
            replace(
                old_trend, slope=next(left), beyond_primary=old_trend.beyond_primary and next(left)
            )
            for old_trend in self.trends
        ]
        return replace(self, comparisons=comparisons, trends=trends)

    def title_of(self, setup: Setup) -> str:
        """The set-up's name for a reader. Stored tables hold `setup_names` instead."""
        return setup_name(setup, self.setup_names[setup])

    def drawn_comparators(self, setup: Setup) -> list[str]:
        """The comparators that figures show: the primary, usual rivals, greedy and the user's."""
        usual = [*setup.headline, "greedy", "corrected-thompson", "segment-thompson"]
        usual += own_comparators()
        return [
            id_
            for id_ in dict.fromkeys([self.primary, *usual])
            if id_ and id_ in comparators_for(setup)
        ]

    @property
    def sweeps(self) -> list[Sweep]:
        """The sweeps that at least one player is planned to play at every value."""
        return list(dict.fromkeys(player_trend.sweep for player_trend in self.trends))

    @property
    def setups(self) -> list[Setup]:
        """The groups' set-ups, each once, in the plan's order."""
        return list(dict.fromkeys(group.setup for group in self.groups))


def pairings(design: Design, rule: Rule) -> list[Pairing]:
    """The comparisons that the plan names, or else each group's with the primary, and the duels."""
    if design.named_contrasts:
        return list(design.named_contrasts)
    found: list[Pairing] = []
    for group in design.groups:
        itself = group[0].comparator == design.primary and not rule.compares_primary_with_itself
        if has_a_control(group[0]):
            found.append((group, CONTROL))
        elif not (itself or is_own(design.primary)):  # the user's own is a player, met in a duel
            found.append((group, design.primary))
    return found + [pair for pair in combinations(design.groups, 2) if rule.pairs(design, *pair)]


def count_comparisons(design: Design, rule: Rule) -> int:
    """The size of Holm's family: the pairings, and the slopes."""
    trends = sum(1 + (player.comparator != design.primary) for _, player in design.swept)
    return len(pairings(design, rule)) + trends


def judge_study(
    store: Store, design: Design, rule: Rule, runs: Sequence[Run], seen: Container[int] = ()
) -> StudyResult:
    """Every planned comparison and slope, from the runs so far, with Holm's correction."""
    return _corrected(uncorrected(store, design, rule, runs, seen))


def unplanned(store: Store, groups: Sequence[Group], estimator: Estimator) -> StudyResult:
    """The result of runs that belong to no study, with no comparison fixed."""
    groups = [estimated(store, group, estimator) for group in groups]
    names = full_names([group.player for group in groups])
    setup_names = {group.setup: group.setup.label for group in groups}
    short = short_names(store, names)
    return StudyResult(estimator, groups, names, setup_names, short_names=short)


def with_duels(result: StudyResult) -> StudyResult:
    """Add comparisons between unplanned groups that differ in one thing, corrected by Holm."""
    groups = {(group.player, group.setup): group for group in result.groups if group.runs}
    stand_in = result.groups[0].setup.headline[0]
    design = Design(tuple(groups), range(0), stand_in, result.names, result.setup_names)
    duels = (
        pairing
        for pairing in pairings(design, Rule(result.estimator))
        if not isinstance(pairing[1], str)
    )
    return _corrected(
        replace(result, comparisons=[_comparison(groups, design, *pairing) for pairing in duels])
    )


def _corrected(result: StudyResult) -> StudyResult:
    """The result, with Holm's p-value on each contrast."""
    corrected = zip(
        result.family, holm([contrast.p_value for contrast in result.family]), strict=True
    )
    return result.with_family([replace(contrast, holm_p=holm_p) for contrast, holm_p in corrected])


def uncorrected(
    store: Store, design: Design, rule: Rule, runs: Sequence[Run], seen: Container[int]
) -> StudyResult:
    """Test each of a study's contrasts alone, before Holm's correction.

    A contrast is a second look if it uses a run whose id is in `seen`.
    """
    names = design.names
    played = {run.place: run for run in runs}
    # The other comparators are no part of the verdict, and take most of the time.
    planned = {
        design.stand_in,
        *(rival for _, rival in design.named_contrasts if isinstance(rival, str)),
    }
    if any(
        planned_setup.delays and planned_setup.delays.slows_the_best
        for planned_setup in design.setup_names
    ):
        planned.add("most-pending")  # for a caution
    groups, missing, rejected = [], [], []
    for player, setup in design.groups:
        seeds = design.seeds_for((player, setup))
        own = [played[player, setup, seed] for seed in seeds if (player, setup, seed) in played]
        ended = (run for run in own if has_ended(run, rule.counts_abandoned))
        counted = tuple(map(played_out, ended))
        abandoned = sum(run.abandoned for run in own) - sum(run.abandoned for run in counted)
        left_out = +Counter(missing=len(seeds) - len(counted) - abandoned, abandoned=abandoned)
        pairs = paired_with_comparators(setup, counted)
        control = against_control(player, setup, counted)
        group = Group(player, setup, counted, left_out, pairs, control, {}, training_runs(counted))
        groups.append(estimated(store, group, rule.estimator, {*planned, setup.headline[0]}))
        where = f"{names[player]} on {design.setup_names[setup]}"
        missing += [f"{where}, seed {run.seed}: {_why(run)}" for run in own if not is_whole(run)]
        if unplayed := [str(seed) for seed in seeds if (player, setup, seed) not in played]:
            missing.append(f"{where}: not started on seeds {', '.join(unplayed)}.")
        rejected += [
            f"{where}, seed {run.seed}: {run.decision_reason or 'no reason was given.'}"
            for run in own
            if run.decision == "rejected"
        ]
    by_place = dict(zip(design.groups, groups, strict=True))
    trends = [trend(design, sweep, player, by_place) for sweep, player in design.swept]
    comparisons = [_comparison(by_place, design, *pairing) for pairing in pairings(design, rule)]
    found = (comparisons, trends, missing, rejected)
    short = planned_names(store, names, runs)
    result = StudyResult(
        rule.estimator, groups, names, design.setup_names, *found, short, design.stand_in
    )
    again = {
        place
        for place, place_group in by_place.items()
        if any(run.id in seen for run in place_group.runs)
    }
    return result.with_family(
        [
            contrast
            if again.isdisjoint(contrast.groups)
            else contrast.as_a_second_look(rule.second_look_level)
            for contrast in result.family
        ]
    )


def _why(run: Run) -> str:
    """Why a planned run is listed as missing."""
    if run.status == "complete":
        return "played on another episode than this installation makes."
    return f"{run.status} after {run.rounds} of {run.setup.horizon} rounds. {run.message}".strip()


def _comparison(
    groups: Mapping[Planned, Group], design: Design, one: Planned, other: Planned | str
) -> Comparison:
    ours = groups[one]
    tools = ""
    if not isinstance(other, str):
        rival = design.names[other[0]]
        unlike = other[1].settings_unlike(one[1]).items()
        tools = ", ".join(f"{name.replace('_', ' ')} {value}".lower() for name, value in unlike)
        plain, found = head_to_head(ours, groups[other], design.stand_in)
    elif other == CONTROL:
        rival = "Its control"
        plain = ours.control
        found = ours.control
    else:
        rival = COMPARATORS[other].name
        plain = ours.paired.get(other)
        found = ours.differences.get(other)
    player = design.names[one[0]]
    against = f"{rival} with {tools}" if tools else rival
    where = f" on {design.setup_names[one[1]]}" if len(design.setup_names) > 1 else ""
    return Comparison(
        name=f"{player} against {against}{where}",
        groups=(one,) if isinstance(other, str) else (one, other),
        player=player,
        rival=rival,
        comparator=other if isinstance(other, str) else "",
        rival_tools=tools,
        paired=plain,
        difference=found,
    )


def head_to_head(one: Group, other: Group, primary: str) -> tuple[Paired | None, Difference | None]:
    """The tests of `one`'s regret less `other`'s on shared seeds: unadjusted, then estimated.

    `primary` is the comparator that stands in where no twin fits. Both are None with no such seed.
    """
    if not (shared := set(one.seeds) & set(other.seeds)):
        return None, None
    ours, theirs = (group.estimates[primary].on(shared) for group in (one, other))
    differences = one.estimator.combine([(1, ours), (-1, theirs)])
    return paired(differences.played), one.estimator.test(differences)
