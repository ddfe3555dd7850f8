"""Taking the luck out of a group of stored runs. It is slow the first time, and says so."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bandit_core.analysis.abandoned import moves_to_the_end
from bandit_core.analysis.adjusted import Adjusted, Spread
from bandit_core.analysis.choices import Played
from bandit_core.analysis.compare import Group, WhatIf, regret_by_seed
from bandit_core.analysis.luck import Luck, luck_of
from bandit_core.store import Store
from bandit_core.store.records import Run


def as_played(store: Store, run: Run, to_the_end: bool = False) -> Played:
    moves = moves_to_the_end(store, run) if to_the_end else store.moves(run.id)[: run.rounds]
    fallbacks = frozenset(move.round - 1 for move in moves if move.fallback)
    arms = tuple(move.arm for move in moves)
    return Played(run.seed, arms, run.player.shuffled, fallbacks, run.player.naming)


def adjust(store: Store, group: Group) -> Group:
    """The group, with verdicts that rest on adjusted regret."""
    teachers = [as_played(store, run, to_the_end=True) for run in group.teachers]

    def luck(runs: Sequence[Run]) -> Luck:
        return luck_of(group.setup, regret_by_seed(runs), teachers)

    def against(found: Luck, comparators: Iterable[str]) -> dict[str, Adjusted]:
        level = Adjusted((0.0,) * len(found.regret), 0, Spread(0, 0))
        own = group.player.comparator
        return {id_: level if id_ == own else found.against(id_) for id_ in comparators}

    what_if = {
        counting: WhatIf(it.runs, against(luck(it.runs), it.verdicts))
        for counting, it in group.what_if.items()
    }
    if not group.runs:
        return replace(group, what_if=what_if)
    counted = luck(group.runs)
    return replace(group, luck=counted, adjusted=against(counted, group.versus), what_if=what_if)
