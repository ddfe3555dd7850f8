"""Each player's short name, and its place in the store, which gives it one colour everywhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Self

from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store import Store
from bandit_core.store.nicknames import identity


class ShortName(str):
    place: int

    def __new__(cls, name: str, place: int = 0) -> Self:
        short = super().__new__(cls, name)
        short.place = place
        return short


Roster = dict[Player, ShortName]


def roster(store: Store, more: Iterable[Player] = ()) -> Roster:
    """The store's players, and any more. A detail is added only to tell two apart."""
    stored = {id(run.player): run.player for run in store.all_runs()}  # quicker than their hashes
    identities = {it: identity(it) for it in [*stored.values(), *more]}
    players, nicknames = {id_: it for it, id_ in identities.items()}, store.nicknames.all()
    alike: dict[str, list[str]] = defaultdict(list)
    for id_, it in players.items():
        alike[it.called(nicknames[id_]) if nicknames.get(id_) else it.short_label].append(id_)
    places, names = {id_: at for at, id_ in enumerate(players)}, {}
    taken = Counter(it.name for it in COMPARATORS.values())
    for name, ids in alike.items():
        shared = set.intersection(*(set(players[id_].details) for id_ in ids))
        for id_ in ids:
            own = ", ".join([name, *(it for it in players[id_].details if it not in shared)])
            taken[own] += 1
            names[id_] = ShortName(own if taken[own] == 1 else f"{own} {taken[own]}", places[id_])
    return {player: names[id_] for player, id_ in identities.items()}
