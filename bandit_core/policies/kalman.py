"""A reference line for restless machines, which is told that the means oscillate."""

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Scores
from bandit_core.policies.trackers import Tracker
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats


class KalmanUcb(Tracker):
    """Tracks each arm as a level plus a damped oscillator, and plays its mean + 1 sd."""

    PERIODS, DAMPING, NOISE = 2.5, 1.5, 0.25  # the first two are over the whole horizon
    PRIOR_MEAN, PRIOR_VARIANCE = (0.3, 0.0, 0.0), (0.05, 0.42, 0.42)
    SEEN = np.array([1.0, 1.0, 0.0])  # a sample is the level plus the oscillator's position

    def __init__(self) -> None:
        self._state: Floats = np.array(self.PRIOR_MEAN)
        self._covariance: Floats = np.diag(self.PRIOR_VARIANCE)

    def _learn(self, arrived: Floats, horizon: int) -> None:
        pulled, sample = arrived
        link = self._covariance @ self.SEEN
        gain = link * (pulled / (link @ self.SEEN + self.NOISE))[..., None]
        state = self._state + gain * (sample - self._state @ self.SEEN)[..., None]
        covariance = self._covariance - gain[..., :, None] * link[..., None, :]

        angle = 2 * np.pi * self.PERIODS / horizon
        kept = np.exp(-self.DAMPING / horizon)
        cos, sin = kept * np.cos(angle), kept * np.sin(angle)
        step = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
        refill = np.diag(np.multiply(self.PRIOR_VARIANCE, [0, 1 - kept**2, 1 - kept**2]))
        self._state, self._covariance = state @ step.T, step @ covariance @ step.T + refill

    def _scores(self, seen: Observation, draws: Draws) -> Scores:
        scores: Scores = self._state @ self.SEEN + np.sqrt(self._covariance @ self.SEEN @ self.SEEN)
        return scores
