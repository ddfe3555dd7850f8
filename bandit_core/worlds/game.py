"""An episode being played."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bandit_core.worlds.episode import Episode
from bandit_core.worlds.ledger import Ledger
from bandit_core.worlds.naming import Naming, shown_names
from bandit_core.worlds.observation import History, Observation
from bandit_core.worlds.playable import Episodic, Move
from bandit_core.worlds.streams import Floats, Ints

BATCH_CELLS = 6_000_000  # seeds x rounds x arms at once, which bounds memory


class Game:
    """Plays one player on a batch of seeds, a round at a time. Live play is a batch of one."""

    def __init__(
        self,
        setup: Episodic,
        seeds: Sequence[int],
        shuffle_labels: bool = False,
        episode: Episode | None = None,
    ) -> None:
        """Start a game on the seeds' episode, or on an `episode` that is already made."""
        self.setup, self.seeds = setup, seeds
        self.episode = episode or setup.episode(seeds)
        if shuffle_labels:
            self.episode = self.episode.shuffled(seeds)
        self.played = 0
        count, horizon, arms = self.episode.means.shape
        self.rewards = np.zeros((count, horizon))
        self.choices = np.zeros((count, horizon), dtype=np.int64)
        self._rows = np.arange(count)
        self._only_clicks = setup.only_clicks
        self._pooled = Ledger(setup, count, arms)
        self.segments = self.episode.segment_by_round if setup.segments > 1 else None
        if self.segments is not None:
            self._apart = Ledger(setup, count, setup.segments * arms)

    @property
    def over(self) -> bool:
        return self.played == self.setup.horizon

    def observe(self) -> Observation:
        """What the player can see before the next pull."""
        t = self.played
        seen = self._pooled.observe(self.choices[:, max(0, t - 5) : t].copy())
        if self.segments is None:
            return seen
        reader = self.segments[:, min(t, self.setup.horizon - 1)].copy()
        return replace(seen, segment=reader, by_segment=self._apart.observe(seen.last_choices))

    def pull(self, arms: Ints) -> Ints:
        """Pull an arm for each seed. Return the round, from 1, at whose end its feedback shows."""
        t = self.played
        horizon = self.setup.horizon
        earlier = self._pooled.pulls[self._rows, arms].astype(np.int64)
        rewards, delays = self.episode.pull(t, arms, earlier)
        self.last_delays = np.where(rewards > 0, delays, horizon) if self._only_clicks else delays
        due = np.minimum(t + self.last_delays, horizon)
        self._pooled.add(arms, rewards, due)
        if self.segments is not None:
            self._apart.add(self.segments[:, t] * self.setup.arms + arms, rewards, due)
        self.choices[:, t], self.rewards[:, t] = arms, rewards
        self.played += 1
        return due + 1

    def move(self, arm: int, fallback: str | None = None) -> Move:
        """Play one round of a batch of one."""
        t = self.played
        self.pull(np.array([arm]))
        return Move(t + 1, arm, float(self.rewards[0, t]), float(self.regrets(t)[0, 0]), fallback)

    def last_feedback(self) -> float:
        """The reward that was reported in the round just played, in a batch of one."""
        return float(self._pooled.last_feedback()[0])

    def regrets(self, since: int = 0) -> Floats:
        """Each round's best true mean less the chosen arm's, with shape (seeds, rounds)."""
        means = self.episode.means[:, since : self.played]
        is_constant = means.strides[1] == 0  # one round's, broadcast over them all
        best: Floats = (means[:, :1] if is_constant else means).max(axis=2)
        return best - self.chosen_means(since)

    def chosen_means(self, since: int = 0) -> Floats:
        """The true mean of each round's chosen arm, with shape (seeds, rounds)."""
        rounds = np.arange(since, self.played)
        return self.episode.means[self._rows[:, None], rounds, self.choices[:, since : self.played]]


class LiveGame(Game):
    """A game on one seed, whose observations also hold the pulls one by one, and any names."""

    def __init__(self, setup: Episodic, seed: int, shuffle_labels: bool, naming: Naming) -> None:
        super().__init__(setup, [seed], shuffle_labels)
        self._names = shown_names(setup.names, seed, shuffle_labels, naming)
        self._segment_names = setup.segment_names if self._names else ()
        self._served = np.zeros(setup.horizon, np.int64)  # the segments of the rounds so far
        self._coming: dict[int, list[int]] = defaultdict(list)
        # Only appended to, so every observation can share them and none can see ahead.
        self._in, self._waited = np.zeros((2, setup.horizon), np.int64)
        self._paid = np.zeros(setup.horizon)
        self._count = 0

    def observe(self) -> Observation:
        arms = self.choices[0, : self.played]
        count = self._count
        parts = (arms, self._in[:count], self._paid[:count], self._waited[:count])
        for part in parts:
            part.flags.writeable = False
        history = History(*parts, None if self.segments is None else self._served[: self.played])
        return replace(
            super().observe(), history=history, names=self._names, segment_names=self._segment_names
        )

    def pull(self, arms: Ints) -> Ints:
        due = super().pull(arms)
        if self.segments is not None:
            self._served[self.played - 1] = self.segments[0, self.played - 1]
        self._coming[int(due[0])].append(self.played - 1)
        for t in self._coming.pop(self.played, []):
            self._in[self._count], self._paid[self._count] = t, self.rewards[0, t]
            self._waited[self._count] = self.played - 1 - t
            self._count += 1
        return due


def batches(setup: Episodic, seeds: Sequence[int]) -> Iterator[slice]:
    """Slice the seeds into batches that are small enough to simulate at once."""
    size = min(1_000, max(1, BATCH_CELLS // (setup.horizon * setup.arms * setup.segments)))
    return (slice(start, start + size) for start in range(0, len(seeds), size))
