"""The comparison rules: which runs count, and what they show against each comparator."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self

import numpy as np

from bandit_core.analysis.intervals import Paired, pair
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS, comparators_for
from bandit_core.policies.simulate import total_regret
from bandit_core.store.records import Run
from bandit_core.worlds.setup import Setup

REJECTED, EVERY_RUN = "the rejected complete runs", "every complete run"


@dataclass(frozen=True)
class Group:
    player: Player
    setup: Setup
    runs: tuple[Run, ...]  # those that count: one a seed, in seed order
    left_out: Counter[str]  # the other runs, by why
    versus: dict[str, Paired]
    # The same with more runs counted, by which they are; only where there are such runs.
    what_if: dict[str, dict[str, Paired]]

    @property
    def seeds(self) -> tuple[int, ...]:
        return tuple(run.seed for run in self.runs)

    @property
    def answered_by(self) -> list[str]:
        return sorted({model for run in self.runs for model in run.answered_by})

    def against(self, comparators: Container[str]) -> Self:
        """With the other comparators left out."""

        def only(pairs: dict[str, Paired]) -> dict[str, Paired]:
            return {id_: paired for id_, paired in pairs.items() if id_ in comparators}

        what_if = {counting: only(pairs) for counting, pairs in self.what_if.items()}
        return replace(self, versus=only(self.versus), what_if=what_if)

    def changed_by(self, counting: str) -> list[str]:
        """The comparators whose verdict would change if those runs counted too."""

        def settled(paired: Paired | None) -> str | None:
            return paired.verdict if paired and paired.verdict in ("beats", "loses to") else None

        counted = self.what_if.get(counting, {})
        return [id_ for id_ in counted if settled(counted[id_]) != settled(self.versus.get(id_))]


def compare(runs: Iterable[Run]) -> list[Group]:
    """A group for each player and set-up, also where none of its runs counts yet."""
    grouped: dict[tuple[Player, Setup], list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.created_at, run.id)):
        grouped[run.player, run.setup].append(run)
    return [_group(player, setup, members) for (player, setup), members in grouped.items()]


def _group(player: Player, setup: Setup, runs: Sequence[Run]) -> Group:
    latest = {run.seed: run for run in runs if _standing(run) == "accepted"}
    counted = tuple(latest[seed] for seed in sorted(latest))
    left_out = Counter(_standing(run) for run in runs if latest.get(run.seed) is not run)
    left_out["superseded"] = left_out.pop("accepted", 0)
    rejected = [run for run in runs if _standing(run) == "rejected"]
    complete = [run for run in runs if _standing(run) in ("accepted", "rejected", "not reviewed")]
    what_if = {}
    if rejected:
        what_if[REJECTED] = versus(setup, [*counted, *rejected])
    if len(complete) > len(counted) + len(rejected):
        what_if[EVERY_RUN] = versus(setup, complete)
    return Group(
        player=player,
        setup=setup,
        runs=counted,
        left_out=+left_out,
        versus=versus(setup, counted),
        what_if=what_if,
    )


def _standing(run: Run) -> str:
    if run.status != "complete":
        return "partial and rejected" if run.decision else "partial"
    if run.fingerprint != run.setup.fingerprint(run.seed):
        return "played on another episode"
    return run.decision or "not reviewed"


def versus(setup: Setup, runs: Sequence[Run]) -> dict[str, Paired]:
    """Paired regret against each comparator. Runs that share a seed are averaged into one."""
    by_seed: dict[int, list[float]] = defaultdict(list)
    for run in runs:
        by_seed[run.seed].append(run.regret)
    if not by_seed:
        return {}
    seeds = sorted(by_seed)
    regret = np.array([fmean(by_seed[seed]) for seed in seeds])
    return {
        id_: pair(regret, total_regret(id_, setup, seeds), COMPARATORS[id_].reference)
        for id_ in comparators_for(setup)
    }
