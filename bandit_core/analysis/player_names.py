"""Players' names: in full for stored tables, and short for everything that a person reads."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Self

from bandit_core.players.player import Origin, Player, with_origin
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store import Store
from bandit_core.store.nicknames import identity
from bandit_core.store.records import AnyRun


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
    names = dict[tuple[str, Origin], str]()
    taken = Counter[str]()
    for key, player in {(identity(player), player.origin): player for player in players}.items():
        label = _with_reported_model(player.label, player)
        if player.origin.source:
            label += ", imported"
        names[key] = _numbered(label, taken)
    return {player: names[identity(player), player.origin] for player in players}


def short_names(
    store: Store, more: Iterable[Player] = (), planned: Mapping[Player, str] | None = None
) -> ShortNames:
    """A distinct short name for each stored run's player and answerer, and for any more players.

    It is the name that a plan gives, or else the user's nickname, or else the model's id. With it
    go any effort, and what answered if that is not what was asked. Another detail is added only to
    tell two apart.
    """
    runs = store.runs()
    # Their ids are quicker than their hashes.
    stored = {id(player): player for run in runs for player in (run.answerer, run.player)}
    identities = {
        player: identity(player) for player in [*stored.values(), *more, *(planned or ())]
    }
    plain = _plain_names(store, identities, planned or {})
    played = {id(run.answerer): run.answerer for run in runs if not run.never_answered}
    origins = defaultdict[str, list[Origin]](list)
    places: dict[tuple[str, int], int] = {}
    for player, id_ in identities.items():
        has_played = id(player) in played or player.origin.answered_by
        if has_played and player.origin not in origins[id_]:
            origins[id_].append(player.origin)
        places.setdefault((id_, max(len(origins[id_]) - 1, 0)), len(places))
    names = {}
    for player, id_ in identities.items():
        own = origins[id_]
        place = places[id_, own.index(player.origin) if player.origin in own else 0]
        name = _with_reported_model(plain[id_], player) + _source_text(player.origin, own)
        names[player] = ShortName(name, place)
    return names


def planned_names(
    store: Store, planned: Mapping[Player, str], runs: Sequence[AnyRun]
) -> ShortNames:
    """The short name of each player of a plan, with what answered in these runs of its study."""
    answerers = {}
    for player in planned:
        own = [run for run in runs if run.named_as == player]
        origin = Origin(reported_models(own), own[0].source if own else "")
        answerers[player] = with_origin(player, origin)
    names = short_names(store, answerers.values(), planned)
    return {player: names[answerer] for player, answerer in answerers.items()}


def name_in_a_test(store: Store, player: Player, given: str) -> str:
    """The player's name on a report card, which does not depend on the other stored players."""
    chosen = given or store.nicknames.all().get(identity(player))
    name = _with_effort(player.short_label(chosen or ""), player)
    if player.record()["think_first"]:
        name += ", thinking first"
    return _with_reported_model(name, player)


def reported_models(runs: Iterable[AnyRun]) -> tuple[str, ...]:
    """The model ids that the server reported in these runs."""
    return tuple(sorted({model for run in runs for model in run.answered_by}))


def _plain_names(
    store: Store, identities: Mapping[Player, str], planned: Mapping[Player, str]
) -> dict[str, str]:
    """A distinct name for each player's identity, whichever model answered for it."""
    players = {id_: player for player, id_ in identities.items()}
    nicknames = store.nicknames.all()
    given = {identities[player]: name for player, name in planned.items() if name != player.label}
    alike: dict[str, list[str]] = defaultdict(list)
    for id_, player in players.items():
        usual = player.short_label(nicknames.get(id_, ""))
        alike[_with_effort(given.get(id_, usual), player)].append(id_)
    names = {}
    taken = Counter(comparator.name for comparator in COMPARATORS.values())
    for name, ids in alike.items():
        for id_ in ids:
            details = _telling(players[id_], [players[other] for other in ids])
            names[id_] = _numbered(", ".join([name, *details]), taken)
    return names


def _with_effort(name: str, player: Player) -> str:
    effort = player.server and player.server.effort
    return f"{name}, effort {effort}" if effort and f"effort {effort}" not in name else name


def _numbered(name: str, taken: Counter[str]) -> str:
    """Count the name in `taken`, and add a number to it if it was already there."""
    taken[name] += 1
    return name if taken[name] == 1 else f"{name} {taken[name]}"


def _with_reported_model(name: str, player: Player) -> str:
    """The name, with what answered. A dated form of the model's id takes that id's place."""
    reported = player.origin.answered_by
    if reported in ((), (player.model,)):
        return name
    if len(reported) == 1 and reported[0].startswith(player.model):
        longer, count = re.subn(
            rf"^{re.escape(player.model)}(?=$|[,' ])", lambda _: reported[0], name
        )
        if count:
            return longer
    return f"{name}, answered by {' and '.join(reported)}"


def _source_text(origin: Origin, origins: Sequence[Origin]) -> str:
    """The suffix that tells imported runs from one's own or another colleague's, if needed."""
    sources = list(dict.fromkeys(other.source for other in origins))
    if not origin.source or origin.source not in sources or len(sources) == 1:
        return ""
    number = list(filter(None, sources)).index(origin.source) + 1
    return ", imported" if number == 1 else f", imported {number}"


def _telling(player: Player, alike: list[Player]) -> Iterator[str]:
    """Yield the player's details that tell it apart from the players with the same name."""
    for detail in player.details:
        sharing = [other for other in alike if detail in other.details]
        if len(sharing) < len(alike):
            yield detail
        alike = sharing
