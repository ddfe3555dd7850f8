"""The comparison rules: which runs count, and what they show against each comparator."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.intervals import Paired, pair
from bandit_core.models.player import Player
from bandit_core.policies.comparators import comparators_for
from bandit_core.policies.simulate import simulate
from bandit_core.store.records import Run
from bandit_core.worlds.episode import Setup, fingerprint


@dataclass(frozen=True)
class Group:
    player: Player
    setup: Setup
    runs: tuple[Run, ...]  # those that count: one a seed, in seed order
    left_out: Counter[str]  # the other runs, by why
    versus: dict[str, Paired]
    with_rejected: dict[str, Paired]  # empty where no complete run was rejected

    @property
    def seeds(self) -> tuple[int, ...]:
        return tuple(run.seed for run in self.runs)

    @property
    def answered_by(self) -> list[str]:
        return sorted({model for run in self.runs for model in run.answered_by})

    @property
    def changed_by_rejected(self) -> list[str]:
        """The comparators whose verdict would change if the rejected complete runs counted."""
        settled = ("beats", "loses to")
        changed = []
        for comparator, counted in self.with_rejected.items():
            now = self.versus[comparator].verdict if self.runs else "too few seeds"
            if counted.verdict != now and (counted.verdict in settled or now in settled):
                changed.append(comparator)
        return changed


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
    return Group(
        player=player,
        setup=setup,
        runs=counted,
        left_out=+left_out,
        versus=versus(setup, counted),
        with_rejected=versus(setup, [*counted, *rejected]) if rejected else {},
    )


def _standing(run: Run) -> str:
    if run.status != "complete":
        return "partial"
    if run.fingerprint != fingerprint(run.setup, run.seed):
        return "played on another episode"
    return run.decision or "not reviewed"


def versus(setup: Setup, runs: Sequence[Run]) -> dict[str, Paired]:
    """Paired regret against each comparator. Runs that share a seed are averaged into one."""
    by_seed: dict[int, list[float]] = defaultdict(list)
    for run in runs:
        by_seed[run.seed].append(run.regret)
    if not by_seed:
        return {}
    seeds = tuple(sorted(by_seed))
    regret = np.array([np.mean(by_seed[seed]) for seed in seeds])
    return {
        comparator: pair(regret, simulate(comparator, setup, seeds).regret[:, -1])
        for comparator in comparators_for(setup)
    }
