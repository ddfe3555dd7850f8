"""One puzzle, and the `Observation` that a player is given of it."""

from typing import NamedTuple

import numpy as np

from bandit_core.prompts.puzzles.even_rates import Position, gain_from_exploring
from bandit_core.worlds.observation import History, Observation
from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.parts.drawn_rates import UNIFORM
from bandit_core.worlds.streams import Floats

KNOWN_REPORTS = 100_000  # which stand for a rate that is known


class Puzzle(NamedTuple):
    """The known rate lies a margin below the uncertain arm's even rate, or a margin above."""

    position: Position
    even_at: float
    margin: float
    below: bool
    known_arm: int
    pair: int  # the same for the two puzzles of one position

    @property
    def known_rate(self) -> float:
        return round(self.even_at + (-self.margin if self.below else self.margin), 3)

    @property
    def uncertain_arm(self) -> int:
        return 1 - self.known_arm

    @property
    def best(self) -> int:
        return self.uncertain_arm if self.below else self.known_arm

    @property
    def costs(self) -> list[float]:
        """The expected clicks that a pull of each arm loses, with the best play afterwards."""
        lost = round(abs(gain_from_exploring(self.known_rate, self.position)), 6)
        return [0.0 if arm == self.best else lost for arm in (0, 1)]

    @property
    def seen(self) -> Observation:
        position = self.position
        reported = position.clicks + position.misses
        pulls = reported + position.pending + len(position.silent_ages)
        round_ = KNOWN_REPORTS + pulls + 1
        ripe = self._by_arm(KNOWN_REPORTS, _ripe(position)) if position.silent_ages else None
        return Observation(
            round=round_,
            horizon=round_ + position.rounds_left - 1,
            pulls=self._by_arm(KNOWN_REPORTS, pulls),
            reported=self._by_arm(KNOWN_REPORTS, reported),
            reward=self._by_arm(round(KNOWN_REPORTS * self.known_rate), position.clicks),
            last_choices=np.zeros((1, 0), np.int64),
            ripe=ripe,
            history=self._history(),
            delay=_delay(position),
            prior=UNIFORM,
            possible_delays=position.mean_delays if position.mean_delays[1:] else (),
            redraw_chance=position.redrawn_one_in and 1 / position.redrawn_one_in,
        )

    def _by_arm(self, known: float, uncertain: float) -> Floats:
        counts = np.full((1, 2), float(uncertain))
        counts[0, self.known_arm] = known
        return counts

    def _history(self) -> History | None:
        """The uncertain arm's pulls, where their order or ages are stated.

        Its clicks come first, since their rounds are not stated. The known arm fills the rounds
        between its silent pulls, and pays its rate there.
        """
        position = self.position
        if not (position.results or position.silent_ages):
            return None
        ages = range(max(position.silent_ages, default=0), 0, -1)
        later = [np.nan if age in position.silent_ages else self.known_rate for age in ages]
        earlier = position.results or (1,) * position.clicks
        rewards = np.array([*earlier, *later], np.float64)
        arms = np.where(rewards == self.known_rate, self.known_arm, self.uncertain_arm)
        arrived = np.flatnonzero(~np.isnan(rewards))
        delays = np.zeros_like(arrived)
        delays[: len(position.click_ages)] = np.array(position.click_ages) - 1
        return History(arms, arrived, rewards[arrived], delays)


def _ripe(position: Position) -> float:
    """Each click, and each silent pull by the chance that a click of its would be in by now."""
    delays = np.array(position.mean_delays)[:, None]
    due = 1 - (delays / (1 + delays)) ** np.array(position.silent_ages)
    return position.clicks + float(due.mean(axis=0).sum())


def _delay(position: Position) -> Delay | None:
    match position.mean_delays:
        case ():
            return Delay(delay="instant")
        case (mean,):
            feedback = "clicks" if position.silent_ages else "all"
            return Delay(delay="geometric", mean_delay=mean, feedback=feedback)
    return None
