"""What a study compares, as its plan fixed it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bandit_core.players.player import Player
from bandit_core.worlds.setup import Setup

Planned = tuple[Player, Setup]


@dataclass(frozen=True)
class Sweep:
    name: str
    setting: str
    values: Mapping[Setup, float] = field(hash=False)  # rising


@dataclass(frozen=True)
class Design:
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
