"""All that a player sees. It cannot express a true mean, or tell late feedback from lost."""

from dataclasses import dataclass

import numpy as np

from bandit_core.worlds.streams import Flags, Floats, Ints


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

    @property
    def rounds_left(self) -> int:
        """Counting this one."""
        return self.horizon - self.round + 1

    @property
    def pending(self) -> Floats:
        """Late and lost feedback, which no player can tell apart."""
        return self.pulls - self.reported

    @property
    def mean(self) -> Floats:
        """The reward of a reported pull; 0 where there is none."""
        return self.reward / np.where(self.reported > 0, self.reported, 1)

    @property
    def best_looking(self) -> Flags:
        """The arms with the highest mean among those that have a report."""
        means = np.where(self.reported > 0, self.mean, -np.inf)
        best: Flags = (self.reported > 0) & (means == means.max(axis=1, keepdims=True))
        return best
