"""The comparisons that a plan names for itself."""

from collections.abc import Sequence

from bandit_core.analysis.verdicts.control import CONTROL, has_a_control
from bandit_core.analysis.verdicts.design import Design, Pairing, Planned
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, is_own, playable

HELP = (
    'The only comparisons to make, as [["A", "B"], ["A", "ucb1"]]. Each side is a player, a '
    'comparator, or one group as "PLAYER on SET-UP".'
)


def named_pairings(design: Design, contrasts: Sequence[Sequence[str]]) -> tuple[Pairing, ...]:
    """Turn the pairs of names in a plan's `contrasts` into pairings, each once.

    Two players are compared on every set-up that both play.
    """
    found: dict[frozenset[Planned | str], Pairing] = {}
    for names in contrasts:
        ones, others = (_sides(design, name) for name in names)
        if isinstance(ones[0], str):
            ones, others = others, ones
        fitting = [
            (one, other)
            for one in ones
            for other in others
            if not isinstance(one, str) and _can_meet(one, other)
        ]
        alike = [
            pair for pair in fitting if not isinstance(pair[1], str) and pair[0][1] == pair[1][1]
        ]
        if not fitting:
            raise InputError(
                f"contrasts: {names[0]} and {names[1]} cannot be compared. One must be a player of "
                "the plan. The other must be another player of the same episodes, or a comparator "
                "of that world that is no reference line."
            )
        for pairing in alike or fitting:
            found.setdefault(frozenset(pairing), pairing)
    return tuple(found.values())


def _sides(design: Design, name: str) -> Sequence[Planned | str]:
    """The groups that the name stands for, or else the comparator."""
    by_name: dict[str, list[Planned]] = {}
    for player, setup in design.groups:
        full = design.names[player]
        # A model's id stands only for a player that the plan gave no name.
        for own in {
            full,
            full.removesuffix(f" ({player.nature})"),
            player.model if full == player.label else full,
        }:
            for key in own, f"{own} on {design.setup_names[setup]}":
                by_name.setdefault(key.casefold(), []).append((player, setup))
    ids = {
        key.casefold(): id_
        for id_, comparator in COMPARATORS.items()
        for key in (id_, comparator.name)
    }
    if groups := by_name.get(wanted := name.strip().casefold()):
        return groups
    if (id_ := (ids | {CONTROL: CONTROL}).get(wanted)) and not is_own(id_):
        return [id_]
    raise InputError(
        f"contrasts: nothing is named {name[:100]}. Give a comparator's id, or a player "
        f"({'; '.join(design.names.values())}), perhaps with ' on ' and a set-up "
        f"({'; '.join(design.setup_names.values())})."
    )


def _can_meet(one: Planned, other: Planned | str) -> bool:
    """Whether a group can be compared with this other group, comparator or control."""
    player, setup = one
    if isinstance(other, str):
        return has_a_control(player) if other == CONTROL else other in playable(setup)
    return one != other and setup.without_tools == other[1].without_tools
