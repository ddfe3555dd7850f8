"""A study's verdict. The plan chose the runs, so review has no say in it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from bandit_core.analysis.abandoned import played_out
from bandit_core.analysis.estimators.estimator import Difference, Estimator
from bandit_core.analysis.intervals import Paired, Verdict, holm, paired
from bandit_core.analysis.player_names import ShortNames, short_names
from bandit_core.analysis.verdicts.compare import (
    Group,
    estimated,
    has_ended,
    is_whole,
    paired_with_comparators,
    training_runs,
)
from bandit_core.analysis.verdicts.design import Design, Planned, Sweep
from bandit_core.analysis.verdicts.rules import Rule
from bandit_core.analysis.verdicts.trends import Trend, trend
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS, comparators_for
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.setup import Setup


@dataclass(frozen=True)
class Comparison:
    """A planned comparison: a player against the primary comparator, or against another player."""

    setup: Setup
    player: str
    rival: str
    rival_tools: str  # how they differ from the player's, where they do
    paired: Paired | None  # None until they share a seed
    difference: Difference | None  # likewise; by the study's estimator
    holm_p: float = 1
    players: tuple[Player, ...] = ()  # the player, and the rival where that is a player too

    @property
    def against(self) -> str:
        """The rival's name, with its tools where they differ from the player's."""
        return f"{self.rival} with {self.rival_tools}" if self.rival_tools else self.rival

    @property
    def verdict(self) -> Verdict:
        """The difference's verdict, which is "open" unless Holm's p-value is below 0.05."""
        verdict = self.difference.verdict if self.difference else "too few seeds"
        return "open" if verdict in ("beats", "loses to") and self.holm_p >= 0.05 else verdict


@dataclass(frozen=True)
class StudyResult:
    """Groups with their verdicts. Runs that belong to no study have no planned comparisons."""

    estimator: Estimator
    groups: list[Group]
    names: Mapping[Player, str]
    setup_names: Mapping[Setup, str]
    # The primary comparisons and the trends are corrected as one family.
    comparisons: Sequence[Comparison] = ()
    trends: Sequence[Trend] = ()
    missing: Sequence[str] = ()
    rejected: Sequence[str] = ()  # counted all the same
    short_names: ShortNames = field(default_factory=dict)
    primary: str | None = None

    def drawn_comparators(self, setup: Setup) -> list[str]:
        """Those that figures show: the primary one, the usual rivals, and the greedy policy."""
        usual = (*setup.headline, "greedy", "corrected-thompson", "segment-thompson")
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


def _meets_the_primary(player: Player, primary: str, rule: Rule) -> bool:
    return rule.compares_primary_with_itself or player.comparator != primary


def count_comparisons(design: Design, rule: Rule) -> int:
    """The size of Holm's family: each group against the primary, each duel, and the slopes."""
    meeting = sum(_meets_the_primary(player, design.primary, rule) for player, _ in design.groups)
    trends = sum(1 + (player.comparator != design.primary) for _, player in design.swept)
    return meeting + len(duels(design.groups, rule)) + trends


def judge_study(store: Store, design: Design, rule: Rule, runs: Sequence[Run]) -> StudyResult:
    """Every planned comparison and slope, from the runs so far, with Holm's correction."""
    names = design.names
    played = {run.place: run for run in runs}
    groups, missing, rejected = [], [], []
    for player, setup in design.groups:
        seeds = design.seeds_of(setup)
        own = [played[player, setup, seed] for seed in seeds if (player, setup, seed) in played]
        ended = (run for run in own if has_ended(run, rule.counts_abandoned))
        counted = tuple(map(played_out, ended))
        abandoned = sum(run.abandoned for run in own) - sum(run.abandoned for run in counted)
        left_out = +Counter(missing=len(seeds) - len(counted) - abandoned, abandoned=abandoned)
        pairs = paired_with_comparators(setup, counted)
        group = Group(player, setup, counted, left_out, pairs, {}, training_runs(counted))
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
    trends = [
        trend(sweep, names[player], [by_place[player, it] for it in sweep.values], design.primary)
        for sweep, player in design.swept
    ]
    comparisons = _comparisons(groups, names, design.primary, rule)
    corrected = _corrected(comparisons, trends, count_comparisons(design, rule))
    found = (*corrected, missing, rejected, short_names(store, planned=names), design.primary)
    return StudyResult(rule.estimator, groups, names, design.setup_names, *found)


def _corrected(
    comparisons: Sequence[Comparison], trends: Sequence[Trend], family: int
) -> tuple[list[Comparison], list[Trend]]:
    """A comparison with no data stays in the family, so that a failed player helps no other."""
    tested: list[Difference | None] = [it.difference for it in comparisons]
    tested += [found for it in trends for found in (it.slope, it.beyond_primary)]
    p_values = iter(holm([found.p_value if found else 1.0 for found in tested], family))
    return (
        [replace(it, holm_p=next(p_values)) for it in comparisons],
        [replace(it, slope_p=next(p_values), beyond_p=next(p_values)) for it in trends],
    )


def _why(run: Run) -> str:
    if run.status == "complete":
        return "played on another episode than this installation makes."
    return f"{run.status} after {run.rounds} of {run.setup.horizon} rounds. {run.message}".strip()


def _comparisons(
    groups: list[Group], names: Mapping[Player, str], primary: str, rule: Rule
) -> list[Comparison]:
    found = [
        Comparison(
            group.setup,
            names[group.player],
            COMPARATORS[primary].name,
            "",
            group.paired.get(primary),
            group.differences.get(primary),
            players=(group.player,),
        )
        for group in groups
        if _meets_the_primary(group.player, primary, rule)
    ]
    for duel in duels([(group.player, group.setup) for group in groups], rule):
        one, other = (groups[index] for index in duel)
        sides = (names[one.player], names[other.player], _other_tools(one, other))
        found.append(
            Comparison(
                one.setup,
                *sides,
                *head_to_head(one, other, primary),
                players=(one.player, other.player),
            )
        )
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
