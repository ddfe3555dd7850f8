"""Players and comparators on one axis of regret."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bandit_core.analysis.estimators.estimates import TTest, t_test
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.contrasts import Comparison
from bandit_core.analysis.verdicts.planned import StudyResult, with_duels
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store.records import Run


@dataclass(frozen=True)
class Entry:
    """One row: a player's or a comparator's mean regret, with its interval."""

    name: str
    regret: TTest
    cost_usd: float | None = 0  # of a run
    is_player: bool = False


@dataclass(frozen=True)
class Ranking:
    """Players and comparators in order of mean regret, for the Compare page's first screen."""

    entries: list[Entry]  # best first
    contenders: list[Entry]  # the players with enough seeds for a verdict, if any has; best first
    same_seeds: bool  # whether those all have the same ones
    runner_up: Comparison | None  # the best two's comparison, corrected for every pair's


def ranking(groups: Mapping[str, Group]) -> Ranking:
    """The named groups and the comparators, by mean regret as their estimator gives it.

    The comparators play every seed that any of the groups has.
    """
    first = next(iter(groups.values()))
    setup = first.setup.joined(group.setup for group in groups.values())
    seeds = sorted({seed for group in groups.values() for seed in group.seeds})
    players = []
    for name, group in groups.items():
        regret = t_test(group.estimates[setup.headline[0]])
        cost = total_cost(group.runs)
        players.append(Entry(name, regret, cost and cost / len(group.runs), is_player=True))
    comparators = [
        Entry(
            COMPARATORS[id_].name + (" (told more)" if COMPARATORS[id_].reference else ""),
            t_test(first.estimator.of_comparator(id_, setup, seeds)),
        )
        for id_ in first.paired
    ]
    players.sort(key=_mean)
    contenders = [entry for entry in players if entry.regret.interval] or players
    leaders = {groups[entry.name].player for entry in contenders[:2]}
    names = {group.player: name for name, group in groups.items()}
    result = StudyResult(first.estimator, [*groups.values()], names, {first.setup: ""})
    duels = (
        duel
        for duel in with_duels(result).comparisons
        if {who for who, _ in duel.groups} == leaders
    )
    same_seeds = len({groups[entry.name].seeds for entry in contenders}) == 1
    entries = sorted([*players, *comparators], key=_mean)
    return Ranking(entries, contenders, same_seeds, next(duels, None))


def _mean(entry: Entry) -> float:
    return entry.regret.mean


def first_to_show(accepted: Sequence[Run]) -> Run:
    """The run to open on: on the newest one's set-up, the newest whose player has a verdict."""
    alike = [run for run in accepted if run.setup == accepted[-1].setup]
    seeds = Counter(player for player, _ in {(run.answerer, run.seed) for run in alike})
    return max(alike, key=lambda run: (seeds[run.answerer] >= MIN_SEEDS, run.id))
