"""Policies with a memory. Each learns what arrived from one observation less the one before."""

from dataclasses import replace

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy, Scores
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats


class Arrivals:
    def __init__(self) -> None:
        self._before: Floats | float = 0.0

    def since_last_round(self, seen: Observation) -> Floats:
        """New reports and their reward, stacked."""
        now = np.stack([seen.reported, seen.reward])
        arrived, self._before = now - self._before, now
        return arrived


class Discounted:
    """Any policy, on counts that fade: every arm's, every round, whether pulled or not."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._arrivals = policy, Arrivals()
        self._counts: Floats = np.zeros(1)

    def __call__(self, seen: Observation, draws: Draws) -> Scores:
        self._counts = self._counts * (1 - 4 / seen.horizon) + self._arrivals.since_last_round(seen)
        return self._policy(replace(seen, reported=self._counts[0], reward=self._counts[1]), draws)


class KalmanUcb:
    """Tracks each arm as a level plus a damped oscillator, and plays its mean + 1 sd."""

    PERIODS, DAMPING, NOISE = 2.5, 1.5, 0.25  # the first two are over the whole horizon
    PRIOR_MEAN, PRIOR_VARIANCE = (0.3, 0.0, 0.0), (0.05, 0.42, 0.42)
    SEEN = np.array([1.0, 1.0, 0.0])  # a sample is the level plus the oscillator's position

    def __init__(self) -> None:
        self._arrivals = Arrivals()
        self._state: Floats = np.array(self.PRIOR_MEAN)
        self._covariance: Floats = np.diag(self.PRIOR_VARIANCE)

    def __call__(self, seen: Observation, draws: Draws) -> Scores:
        pulled, sample = self._arrivals.since_last_round(seen)
        link = self._covariance @ self.SEEN
        gain = link * (pulled / (link @ self.SEEN + self.NOISE))[..., None]
        state = self._state + gain * (sample - self._state @ self.SEEN)[..., None]
        covariance = self._covariance - gain[..., :, None] * link[..., None, :]

        angle = 2 * np.pi * self.PERIODS / seen.horizon
        kept = np.exp(-self.DAMPING / seen.horizon)
        cos, sin = kept * np.cos(angle), kept * np.sin(angle)
        step = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
        refill = np.diag(np.multiply(self.PRIOR_VARIANCE, [0, 1 - kept**2, 1 - kept**2]))
        self._state, self._covariance = state @ step.T, step @ covariance @ step.T + refill
        scores: Scores = self._state @ self.SEEN + np.sqrt(self._covariance @ self.SEEN @ self.SEEN)
        return scores
