"""A study's verdict. The plan chose the runs, so review has no say in it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from bandit_core.analysis.abandoned import played_out
from bandit_core.analysis.adjusted import Adjusted, difference
from bandit_core.analysis.adjusting import adjust
from bandit_core.analysis.compare import (
    Difference,
    Group,
    has_ended,
    is_whole,
    teachers_among,
    versus,
)
from bandit_core.analysis.design import Design, Planned, Sweep
from bandit_core.analysis.intervals import Paired, Verdict, holm, pair
from bandit_core.analysis.roster import Roster, roster
from bandit_core.analysis.trends import Trend, trend
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.setup import Setup


@dataclass(frozen=True)
class Comparison:
    setup: Setup
    player: str
    rival: str
    rival_tools: str  # how they differ from the player's, where they do
    paired: Paired | None  # None until they share a seed
    adjusted: Adjusted | None  # likewise, and in a study that only pairs
    holm_p: float = 1
    players: tuple[Player, ...] = ()  # both, where it is between two

    @property
    def against(self) -> str:
        return f"{self.rival} with {self.rival_tools}" if self.rival_tools else self.rival

    @property
    def difference(self) -> Difference | None:
        """That the verdict rests on."""
        return self.adjusted or self.paired

    @property
    def verdict(self) -> Verdict:
        verdict = self.difference.verdict if self.difference else "too few seeds"
        return "open" if verdict in ("beats", "loses to") and self.holm_p >= 0.05 else verdict


@dataclass(frozen=True)
class StudyResult:
    groups: list[Group]
    names: Mapping[Player, str]
    setup_names: Mapping[Setup, str]
    # The primary comparisons and the trends are corrected as one family.
    comparisons: Sequence[Comparison] = ()
    trends: Sequence[Trend] = ()
    missing: Sequence[str] = ()
    rejected: Sequence[str] = ()  # counted all the same
    adjusted: bool = True  # whether its verdicts have the luck taken out
    roster: Roster = field(default_factory=dict)

    @property
    def sweeps(self) -> list[Sweep]:
        return list(dict.fromkeys(it.sweep for it in self.trends))

    @property
    def setups(self) -> list[Setup]:
        return list(dict.fromkeys(group.setup for group in self.groups))


def _same_setup(one: Planned, other: Planned) -> bool:
    return one[1] == other[1]


def _same_episodes(one: Planned, other: Planned) -> bool:
    """Two agents whose tools differ meet the same luck, so they can be paired too."""
    both_agents = one[0].converses and other[0].converses
    return one[1] == other[1] or (both_agents and one[1].without_tools == other[1].without_tools)


@dataclass(frozen=True)
class Rule:
    """How a study is analysed. A study keeps the rule that it was registered under."""

    adjusts: bool  # whether the luck is taken out
    pairs: Callable[[Planned, Planned], bool] = _same_episodes  # which two groups are compared
    compares_primary_with_itself: bool = False  # where the primary comparator is also a player
    counts_abandoned: bool = True


RULES = {
    1: Rule(False, _same_setup, compares_primary_with_itself=True, counts_abandoned=False),
    2: Rule(False, compares_primary_with_itself=True, counts_abandoned=False),
    3: Rule(True, counts_abandoned=False),
    4: Rule(False, compares_primary_with_itself=True),
    5: Rule(True),
}
NEW_RULES = {"paired": 4, "adjusted": 5}  # by a plan's analysis


def _duels(planned: Sequence[Planned], rule: int) -> list[tuple[int, int]]:
    pairs, paired = combinations(range(len(planned)), 2), RULES[rule].pairs
    return [(one, other) for one, other in pairs if paired(planned[one], planned[other])]


def _meets_the_primary(player: Player, primary: str, rule: int) -> bool:
    return RULES[rule].compares_primary_with_itself or player.comparator != primary


def count_comparisons(design: Design, rule: int) -> int:
    """Each group against the primary comparator, each two that are paired, and the trends."""
    meeting = sum(_meets_the_primary(player, design.primary, rule) for player, _ in design.groups)
    trends = sum(1 + (player.comparator != design.primary) for _, player in design.swept)
    return meeting + len(_duels(design.groups, rule)) + trends


def judge_study(store: Store, design: Design, rule: int, runs: Sequence[Run]) -> StudyResult:
    names, seeds = design.names, design.seeds
    played = {(run.player, run.setup, run.seed): run for run in runs}
    groups, missing, rejected = [], [], []
    for player, setup in design.groups:
        own = [played[player, setup, seed] for seed in seeds if (player, setup, seed) in played]
        ended = (run for run in own if has_ended(run, RULES[rule].counts_abandoned))
        counted = tuple(map(played_out, ended))
        abandoned = sum(run.abandoned for run in own) - sum(run.abandoned for run in counted)
        left_out = +Counter(missing=len(seeds) - len(counted) - abandoned, abandoned=abandoned)
        paired, teachers = versus(setup, counted), teachers_among(counted)
        group = Group(player, setup, counted, left_out, paired, {}, teachers)
        groups.append(adjust(store, group) if RULES[rule].adjusts else group)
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
    found = (*corrected, missing, rejected, RULES[rule].adjusts)
    return StudyResult(groups, names, design.setup_names, *found, roster(store, names))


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
    groups: list[Group], names: Mapping[Player, str], primary: str, rule: int
) -> list[Comparison]:
    found = [
        Comparison(
            group.setup,
            names[group.player],
            COMPARATORS[primary].name,
            "",
            group.versus.get(primary),
            group.adjusted.get(primary),
        )
        for group in groups
        if _meets_the_primary(group.player, primary, rule)
    ]
    for duel in _duels([(group.player, group.setup) for group in groups], rule):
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


def head_to_head(one: Group, other: Group, stand_in: str) -> tuple[Paired | None, Adjusted | None]:
    """On the seeds that they share. The comparator `stand_in` is the twin wherever none fits."""
    if not (shared := set(one.seeds) & set(other.seeds)):
        return None, None
    regrets = ([run.regret for run in group.runs if run.seed in shared] for group in (one, other))
    paired = pair(np.array(next(regrets)), np.array(next(regrets)))
    if not (one.luck and other.luck):
        return paired, None
    ours, theirs = (luck.estimates(stand_in, shared) for luck in (one.luck, other.luck))
    return paired, difference(ours, theirs)
