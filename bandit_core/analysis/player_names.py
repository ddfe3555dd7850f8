"""Players' names: in full for stored tables, and short for everything that a person reads."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store import Store
from bandit_core.store.nicknames import identity


class ShortName(str):
    """A name that also carries its player's place in the store, which chooses its colour."""

    place: int

    def __new__(cls, name: str, place: int = 0) -> Self:
        short = super().__new__(cls, name)
        short.place = place
        return short


ShortNames = dict[Player, ShortName]


def full_names(players: Sequence[Player]) -> dict[Player, str]:
    """Each player's label, numbered where two read alike. Bundles hold these, so they stay."""
    names, taken = dict[str, str](), Counter[str]()
    for id_, label in {identity(it): it.label for it in players}.items():
        taken[label] += 1
        names[id_] = label if taken[label] == 1 else f"{label} {taken[label]}"
    return {player: names[identity(player)] for player in players}


def short_names(
    store: Store, more: Iterable[Player] = (), planned: Mapping[Player, str] | None = None
) -> ShortNames:
    """A distinct short name for each player in the store, and for any more.

    It is the name that a plan gives, or else the user's nickname, or else the model's id. A detail
    is added only to tell two apart.
    """
    stored = {id(run.player): run.player for run in store.runs()}  # quicker than their hashes
    identities = {it: identity(it) for it in [*stored.values(), *more, *(planned or ())]}
    players, nicknames = {id_: it for it, id_ in identities.items()}, store.nicknames.all()
    given = {identities[it]: name for it, name in (planned or {}).items() if name != it.label}
    alike: dict[str, list[str]] = defaultdict(list)
    for id_, it in players.items():
        usual = it.called(nicknames[id_]) if nicknames.get(id_) else it.short_label
        alike[given.get(id_, usual)].append(id_)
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
