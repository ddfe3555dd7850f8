"""An episode being played."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bandit_core.worlds.observation import History, Observation
from bandit_core.worlds.playable import Move
from bandit_core.worlds.streams import Floats, Ints

if TYPE_CHECKING:
    from bandit_core.worlds.setup import Setup

BATCH_CELLS = 6_000_000  # seeds x rounds x arms at once, which bounds memory


class Game:
    """One player on a batch of seeds, a round at a time. Live play is the batch of one."""

    def __init__(self, setup: "Setup", seeds: Sequence[int], shuffle_labels: bool = False) -> None:
        self.setup, self.seeds = setup, seeds
        self.episode = setup.episode(seeds)
        if shuffle_labels:
            self.episode = self.episode.shuffled(seeds)
        self.played = 0
        count, horizon, arms = self.episode.means.shape
        self.choices = np.zeros((count, horizon), dtype=np.int64)
        self.rewards = np.zeros((count, horizon))
        self._rows = np.arange(count)
        self._pulls = np.zeros((count, arms))
        # Feedback is a pair (reports, reward). The slot past the horizon holds what never comes.
        self._due = np.zeros((horizon + 1, 2, count, arms))
        self._arrived = np.zeros((2, count, arms))
        self._aged = np.zeros((2, count, arms))  # arrived, and no longer recent
        # Where only clicks are reported: the pulls whose clicks may yet come, and the old pulls.
        self._silent = setup.delays if setup.only_clicks else None
        self._unripe, self._old = np.zeros((2, count, arms))

    @property
    def over(self) -> bool:
        return self.played == self.setup.horizon

    def observe(self) -> Observation:
        t, window = self.played, self.setup.window
        seen = Observation(
            round=t + 1,
            horizon=self.setup.horizon,
            pulls=self._pulls.copy(),
            reported=self._arrived[0].copy(),
            reward=self._arrived[1].copy(),
            last_choices=self.choices[:, max(0, t - 5) : t].copy(),
            ripe=self._pulls - self._unripe if self._silent else None,
        )
        if not window:
            return seen
        reported, reward = self._arrived - self._aged
        pulls = seen.pulls - (self._old if self._silent else self._aged[0])
        recent = replace(seen, pulls=pulls, reported=reported, reward=reward)
        return replace(seen, window=window, recent=recent)

    def pull(self, arms: Ints) -> Ints:
        """Play one round: an arm for each seed. Gives the rounds after which its feedback shows."""
        t, rows = self.played, self._rows
        earlier = self._pulls[rows, arms]
        rewards, delays = self.episode.pull(t, arms, earlier.astype(np.int64))
        if self._silent:
            delays = np.where(rewards > 0, delays, self.setup.horizon)
        self.last_delays, due = delays, np.minimum(t + delays, self.setup.horizon)
        self._due[due, 0, rows, arms] += 1
        self._due[due, 1, rows, arms] += rewards
        self._arrived += self._due[t]
        if 0 < self.setup.window <= t:
            self._aged += self._due[t - self.setup.window]
        self._pulls[rows, arms] = earlier + 1
        self.choices[:, t], self.rewards[:, t] = arms, rewards
        self.played += 1
        if self._silent:
            self._unripe = self._silent.unripe(self._unripe, self._pulled)
            self._old += self._pulled(self.setup.window)
        return due + 1

    def _pulled(self, rounds_ago: int) -> Floats:
        """1 for each seed's arm in that round; 0 is the round just played."""
        pulled = np.zeros_like(self._pulls)
        if rounds_ago < self.played:
            pulled[self._rows, self.choices[:, self.played - 1 - rounds_ago]] = 1
        return pulled

    def move(self, arm: int, fallback: str | None = None) -> Move:
        """Play one round of a batch of one."""
        t = self.played
        self.pull(np.array([arm]))
        return Move(t + 1, arm, float(self.rewards[0, t]), float(self.regrets(t)[0, 0]), fallback)

    def last_feedback(self) -> float:
        return float(self._due[self.played - 1, 1, 0].sum())

    def regrets(self, since: int = 0) -> Floats:
        """Each round's best true mean less the chosen arm's, with shape (seeds, rounds)."""
        rounds, means = np.arange(since, self.played), self.episode.means
        chosen = means[self._rows[:, None], rounds, self.choices[:, since : self.played]]
        regrets: Floats = means[:, since : self.played].max(axis=2) - chosen
        return regrets


class LiveGame(Game):
    """A batch of one, whose player is also shown its pulls one by one."""

    def __init__(self, setup: "Setup", seed: int, shuffle_labels: bool = False) -> None:
        super().__init__(setup, [seed], shuffle_labels)
        self._coming: dict[int, list[int]] = defaultdict(list)
        # Only appended to, so every observation can share them and none can see ahead.
        self._in, self._paid = np.zeros(setup.horizon, np.int64), np.zeros(setup.horizon)
        self._count = 0

    def observe(self) -> Observation:
        parts = (self.choices[0, : self.played], self._in[: self._count], self._paid[: self._count])
        for part in parts:
            part.flags.writeable = False
        return replace(super().observe(), history=History(*parts))

    def pull(self, arms: Ints) -> Ints:
        due = super().pull(arms)
        self._coming[int(due[0])].append(self.played - 1)
        for t in self._coming.pop(self.played, []):
            self._in[self._count], self._paid[self._count] = t, self.rewards[0, t]
            self._count += 1
        return due


def batches(setup: "Setup", seeds: Sequence[int]) -> Iterator[slice]:
    size = min(1_000, max(1, BATCH_CELLS // (setup.horizon * setup.arms)))
    return (slice(start, start + size) for start in range(0, len(seeds), size))
