"""Players and comparators on one axis of regret."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from bandit_core.analysis.estimators.estimates import TTest, t_test
from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.contrasts import Comparison
from bandit_core.analysis.verdicts.planned import StudyResult, with_duels
from bandit_core.policies.comparators import COMPARATORS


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
    same_seeds: bool  # whether every player has the same ones
    runner_up: Comparison | None  # the best two players' comparison, corrected for every pair's

    @property
    def players(self) -> list[Entry]:
        """The players' entries, best first."""
        return [entry for entry in self.entries if entry.is_player]


def ranking(groups: Mapping[str, Group], chosen: Group) -> Ranking:
    """The named groups and the comparators, by mean regret as their estimator gives it.

    The comparators play `chosen`'s seeds, and each stands as far from it as their verdict says.
    """
    entries = []
    usual = chosen.setup.headline[0]
    for name, group in groups.items():
        regret = t_test(group.estimates[usual])
        cost = total_cost(group.runs)
        entries.append(Entry(name, regret, cost and cost / len(group.runs), is_player=True))
    leaders = {groups[entry.name].player for entry in sorted(entries, key=_mean)[:2]}
    for id_, difference in chosen.verdicts.items():
        name = COMPARATORS[id_].name
        if COMPARATORS[id_].reference:
            name += " (told more)"
        theirs = chosen.estimator.of_comparator(id_, chosen.setup, chosen.seeds)
        # Not simply its own estimates: where no twin fits, each row takes out other luck.
        values = chosen.estimates[usual].values - difference.differences
        entries.append(Entry(name, t_test(replace(theirs, values=values))))
    names = {group.player: name for name, group in groups.items()}
    result = StudyResult(chosen.estimator, [*groups.values()], names, {chosen.setup: ""})
    duels = (
        duel
        for duel in with_duels(result).comparisons
        if {who for who, _ in duel.groups} == leaders
    )
    same_seeds = all(group.seeds == chosen.seeds for group in groups.values())
    return Ranking(sorted(entries, key=_mean), same_seeds, next(duels, None))


def _mean(entry: Entry) -> float:
    return entry.regret.mean
