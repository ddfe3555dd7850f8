"""Counting pulls, and their feedback as it arrives."""

import numpy as np

from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.streams import Floats, Ints


class Ledger:
    """Counts the pulls and the feedback so far, for a batch of seeds.

    A column is an arm, or one segment's share of an arm.
    """

    def __init__(self, setup: Playable, seeds: int, columns: int) -> None:
        self._horizon, self._window = setup.horizon, setup.window
        self._readers = setup.readers_per_pull
        self._seeds = seeds
        self._played = 0
        self.pulls = np.zeros((seeds, columns))
        self._first_cells = np.arange(seeds) * columns  # a cell is a place in the flattened counts
        # Each pull's cell, its reward and the round that it is due in, with shape (rounds, seeds).
        self._cells = np.zeros((setup.horizon, seeds), dtype=np.int32)
        self._rewards = np.zeros((setup.horizon, seeds))
        self._due = np.zeros((setup.horizon, seeds), dtype=np.int16)
        self._longest = 0  # of the delays that end within the episode
        # Feedback is a pair (reports, reward).
        self._arrived = np.zeros((2, seeds, columns))
        self._aged = np.zeros((2, seeds, columns))  # arrived, and no longer recent
        # Where only clicks are reported: the pulls whose clicks may yet come, and the old pulls.
        self._silent = setup.delays if setup.only_clicks else None
        self._unripe, self._old = np.zeros((2, seeds, columns))
        self._stated_delay = setup.delays if setup.states_rules else self._silent
        self._stated_prior = setup.prior if setup.states_rules else None

    def add(self, columns: Ints, rewards: Floats, due: Ints) -> None:
        """Record a round's pulls. `due` is the round, from 0, at whose end feedback shows."""
        t = self._played
        cells = self._first_cells + columns
        self._cells[t], self._rewards[t], self._due[t] = cells, rewards, due
        self._longest = max(self._longest, int((due * (due < self._horizon)).max()) - t)
        self._count(self._arrived, t)
        if 0 < self._window <= t:
            self._count(self._aged, t - self._window)
        self.pulls.ravel()[cells] += 1
        self._played += 1
        if self._silent:
            self._unripe = self._silent.unripe(self._unripe, self._pulled)
            self._old += self._pulled(self._window)

    def _arriving(self, t: int) -> tuple[Ints, Floats]:
        """The cell and the reward of each pull whose feedback is due in round t."""
        rounds = slice(max(0, t - self._longest), t + 1)
        [pulls] = (self._due[rounds].ravel() == t).nonzero()
        return self._cells[rounds].take(pulls).astype(np.int64), self._rewards[rounds].take(pulls)

    def _count(self, feedback: Floats, t: int) -> None:
        """Add the reports and rewards that are due in round t to `feedback`, in place."""
        cells, rewards = self._arriving(t)
        np.add.at(feedback[0].ravel(), cells, 1.0)
        np.add.at(feedback[1].ravel(), cells, rewards)

    def _pulled(self, rounds_ago: int) -> Floats:
        """Mark with 1 the column that each seed pulled so long ago; 0 is the latest round."""
        pulled = np.zeros_like(self.pulls)
        if rounds_ago < self._played:
            pulled.ravel()[self._cells[self._played - 1 - rounds_ago]] = 1
        return pulled

    def last_feedback(self) -> Floats:
        """Each seed's total reward that was reported in the round just played."""
        cells, rewards = self._arriving(self._played - 1)
        return np.bincount(cells // self.pulls.shape[1], rewards, self._seeds).astype(np.float64)

    def observe(self, last_choices: Ints) -> Observation:
        """Copy the counts so far into the `Observation` for the next round."""

        def seeing(pulls: Floats, feedback: Floats, recent: Observation | None) -> Observation:
            return Observation(
                round=self._played + 1,
                horizon=self._horizon,
                pulls=pulls,
                reported=feedback[0],
                reward=feedback[1],
                last_choices=last_choices,
                window=self._window if recent else 0,
                recent=recent,
                ripe=ripe,
                readers=self._readers,
                delay=self._stated_delay,
                prior=self._stated_prior,
            )

        ripe = self.pulls - self._unripe if self._silent else None
        recent = None
        if self._window:
            old = self._old if self._silent else self._aged[0]
            recent = seeing(self.pulls - old, self._arrived - self._aged, None)
        return seeing(self.pulls.copy(), self._arrived.copy(), recent)
