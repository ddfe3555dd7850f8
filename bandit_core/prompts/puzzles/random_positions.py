"""Drawing a position for each skill, with a history from the process that the prompt states."""

import math
from collections.abc import Callable

from bandit_core.prompts.puzzles.even_rates import Position, even_rate
from bandit_core.worlds.streams import Stream

MATTERS = 0.04  # by how much a skill's fact must move the even rate, where it can go either way


class Dice:
    """Single random numbers from a seeded stream."""

    def __init__(self, purpose: str, seed: int) -> None:
        self._stream = Stream(purpose, [seed])

    def uniform(self) -> float:
        return float(self._stream.uniform(1)[0, 0])

    def happens(self, chance: float) -> bool:
        return self.uniform() < chance

    def between(self, low: int, high: int) -> int:
        """A whole number, with both ends included."""
        return low + int(self.uniform() * (high - low + 1))

    def on_a_log_scale(self, low: int, high: int) -> int:
        """The same, but each doubling is as likely as any other."""
        return int(low * ((high + 1) / low) ** self.uniform())

    def order(self, count: int) -> list[int]:
        return [int(place) for place in self._stream.permutation(count)[0]]

    def age_when_reported(self, mean_delay: int) -> int:
        return 1 + int(math.log(self.uniform()) / math.log(mean_delay / (1 + mean_delay)))

    def ages(self, count: int, youngest: int, span: int) -> list[int]:
        """Those of so many pulls, made in different rounds."""
        return sorted(youngest + place for place in self.order(max(span, count))[:count])


def _horizon(dice: Dice) -> Position | None:
    rate, pulls = dice.uniform(), dice.between(1, 8)
    clicks = sum(dice.happens(rate) for _ in range(pulls))
    return Position("horizon", clicks, pulls - clicks, rounds_left=dice.on_a_log_scale(1, 120))


def _delay(dice: Dice) -> Position | None:
    rate, delay, pulls = dice.uniform(), dice.on_a_log_scale(1, 80), dice.on_a_log_scale(1, 12)
    ages = dice.ages(pulls, 1, dice.between(pulls, 2 * pulls + 3))
    reports = sum(dice.age_when_reported(delay) <= age for age in ages)
    if not 1 <= reports <= 2:  # a well-known arm has little to teach, whatever the delay
        return None
    # With reports pending, exploring is worth little. Too many such would suit one fixed guess.
    if pulls > reports and dice.happens(0.5):
        return None
    clicks = sum(dice.happens(rate) for _ in range(reports))
    counts = clicks, reports - clicks, pulls - reports
    return Position("delay", *counts, dice.between(15, 22), (delay,))


def _only_clicks(dice: Dice, skill: str, delays: tuple[int, ...], ages: list[int]) -> Position:
    rate, delay = dice.uniform(), delays[dice.between(0, len(delays) - 1)]
    silent_ages, click_ages = [], []
    for age in ages:
        if dice.happens(rate) and (reported_at := dice.age_when_reported(delay)) <= age:
            click_ages.append(reported_at)
        else:
            silent_ages.append(age)
    return Position(
        skill,
        len(click_ages),
        mean_delays=delays,
        silent_ages=tuple(silent_ages),
        click_ages=tuple(sorted(click_ages)) if len(delays) > 1 else (),
    )


def _silence(dice: Dice) -> Position | None:
    delay, pulls = dice.between(5, 30), dice.between(4, 10)
    youngest = dice.on_a_log_scale(1, 5 * delay)
    ages = dice.ages(pulls, youngest, dice.between(pulls, pulls + youngest + 5))
    position = _only_clicks(dice, "silence", (delay,), ages)
    return position if len(position.silent_ages) >= 3 else None


def _slow(dice: Dice) -> Position | None:
    shortest = dice.between(1, 3)
    middle = shortest * dice.between(3, 5) + dice.between(0, 2)
    delays = shortest, middle, middle * dice.between(3, 5)
    ages = dice.ages(dice.between(4, 12), 1, dice.between(middle, delays[-1]))
    position = _only_clicks(dice, "slow", delays, ages)
    if not (position.clicks and len(position.silent_ages) >= 2):
        return None
    # The delay must matter: taking it for a short one has to give another answer.
    even = even_rate(position)
    as_if = (even_rate(position._replace(mean_delays=(delay,))) for delay in delays[:2])
    return position if max(abs(even - other) for other in as_if) >= MATTERS else None


def _change(dice: Dice) -> Position | None:
    one_in, rate, results = dice.between(8, 30), dice.uniform(), []
    for _ in range(dice.between(15, 40)):
        results.append(int(dice.happens(rate)))
        if dice.happens(1 / one_in):
            rate = dice.uniform()
    clicks, misses = sum(results), len(results) - sum(results)
    position = Position("change", clicks, misses, results=tuple(results), redrawn_one_in=one_in)
    unchanged = (1 + clicks) / (2 + len(results))
    return position if abs(even_rate(position) - unchanged) >= MATTERS / 4 else None


# Each gives None for a position in which its fact would hardly matter.
SKILLS: dict[str, Callable[[Dice], Position | None]] = {
    "horizon": _horizon,
    "delay": _delay,
    "silence": _silence,
    "slow": _slow,
    "change": _change,
}
