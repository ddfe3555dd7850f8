"""Each player's short name, and its place in the store, which gives it one colour everywhere."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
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
    stored = {id(run.player): run.player for run in store.runs()}  # quicker than their hashes
    identities = {it: identity(it) for it in [*stored.values(), *more]}
    players, nicknames = {id_: it for it, id_ in identities.items()}, store.nicknames.all()
    alike: dict[str, list[str]] = defaultdict(list)
    for id_, it in players.items():
        alike[it.called(nicknames[id_]) if nicknames.get(id_) else it.short_label].append(id_)
    places, names = {id_: at for at, id_ in enumerate(players)}, {}
    taken = Counter(it.name for it in COMPARATORS.values())
    for name, ids in alike.items():
        for id_ in ids:
            own = ", ".join([name, *_telling(players[id_], [players[it] for it in ids])])
            taken[own] += 1
            names[id_] = ShortName(own if taken[own] == 1 else f"{own} {taken[own]}", places[id_])
    return {player: names[id_] for player, id_ in identities.items()}


def _telling(player: Player, alike: list[Player]) -> Iterator[str]:
    """Only the details that rule another of them out."""
    for detail in player.details:
        sharing = [it for it in alike if detail in it.details]
        if len(sharing) < len(alike):
            yield detail
        alike = sharing
