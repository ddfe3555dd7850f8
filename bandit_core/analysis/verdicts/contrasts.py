"""What a study tests: differences between two sides, and slopes. Together they are one family."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import scipy

from bandit_core.analysis.estimators.estimator import Difference
from bandit_core.analysis.intervals import MIN_SEEDS, Paired, Verdict
from bandit_core.analysis.verdicts.boundaries import ALPHA
from bandit_core.analysis.verdicts.design import Planned
from bandit_core.worlds.setup import Setup


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A planned test of a weighted sum of groups' regrets."""

    name: str
    groups: tuple[Planned, ...]
    difference: Difference | None  # by the study's estimator; None until its groups share a seed
    holm_p: float = 1
    second_look: bool = False  # some of its runs had been seen before this test was planned
    level: float = ALPHA  # of its test, before any correction for the others

    @property
    def p_value(self) -> float:
        """The p-value, scaled so that 0.05 stands for its level, before any correction.

        With no data it is 1, so that a failed player helps no other.
        """
        return min(1.0, self.difference.p_value * (ALPHA / self.level)) if self.difference else 1.0

    @property
    def verdict(self) -> Verdict:
        """The difference's verdict, which is "open" unless Holm's p-value is below 0.05."""
        verdict = self.difference.verdict if self.difference else "too few seeds"
        return "open" if verdict in ("beats", "loses to") and self.holm_p >= ALPHA else verdict

    @property
    def settled(self) -> bool:
        """Whether the verdict is for one side."""
        return self.verdict in ("beats", "loses to")

    def as_a_second_look(self, level_on: Callable[[int], float]) -> Self:
        """A copy marked as a second look, and tested at the level `level_on(seeds)`.

        Its intervals are widened to match.
        """
        seeds = len(self.difference.differences) if self.difference else 0
        if seeds < MIN_SEEDS:
            return replace(self, second_look=True)
        level = level_on(seeds)
        stricter, usual = scipy.special.stdtrit(seeds - 1, [1 - level / 2, 1 - ALPHA / 2])
        return replace(self.widened(float(stricter / usual)), second_look=True, level=level)

    def widened(self, factor: float) -> Self:
        """A copy whose intervals are `factor` times as wide."""
        return replace(self, difference=self.difference and self.difference.widened(factor))


@dataclass(frozen=True, kw_only=True)
class Comparison(Contrast):
    """A player against a comparator or its control, or against another player."""

    player: str
    rival: str
    comparator: str = ""  # the rival's id, where it is no group
    rival_tools: str = ""  # how they differ from the player's, where they do
    paired: Paired | None  # with the luck left in

    @property
    def setup(self) -> Setup:
        """The set-up that the player played."""
        return self.groups[0][1]

    @property
    def against(self) -> str:
        """The rival's name, with its tools where they differ from the player's."""
        return f"{self.rival} with {self.rival_tools}" if self.rival_tools else self.rival

    def widened(self, factor: float) -> Self:
        """A copy whose intervals, the paired ones too, are `factor` times as wide."""
        return replace(super().widened(factor), paired=self.paired and self.paired.widened(factor))
