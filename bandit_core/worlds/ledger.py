"""Counting pulls, and their feedback as it arrives."""

from dataclasses import replace

import numpy as np

from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.streams import Floats, Ints


class Ledger:
    """For a batch of seeds. A column is an arm, or one segment's share of an arm."""

    def __init__(self, setup: Playable, seeds: int, columns: int) -> None:
        self._horizon, self._window = setup.horizon, setup.window
        self._readers, self._rows, self._played = setup.readers_per_pull, np.arange(seeds), 0
        self.chosen = np.zeros((seeds, setup.horizon), dtype=np.int64)
        self.pulls = np.zeros((seeds, columns))
        # Each pull's reward, and the round that it is due in, with shape (rounds, seeds).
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
        """One round. `due` is the round, from 0, at whose end its feedback shows."""
        t, rows = self._played, self._rows
        self.chosen[:, t], self._rewards[t], self._due[t] = columns, rewards, due
        self._longest = max(self._longest, int(due.max(initial=0, where=due < self._horizon)) - t)
        self._count(self._arrived, t)
        if 0 < self._window <= t:
            self._count(self._aged, t - self._window)
        self.pulls[rows, columns] += 1
        self._played += 1
        if self._silent:
            self._unripe = self._silent.unripe(self._unripe, self._pulled)
            self._old += self._pulled(self._window)

    def _arriving(self, t: int) -> tuple[Ints, Ints]:
        """The round and the seed's row of each pull whose feedback is due in round t."""
        first = max(0, t - self._longest)
        rounds, rows = np.divmod(np.flatnonzero(self._due[first : t + 1] == t), len(self._rows))
        return first + rounds, rows

    def _count(self, feedback: Floats, t: int) -> None:
        """Add what is due in round t."""
        rounds, rows = self._arriving(t)
        cells = rows * self.pulls.shape[1] + self.chosen[rows, rounds]
        np.add.at(feedback[0].ravel(), cells, 1.0)
        np.add.at(feedback[1].ravel(), cells, self._rewards[rounds, rows])

    def _pulled(self, rounds_ago: int) -> Floats:
        """1 for each seed's column in that round; 0 is the round just played."""
        pulled = np.zeros_like(self.pulls)
        if rounds_ago < self._played:
            pulled[self._rows, self.chosen[:, self._played - 1 - rounds_ago]] = 1
        return pulled

    def last_feedback(self) -> Floats:
        rounds, rows = self._arriving(self._played - 1)
        return np.bincount(rows, self._rewards[rounds, rows], len(self._rows)).astype(np.float64)

    def observe(self, last_choices: Ints) -> Observation:
        seen = Observation(
            round=self._played + 1,
            horizon=self._horizon,
            pulls=self.pulls.copy(),
            reported=self._arrived[0].copy(),
            reward=self._arrived[1].copy(),
            last_choices=last_choices,
            ripe=self.pulls - self._unripe if self._silent else None,
            readers=self._readers,
            delay=self._stated_delay,
            prior=self._stated_prior,
        )
        if not self._window:
            return seen
        reported, reward = self._arrived - self._aged
        pulls = seen.pulls - (self._old if self._silent else self._aged[0])
        recent = replace(seen, pulls=pulls, reported=reported, reward=reward)
        return replace(seen, window=self._window, recent=recent)
