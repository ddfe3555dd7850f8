"""A study's verdict. The plan chose the runs, so review has no say in it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bandit_core.analysis.compare import Group, versus
from bandit_core.analysis.figures import interval_text
from bandit_core.analysis.intervals import Paired, Verdict, holm, pair
from bandit_core.analysis.names import distinct_names
from bandit_core.analysis.summary import warnings
from bandit_core.models.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store.records import Run
from bandit_core.worlds.episode import Setup, fingerprint


@dataclass(frozen=True)
class Comparison:
    setup: Setup
    player: str
    against: str
    paired: Paired | None  # None until they share a seed
    adjusted_p: float

    @property
    def verdict(self) -> Verdict:
        verdict = self.paired.verdict if self.paired else "too few seeds"
        return "open" if verdict in ("beats", "loses to") and self.adjusted_p >= 0.05 else verdict

    def row(self) -> dict[str, str]:
        paired, p = self.paired, "< 0.001" if self.adjusted_p < 0.001 else f"{self.adjusted_p:.3f}"
        return {
            "Player": self.player,
            "Against": self.against,
            "Seeds": str(len(paired.differences) if paired else 0),
            "Difference": f"{paired.mean:+.1f}" if paired else "",
            "95% bootstrap": interval_text(paired.bootstrap if paired else None, "+.1f"),
            "95% t-interval": interval_text(paired.t if paired else None, "+.1f"),
            "Holm p": p if paired and paired.t else "",
            "Verdict": self.verdict,
        }


def numbered_pairs(comparisons: Sequence[Comparison], numbers: dict[str, str]) -> dict[str, Paired]:
    """Those that have data, under names short enough for a chart."""
    return {
        f"{numbers[it.player]} - {numbers.get(it.against, it.against)}": it.paired
        for it in comparisons
        if it.paired
    }


@dataclass(frozen=True)
class StudyResult:
    groups: list[Group]
    names: dict[Player, str]
    comparisons: list[Comparison]  # the primary ones, corrected as one family
    missing: list[str]
    rejected: list[str]  # counted all the same

    @property
    def setups(self) -> list[Setup]:
        return list(dict.fromkeys(group.setup for group in self.groups))

    def cautions(self) -> list[str]:
        """What to read beside the verdicts."""
        found = [
            f"{self.names[group.player]}: {warning}"
            for group in self.groups
            for warning in warnings(group)
        ]
        found += [f"Missing: {line}" for line in self.missing]
        return found + [
            f"Rejected in review, and counted if complete: {line}" for line in self.rejected
        ]


def count_comparisons(planned: Sequence[tuple[Player, Setup]]) -> int:
    """Each group against the primary comparator, and each two groups of one set-up."""
    return sum(n * (n + 1) // 2 for n in Counter(setup for _, setup in planned).values())


def judge_study(
    planned: Sequence[tuple[Player, Setup]], seeds: range, primary: str, runs: Sequence[Run]
) -> StudyResult:
    names = distinct_names([player for player, _ in planned])
    played = {(run.player, run.setup, run.seed): run for run in runs}
    groups, missing, rejected = [], [], []
    for player, setup in planned:
        own = [played[player, setup, seed] for seed in seeds if (player, setup, seed) in played]
        counted = tuple(run for run in own if _counts(run))
        left_out = +Counter(missing=len(seeds) - len(counted))
        groups.append(Group(player, setup, counted, left_out, versus(setup, counted), {}))
        where = f"{names[player]} on {setup.label}"
        missing += [f"{where}, seed {run.seed}: {_why(run)}" for run in own if not _counts(run)]
        if unplayed := [str(seed) for seed in seeds if (player, setup, seed) not in played]:
            missing.append(f"{where}: not started on seeds {', '.join(unplayed)}.")
        rejected += [
            f"{where}, seed {run.seed}: {run.decision_reason or 'no reason was given.'}"
            for run in own
            if run.decision == "rejected"
        ]
    return StudyResult(groups, names, _comparisons(groups, names, primary), missing, rejected)


def _counts(run: Run) -> bool:
    return run.status == "complete" and run.fingerprint == fingerprint(run.setup, run.seed)


def _why(run: Run) -> str:
    if run.status == "complete":
        return "played on another episode than this installation makes."
    return f"{run.status} after {run.rounds} of {run.setup.horizon} rounds. {run.message}".strip()


def _comparisons(groups: list[Group], names: dict[Player, str], primary: str) -> list[Comparison]:
    found = [(group, COMPARATORS[primary].name, group.versus.get(primary)) for group in groups]
    found += [
        (one, names[other.player], _head_to_head(one, other))
        for one, other in combinations(groups, 2)
        if one.setup == other.setup
    ]
    # A comparison with no data stays in the family, so that a failed player helps no other.
    adjusted = holm([paired.p_value if paired else 1.0 for _, _, paired in found])
    return [
        Comparison(group.setup, names[group.player], against, paired, p)
        for (group, against, paired), p in zip(found, adjusted, strict=True)
    ]


def _head_to_head(one: Group, other: Group) -> Paired | None:
    shared = set(one.seeds) & set(other.seeds)
    regrets = ([run.regret for run in group.runs if run.seed in shared] for group in (one, other))
    return pair(np.array(next(regrets)), np.array(next(regrets))) if shared else None
