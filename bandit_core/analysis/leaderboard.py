"""Players and comparators on one axis: their regret, with the luck taken out."""

from collections.abc import Sequence
from dataclasses import dataclass

from bandit_core.analysis.adjusted import Adjusted, adjusted
from bandit_core.analysis.compare import Group
from bandit_core.analysis.luck import expected
from bandit_core.analysis.measures import total_cost
from bandit_core.policies.comparators import COMPARATORS


@dataclass(frozen=True)
class Standing:
    name: str
    regret: Adjusted
    cost_usd: float | None = 0  # of a run
    is_player: bool = False


def player_standing(name: str, group: Group) -> Standing:
    assert group.luck, "the group has been adjusted"
    regret, cost = adjusted(group.luck.estimates(group.setup.headline[0])), total_cost(group.runs)
    return Standing(name, regret, cost and cost / len(group.runs), is_player=True)


def leaderboard(players: Sequence[Standing], judged: Group) -> list[Standing]:
    """Best first. The comparators play the seeds of the player that is being judged."""
    comparators = [
        Standing(
            COMPARATORS[id_].name + " (told more)" * COMPARATORS[id_].reference,
            adjusted(expected(id_, judged.setup, judged.seeds)),
        )
        for id_ in judged.versus
    ]
    return sorted([*players, *comparators], key=lambda it: it.regret.mean)
