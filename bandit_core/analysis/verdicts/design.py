"""What a study compares, as its plan fixed it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bandit_core.players.player import Player
from bandit_core.policies.comparators import is_own
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.setup import Setup

Planned = tuple[Player, Setup]
Pairing = tuple[Planned, Planned | str]  # a group, and another or a comparator's id
RunCounts = Counter[tuple[Player, Playable]]


class Cell(NamedTuple):
    """The indices of a player and a prompt in a plan's lists."""

    player: int = 0
    prompt: int = 0


class Job(NamedTuple):
    """One planned run."""

    turn: int  # a study plays in this order
    seed: int
    player: Player  # as the plan names it
    setup: Playable

    @property
    def place(self) -> tuple[Player, Playable, int]:
        """The player, set-up and seed that its run has."""
        return self.player.on(self.setup), self.setup, self.seed


@dataclass(frozen=True)
class Sweep:
    """Set-ups that differ only in one numeric setting, each with its value of it."""

    name: str
    setting: str
    values: Mapping[Setup, float] = field(hash=False)  # rising

    @property
    def weights(self) -> dict[Setup, float]:
        """The weights that turn a sum of the set-ups' regrets into their least-squares slope."""
        centred = np.array([*self.values.values()]) - np.mean([*self.values.values()])
        return dict(zip(self.values, (centred / (centred @ centred)).tolist(), strict=True))


@dataclass(frozen=True)
class Design:
    """The players, set-ups and seeds of a study, with their names and its primary comparator."""

    groups: tuple[Planned, ...]
    seeds: range
    primary: str
    names: Mapping[Player, str]
    setup_names: Mapping[Setup, str]
    sweeps: tuple[Sweep, ...] = ()
    # In the standard test, each set-up has seeds of its own, and puzzles come before the games.
    own_seeds: Mapping[Setup, range] = field(default_factory=dict)
    puzzles: tuple[Job, ...] = ()
    looks: tuple[int, ...] = ()  # the numbers of seeds at which it may stop
    stops: Mapping[Planned, int] = field(default_factory=dict)  # the seeds that a group ends at
    named_contrasts: tuple[Pairing, ...] = ()  # in place of those that the rule would make
    # For each player, which of the plan's players with which of its prompts give it.
    cells: Mapping[Player, set[Cell]] = field(default_factory=dict)

    @property
    def stand_in(self) -> str:
        """The primary comparator's id, or UCB1's in place of user code, which may be absent."""
        return "ucb1" if is_own(self.primary) else self.primary

    def is_own_primary(self, player: Player) -> bool:
        """Whether the player is the primary comparator, and a policy of the user's own."""
        return is_own(self.primary) and player.comparator == self.primary

    def seeds_of(self, setup: Setup) -> range:
        """The seeds that every player plays on this set-up."""
        return self.own_seeds.get(setup, self.seeds)

    def seeds_for(self, group: Planned) -> range:
        """The seeds that the group plays before it stops."""
        return self.seeds_of(group[1])[: self.stops.get(group)]

    @cached_property
    def jobs(self) -> tuple[Job, ...]:
        """Every planned run: any puzzles, then each group's first seed, its second, and so on."""
        games = (
            Job(len(self.puzzles) + at, self.seeds_of(setup)[at], player, setup)
            for at in range(len(self.seeds))
            for player, setup in self.groups
            if at < len(self.seeds_for((player, setup)))
        )
        return (*self.puzzles, *games)

    @cached_property
    def places(self) -> frozenset[tuple[Player, Playable, int]]:
        """The player, set-up and seed of every planned run."""
        return frozenset(job.place for job in self.jobs)

    @cached_property
    def run_counts(self) -> RunCounts:
        """How many runs each player has on each set-up."""
        counts = Counter(job.place[:2] for job in self.puzzles)
        counts.update({group: len(self.seeds_for(group)) for group in self.groups})
        return counts

    @property
    def swept(self) -> list[tuple[Sweep, Player]]:
        """Each sweep, with each player that plays all of it."""
        return [
            (sweep, player)
            for sweep in self.sweeps
            for player in self.names
            if all((player, setup) in self.groups for setup in sweep.values)
        ]
