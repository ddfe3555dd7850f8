"""An episode being played."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bandit_core.worlds.episode import Setup
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats, Ints, Stream

BATCH_CELLS = 6_000_000  # seeds x rounds x arms at once, which bounds memory


@dataclass(frozen=True)
class Move:
    round: int
    arm: int
    reward: float
    regret: float
    fallback: str | None = None  # why the fallback played, where it did


class Game:
    """One player on a batch of seeds, a round at a time. Live play is the batch of one."""

    def __init__(self, setup: Setup, seeds: Sequence[int], shuffle_labels: bool = False) -> None:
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

    @property
    def over(self) -> bool:
        return self.played == self.setup.horizon

    def observe(self) -> Observation:
        t, window = self.played, self.setup.window
        seen = self.episode.posed(t) or Observation(
            round=t + 1,
            horizon=self.setup.horizon,
            pulls=self._pulls.copy(),
            reported=self._arrived[0].copy(),
            reward=self._arrived[1].copy(),
            last_choices=self.choices[:, max(0, t - 5) : t].copy(),
        )
        if not window:
            return seen
        reported, reward = self._arrived - self._aged
        return replace(seen, window=window, recent=replace(seen, reported=reported, reward=reward))

    def pull(self, arms: Ints) -> Ints:
        """Play one round: an arm for each seed. Gives the rounds after which its feedback shows."""
        t, rows = self.played, self._rows
        earlier = self._pulls[rows, arms]
        rewards, delays = self.episode.pull(t, arms, earlier.astype(np.int64))
        due = np.minimum(t + delays, self.setup.horizon)
        self._due[due, 0, rows, arms] += 1
        self._due[due, 1, rows, arms] += rewards
        self._arrived += self._due[t]
        if 0 < self.setup.window <= t:
            self._aged += self._due[t - self.setup.window]
        self._pulls[rows, arms] = earlier + 1
        self.choices[:, t], self.rewards[:, t] = arms, rewards
        self.played += 1
        return due + 1

    def move(self, arm: int, fallback: str | None = None) -> Move:
        """Play one round of a batch of one."""
        t = self.played
        self.pull(np.array([arm]))
        return Move(t + 1, arm, float(self.rewards[0, t]), float(self.regrets(t)[0, 0]), fallback)

    def fallback_move(self, why: str) -> Move:
        """A uniformly random arm, for a player that gave none."""
        return self.move(int(self._fallback_arms[0, self.played]), fallback=why)

    @cached_property
    def _fallback_arms(self) -> Ints:
        return Stream("fallback", self.seeds).integers(self.setup.arms, self.setup.horizon)

    def regrets(self, since: int = 0) -> Floats:
        """Each round's best true mean less the chosen arm's, with shape (seeds, rounds)."""
        rounds, means = np.arange(since, self.played), self.episode.means
        chosen = means[self._rows[:, None], rounds, self.choices[:, since : self.played]]
        regrets: Floats = means[:, since : self.played].max(axis=2) - chosen
        return regrets


def batches(setup: Setup, seeds: Sequence[int]) -> Iterator[slice]:
    size = min(1_000, max(1, BATCH_CELLS // (setup.horizon * setup.arms)))
    return (slice(start, start + size) for start in range(0, len(seeds), size))
