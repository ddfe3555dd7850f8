"""The list of comparators, and which of them play in which world."""

from dataclasses import dataclass

from bandit_core.policies import formulas
from bandit_core.worlds.episode import Setup


@dataclass(frozen=True)
class Comparator:
    name: str
    policy: formulas.Policy
    about: str
    worlds: tuple[str, ...] = ("clicks",)


COMPARATORS = {
    "thompson": Comparator(
        "Thompson sampling", formulas.thompson, "Plays each arm as often as it may be the best."
    ),
    "ucb1": Comparator("UCB1", formulas.ucb1, "Adds a bonus for arms with few reports."),
    "thompson-2023": Comparator(
        "Thompson 2023", formulas.thompson_2023, "The original study's variant, with wide draws."
    ),
    "uniform": Comparator("Uniform", formulas.uniform, "Plays any arm at random."),
    "greedy": Comparator(
        "Greedy", formulas.greedy, "Tries every arm, then plays the best-looking one."
    ),
    "posterior-greedy": Comparator(
        "Posterior greedy", formulas.posterior_greedy, "Greedy, with every arm starting at 50%."
    ),
    "gittins": Comparator(
        "Gittins index", formulas.gittins, "Explores only while enough rounds are left."
    ),
    "most-pending": Comparator(
        "Most pending", formulas.most_pending, "Follows pending pulls, and never reads a click."
    ),
}


def comparators_for(setup: Setup) -> list[str]:
    return [id_ for id_, comparator in COMPARATORS.items() if setup.world in comparator.worlds]


def headline(setup: Setup) -> list[str]:
    """The customary bar: the first two that are listed for this world."""
    return comparators_for(setup)[:2]
