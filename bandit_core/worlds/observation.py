"""All that a player sees. It cannot express a true mean, or tell late feedback from lost."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bandit_core.worlds.streams import Flags, Floats, Ints


@dataclass(frozen=True)
class History:
    """One seed's pulls, one by one. It holds only what has arrived."""

    arms: Ints  # by round
    arrived: Ints  # the rounds, from 0, whose feedback is in, in the order that it came
    rewards: Floats  # that feedback

    @property
    def by_round(self) -> Floats:
        """Each pull's reward, and NaN while it is pending."""
        rewards = np.full(len(self.arms), np.nan)
        rewards[self.arrived] = self.rewards
        return rewards

    def pending_ages(self, arm: int) -> Ints:
        """Youngest first. The pull of the round before is 1 round old."""
        pending = (self.arms == arm) & np.isnan(self.by_round)
        return np.flatnonzero(pending[::-1]) + 1


@dataclass(frozen=True)
class Observation:
    """Counts have shape (seeds, arms)."""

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

    @property
    def rounds_left(self) -> int:
        """Counting this one."""
        return self.horizon - self.round + 1

    @property
    def pending(self) -> Floats:
        """Late and lost feedback, which no player can tell apart."""
        return self.pulls - self.reported

    @property
    def trials(self) -> Floats:
        """What `reward` is out of. Where a miss is never reported, silence counts as one."""
        return self.reported if self.ripe is None else np.maximum(self.pulls, self.reward)

    @property
    def mean(self) -> Floats:
        """The reward of a trial; 0 where there is none."""
        trials = self.trials
        return self.reward / np.where(trials > 0, trials, 1)

    @property
    def best_looking(self) -> Flags:
        """The arms with the highest mean among those that have a trial."""
        means = np.where(self.trials > 0, self.mean, -np.inf)
        best: Flags = (self.trials > 0) & (means == means.max(axis=1, keepdims=True))
        return best

    def counting(self, trials: Floats, reward: Floats | None = None) -> Self:
        """As if these were the counts, so that one policy can be built on another."""
        reward = self.reward if reward is None else reward
        return replace(self, reported=trials, reward=reward, ripe=None)
