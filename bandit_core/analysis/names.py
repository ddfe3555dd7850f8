"""Names that tell the players of one table apart."""

from collections import Counter
from collections.abc import Sequence

from bandit_core.players.player import Player


def distinct_names(players: Sequence[Player]) -> dict[Player, str]:
    """Each one's label, with a number for any two that would read alike.

    A model keeps its name where it plays as an agent.
    """
    names, taken = dict[str, str](), Counter[str]()
    for record, label in {repr(it.record()): it.label for it in players}.items():
        taken[label] += 1
        names[record] = label if taken[label] == 1 else f"{label} {taken[label]}"
    return {player: names[repr(player.record())] for player in players}
