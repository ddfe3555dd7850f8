"""A study's verdict. The plan chose the runs, so review has no say in it."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Self, cast

from bandit_core.analysis.abandoned import played_out
from bandit_core.analysis.estimators.estimator import Difference, Estimator
from bandit_core.analysis.intervals import Paired, holm, paired
from bandit_core.analysis.player_names import ShortNames, short_names
from bandit_core.analysis.verdicts.compare import (
    Group,
    estimated,
    has_ended,
    is_whole,
    paired_with_comparators,
    training_runs,
)
from bandit_core.analysis.verdicts.contrasts import Comparison, Contrast
from bandit_core.analysis.verdicts.control import against_control
from bandit_core.analysis.verdicts.design import Design, Planned, Sweep
from bandit_core.analysis.verdicts.rules import Rule
from bandit_core.analysis.verdicts.trends import Trend, trend
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS, comparators_for, is_own, own_comparators
from bandit_core.store import Store
from bandit_core.store.records import Run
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
        return [*self.comparisons, *(it for trend in self.trends for it in trend.contrasts)]

    def with_family(self, family: Sequence[Contrast]) -> Self:
        """With these in the place of `family`, in its order."""
        left = iter(family)
        comparisons = [cast(Comparison, next(left)) for _ in self.comparisons]
        trends = [
            replace(it, slope=next(left), beyond_primary=it.beyond_primary and next(left))
            for it in self.trends
        ]
        return replace(self, comparisons=comparisons, trends=trends)

    def drawn_comparators(self, setup: Setup) -> list[str]:
        """Those that figures show: the primary one, the usual rivals, greedy, and the user's."""
        usual = [*setup.headline, "greedy", "corrected-thompson", "segment-thompson"]
        usual += own_comparators()
        return [
            it
            for it in dict.fromkeys([self.primary, *usual])
            if it and it in comparators_for(setup)
        ]

    @property
    def sweeps(self) -> list[Sweep]:
        """The sweeps that at least one player is planned to play at every value."""
        return list(dict.fromkeys(it.sweep for it in self.trends))

    @property
    def setups(self) -> list[Setup]:
        """The groups' set-ups, each once, in the plan's order."""
        return list(dict.fromkeys(group.setup for group in self.groups))


def duels(planned: Sequence[Planned], rule: Rule) -> list[tuple[int, int]]:
    """The indices of each two groups that play the same episodes, and so are compared."""
    pairs = combinations(range(len(planned)), 2)
    return [(one, other) for one, other in pairs if rule.pairs(planned[one], planned[other])]


def meets_the_primary(player: Player, design: Design, rule: Rule) -> bool:
    """A primary of the user's own is a player too, and so is met in a duel instead."""
    if player.asks_once:  # it meets its control in that place
        return True
    itself = player.comparator == design.primary
    return not is_own(design.primary) and (rule.compares_primary_with_itself or not itself)


def count_comparisons(design: Design, rule: Rule) -> int:
    """The size of Holm's family: each group against the primary, each duel, and the slopes."""
    meeting = sum(meets_the_primary(player, design, rule) for player, _ in design.groups)
    trends = sum(1 + (player.comparator != design.primary) for _, player in design.swept)
    return meeting + len(duels(design.groups, rule)) + trends


def judge_study(
    store: Store, design: Design, rule: Rule, runs: Sequence[Run], seen: Container[int] = ()
) -> StudyResult:
    """Every planned comparison and slope, from the runs so far, with Holm's correction."""
    result = uncorrected(store, design, rule, runs, seen)
    corrected = zip(result.family, holm([it.p_value for it in result.family]), strict=True)
    return result.with_family([replace(it, holm_p=holm_p) for it, holm_p in corrected])


def uncorrected(
    store: Store, design: Design, rule: Rule, runs: Sequence[Run], seen: Container[int]
) -> StudyResult:
    """Each contrast alone. `seen` are the ids of the runs that make one a second look."""
    names = design.names
    played = {run.place: run for run in runs}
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
        groups.append(estimated(store, group, rule.estimator))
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
    found = (_comparisons(groups, design, rule), trends, missing, rejected)
    short = short_names(store, planned=names)
    result = StudyResult(
        rule.estimator, groups, names, design.setup_names, *found, short, design.stand_in
    )
    again = {place for place, it in by_place.items() if any(run.id in seen for run in it.runs)}
    return result.with_family(
        [replace(it, second_look=not again.isdisjoint(it.groups)) for it in result.family]
    )


def _why(run: Run) -> str:
    if run.status == "complete":
        return "played on another episode than this installation makes."
    return f"{run.status} after {run.rounds} of {run.setup.horizon} rounds. {run.message}".strip()


def _comparisons(groups: list[Group], design: Design, rule: Rule) -> list[Comparison]:
    def comparison(
        sides: Sequence[Group],
        rival: str,
        tools: str,
        found: tuple[Paired | None, Difference | None],
    ) -> Comparison:
        player, setup = design.names[sides[0].player], design.setup_names[sides[0].setup]
        against = f"{rival} with {tools}" if tools else rival
        return Comparison(
            name=f"{player} against {against}" + f" on {setup}" * (len(design.setup_names) > 1),
            groups=tuple((it.player, it.setup) for it in sides),
            player=player,
            rival=rival,
            rival_tools=tools,
            paired=found[0],
            difference=found[1],
        )

    found, primary = [], design.primary
    for group in (it for it in groups if meets_the_primary(it.player, design, rule)):
        tests = group.paired.get(primary), group.differences.get(primary)
        if group.control:
            tests = group.control, group.control
        rival = "Its control" if group.player.asks_once else COMPARATORS[primary].name
        found.append(comparison([group], rival, "", tests))
    for duel in duels(design.groups, rule):
        one, other = (groups[index] for index in duel)
        rival, tests = design.names[other.player], head_to_head(one, other, design.stand_in)
        found.append(comparison([one, other], rival, _other_tools(one, other), tests))
    return found


def _other_tools(one: Group, other: Group) -> str:
    ours, theirs = one.setup.record(), other.setup.record()
    differing = (name for name in theirs if theirs[name] != ours[name])
    return ", ".join(f"{name.replace('_', ' ')} {theirs[name]}".lower() for name in differing)


def head_to_head(one: Group, other: Group, primary: str) -> tuple[Paired | None, Difference | None]:
    """The tests of `one`'s regret less `other`'s on shared seeds: unadjusted, then estimated.

    `primary` is the comparator that stands in where no twin fits. Both are None with no such seed.
    """
    if not (shared := set(one.seeds) & set(other.seeds)):
        return None, None
    ours, theirs = (group.estimates[primary].on(shared) for group in (one, other))
    differences = one.estimator.combine([(1, ours), (-1, theirs)])
    return paired(differences.played), one.estimator.test(differences)
