"""All that a player sees. It cannot express a true mean, or tell late feedback from lost."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.streams import Flags, Floats, Ints


@dataclass(frozen=True)
class History:
    """One seed's pulls, one by one. It holds only what has arrived."""

    arms: Ints  # by round
    arrived: Ints  # the rounds, from 0, whose feedback is in, in the order that it came
    rewards: Floats  # that feedback
    delays: Ints  # the rounds that each of them took to come
    segments: Ints | None = None  # of each round's reader, where there are several

    @property
    def by_round(self) -> Floats:
        """Each pull's reward, and NaN while it is pending."""
        rewards = np.full(len(self.arms), np.nan)
        rewards[self.arrived] = self.rewards
        return rewards

    def pending_ages(self, arm: int) -> Ints:
        """The ages of an arm's pending pulls, youngest first. The latest pull is 1 round old."""
        pending = (self.arms == arm) & np.isnan(self.by_round)
        return np.flatnonzero(pending[::-1]) + 1


@dataclass(frozen=True)
class Observation:
    """What a player knows before a round, for a batch of seeds. Counts are (seeds, arms)."""

    round: int  # from 1
    horizon: int
    pulls: Floats
    reported: Floats  # pulls whose feedback has arrived
    reward: Floats  # the sum of that feedback: clicks, in a click world
    last_choices: Ints  # (seeds, up to 5), oldest first
    window: int = 0
    # The same, less the pulls that were reported more than `window` rounds ago.
    recent: "Observation | None" = None
    # Where only clicks are reported: each pull, counted by the chance that its click is in by now.
    ripe: Floats | None = None
    history: History | None = None  # in live play, which is a batch of one
    readers: int = 1  # that each pull is shown to
    # Where readers come in segments: this round's, by seed, and the same counts kept apart by
    # segment, with shape (seeds, segments x arms).
    segment: Ints | None = None
    by_segment: "Observation | None" = None
    # In live play, for a player that is shown them.
    names: tuple[str, ...] = ()
    segment_names: tuple[str, ...] = ()
    # Where the prompt states them: the delay, which is then the same on every arm, and the shapes
    # of the Beta distribution that the rates were drawn from.
    delay: Delay | None = None
    prior: tuple[float, float] | None = None
    # In a puzzle: the means that an unknown geometric delay is equally likely to have, and the
    # chance after each round that the uncertain arm's rate is drawn again.
    possible_delays: tuple[int, ...] = ()
    redraw_chance: float = 0

    @property
    def rounds_left(self) -> int:
        """The rounds still to play, counting this one."""
        return self.horizon - self.round + 1

    @property
    def pending(self) -> Floats:
        """The pulls with no feedback yet. No player can tell the late from the lost."""
        return self.pulls - self.reported

    @property
    def trials(self) -> Floats:
        """The readers that `reward` is out of. With only clicks reported, silence is a miss."""
        if self.ripe is not None:
            return np.maximum(self.pulls * self.readers, self.reward)
        return self.reported if self.readers == 1 else self.reported * self.readers

    @property
    def mean(self) -> Floats:
        """Each arm's mean reward for one trial, or 0 where it has had no trial."""
        trials = self.trials
        return self.reward / np.where(trials > 0, trials, 1)

    @property
    def best_looking(self) -> Flags:
        """The arms with the highest mean among those that have a trial."""
        means = np.where(self.trials > 0, self.mean, -np.inf)
        best: Flags = (self.trials > 0) & (means == means.max(axis=1, keepdims=True))
        return best

    def counting(self, trials: Floats, reward: Floats | None = None) -> Self:
        """Copy it with these counts in place of its own, so that a policy can build on another."""
        reward = self.reward if reward is None else reward
        return replace(self, reported=trials, reward=reward, ripe=None, readers=1)

    @property
    def segments(self) -> int:
        return self.by_segment.pulls.shape[1] // self.pulls.shape[1] if self.by_segment else 1

    def in_segment(self, segment: Ints | None = None) -> "Observation":
        """The counts of one segment for each seed: by default, that of this round's reader."""
        segment = self.segment if segment is None else segment
        if not self.by_segment or segment is None:
            return self
        arms = self.pulls.shape[1]
        return self.by_segment._columns(segment[:, None] * arms + np.arange(arms))

    def _columns(self, columns: Ints) -> Self:
        def take(counts: Floats) -> Floats:
            return np.take_along_axis(counts, columns, axis=1)

        return replace(
            self,
            pulls=take(self.pulls),
            reported=take(self.reported),
            reward=take(self.reward),
            recent=self.recent and self.recent._columns(columns),
            ripe=None if self.ripe is None else take(self.ripe),
        )
