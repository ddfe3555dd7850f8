"""What a study compares, as its plan fixed it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bandit_core.players.player import Player
from bandit_core.worlds.setup import Setup

Planned = tuple[Player, Setup]


@dataclass(frozen=True)
class Sweep:
    """Set-ups that differ only in one numeric setting, each with its value of it."""

    name: str
    setting: str
    values: Mapping[Setup, float] = field(hash=False)  # rising


@dataclass(frozen=True)
class Design:
    """The players, set-ups and seeds of a study, with their names and its primary comparator."""

    groups: tuple[Planned, ...]
    seeds: range
    primary: str
    names: Mapping[Player, str]
    setup_names: Mapping[Setup, str]
    sweeps: tuple[Sweep, ...] = ()

    @property
    def swept(self) -> list[tuple[Sweep, Player]]:
        """Each sweep, with each player that plays all of it."""
        return [
            (sweep, player)
            for sweep in self.sweeps
            for player in self.names
            if all((player, setup) in self.groups for setup in sweep.values)
        ]
