"""Players and comparators on one axis of regret."""

from collections.abc import Mapping
from dataclasses import dataclass

from bandit_core.analysis.estimators.estimates import TTest, t_test
from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.policies.comparators import COMPARATORS


@dataclass(frozen=True)
class Entry:
    """One row: a player's or a comparator's mean regret, with its interval."""

    name: str
    regret: TTest
    cost_usd: float | None = 0  # of a run
    is_player: bool = False


def ranking(groups: Mapping[str, Group], chosen: Group) -> list[Entry]:
    """The named groups and the comparators, by mean regret as their estimator gives it, best first.

    The comparators play `chosen`'s seeds. One that is also a player stands once, as the player.
    """
    entries, playing = [], {group.player.comparator for group in groups.values()}
    for name, group in groups.items():
        regret, cost = t_test(group.estimates[group.setup.headline[0]]), total_cost(group.runs)
        entries.append(Entry(name, regret, cost and cost / len(group.runs), is_player=True))
    for id_ in (id_ for id_ in chosen.paired if id_ not in playing):
        name = COMPARATORS[id_].name + " (told more)" * COMPARATORS[id_].reference
        regret = t_test(chosen.estimator.of_comparator(id_, chosen.setup, chosen.seeds))
        entries.append(Entry(name, regret))
    return sorted(entries, key=lambda it: it.regret.mean)
