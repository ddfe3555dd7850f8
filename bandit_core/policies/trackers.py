"""Policies with a memory. Each learns what arrived from one observation less the one before."""

from abc import ABC, abstractmethod

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy, Scores
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats


class Tracker(ABC):
    """A policy that keeps its own memory of the reports as they arrive.

    It must be shown every round once, in order: by a call, or by `remember` alone.
    """

    _before: Floats | float = 0.0

    def __call__(self, seen: Observation, draws: Draws) -> Scores:
        self.remember(seen)
        return self._scores(seen, draws)

    def remember(self, seen: Observation) -> None:
        """Learn from the reports that arrived since the last observation."""
        now = np.array([seen.trials, seen.reward])
        self._learn(now - self._before, seen.horizon)
        self._before = now

    @abstractmethod
    def _learn(self, arrived: Floats, horizon: int) -> None:
        """Update the memory from the new reports' counts and rewards, stacked in `arrived`."""

    @abstractmethod
    def _scores(self, seen: Observation, draws: Draws) -> Scores:
        """Score the arms from the memory."""


class Discounted(Tracker):
    """Any policy, on counts that fade: every arm's, every round, whether pulled or not."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._counts: Floats = np.zeros(1)

    def _learn(self, arrived: Floats, horizon: int) -> None:
        self._counts = self._counts * (1 - 4 / horizon) + arrived

    def _scores(self, seen: Observation, draws: Draws) -> Scores:
        trials, reward = self._counts
        # A late click can outlast its pull, where that was counted as a trial at once.
        trials = trials if seen.ripe is None else np.maximum(trials, reward)
        return self._policy(seen.counting(trials, reward), draws)
