"""The rules of analysis. A study keeps the one it was registered under, so none ever changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

from bandit_core.analysis.estimators.adjusted import ADJUSTED, AdjustedAsIndependent
from bandit_core.analysis.estimators.estimator import PAIRED, Estimator
from bandit_core.analysis.estimators.graded import Graded
from bandit_core.analysis.verdicts.boundaries import ALPHA
from bandit_core.analysis.verdicts.design import Cell, Design, Planned
from bandit_core.worlds.setup import Setup

FULL_SEEDS = 40


def _same_setup(design: Design, one: Planned, other: Planned) -> bool:
    return one[1] == other[1]


def _same_episodes(design: Design, one: Planned, other: Planned) -> bool:
    """Whether two groups share a set-up, or are agents whose set-ups differ only in tools.

    Such agents meet the same luck, so they can be paired too.
    """
    both_agents = all(player.server and player.server.converses for player, _ in (one, other))
    return one[1] == other[1] or (both_agents and one[1].without_tools == other[1].without_tools)


def _differ_in_one_thing(design: Design, one: Planned, other: Planned) -> bool:
    """Whether two groups differ only in the plan's player, the prompt, or one tool setting."""
    if one[1] == other[1]:
        # With no plan, each is a player of its own, and all have one prompt.
        cells = product(*(design.cells.get(player, {Cell()}) for player, _ in (one, other)))
        return any(a.player == b.player or a.prompt == b.prompt for a, b in cells)
    same_agent = one[0] == other[0] and one[0].takes_tools
    same_episodes = one[1].without_tools == other[1].without_tools
    return same_agent and same_episodes and len(other[1].settings_unlike(one[1])) == 1


@dataclass(frozen=True)
class Rule:
    """An estimator, and which runs and comparisons it is applied to."""

    estimator: Estimator
    pairs: Callable[[Design, Planned, Planned], bool] = (
        _differ_in_one_thing  # which two groups are compared
    )
    compares_primary_with_itself: bool = False  # where the primary comparator is also a player
    counts_abandoned: bool = True
    second_look_alpha: float | None = None  # from `FULL_SEEDS` up; None tests it as a first look

    def second_look_level(self, seeds: int) -> float:
        """The level at which a second look on so many seeds is tested.

        It is lower on fewer seeds, so that several extensions together add little to the first 5%.
        """
        if self.second_look_alpha is None:
            return ALPHA
        return self.second_look_alpha * min(1, seeds / FULL_SEEDS)


RULES = {
    1: Rule(PAIRED, _same_setup, compares_primary_with_itself=True, counts_abandoned=False),
    2: Rule(PAIRED, _same_episodes, compares_primary_with_itself=True, counts_abandoned=False),
    3: Rule(AdjustedAsIndependent(), _same_episodes, counts_abandoned=False),
    4: Rule(PAIRED, _same_episodes),
    5: Rule(ADJUSTED, _same_episodes),
    6: Rule(Graded(), _same_episodes),
    7: Rule(PAIRED),
    8: Rule(ADJUSTED),
    9: Rule(Graded()),
    10: Rule(PAIRED, second_look_alpha=0.0075),
    11: Rule(ADJUSTED, second_look_alpha=0.0175),  # whose first look spends less than its 5%
    12: Rule(Graded(), second_look_alpha=0.0075),
}
USUAL = ADJUSTED  # where it fits: of a new plan, and of runs that belong to no study
ANALYSIS_HELP = (
    "adjusted takes the luck out, and paired leaves it in. graded adds up the moves' costs, where "
    "the rates are drawn from a Beta prior."
)


def usual_for(setups: Iterable[Setup]) -> Estimator:
    """The estimator for a new plan that names none: adjusted where it fits, or else paired."""
    return PAIRED if any(map(USUAL.why_unfit, setups)) else USUAL


def newest_rules() -> dict[str, int]:
    """For each estimator's id, the number of the rule that a new study gets."""
    return {rule.estimator.id: number for number, rule in sorted(RULES.items())}


def estimators() -> dict[str, Estimator]:
    """Today's estimators, by id."""
    return {id_: RULES[number].estimator for id_, number in newest_rules().items()}
