"""The known ways of playing that a diagnosis looks for. No stored number depends on this list."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from bandit_core.analysis.intervals import tidy
from bandit_core.analysis.twins.choices import TWIN_POLICIES, KnownPolicy
from bandit_core.analysis.twins.exact_chances import chance_of_highest, thompson_chances
from bandit_core.policies import formulas
from bandit_core.policies.comparators import CLICKS, COMPARATORS, RESTLESS
from bandit_core.policies.draws import Draws
from bandit_core.policies.engine import engine
from bandit_core.policies.trackers import Discounted
from bandit_core.prompts.probes import Question
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

REFERENCES = ("greedy", "thompson", "engine")  # whose effects stand beside a player's probes

MOST_POINTS = 4_096  # of a grid


def _thompson(seen: Observation, draws: Draws) -> Floats:
    """Thompson sampling's probability of each arm, on a grid fine enough for every posterior.

    Many readers make the posteriors very narrow.
    """
    points = np.clip(np.pi * np.sqrt(seen.trials.max()), 96, MOST_POINTS)
    return thompson_chances(seen, draws, int(points))


def _thompson_2023(seen: Observation, draws: Draws) -> Floats:
    """The probability that `formulas.thompson_2023` chooses each arm, worked out on a grid."""
    mean, sd = (moment[:, :, None] for moment in formulas.normal_posterior(seen))
    grid = np.linspace((mean - 4 * sd).min(), (mean + 4 * sd).max(), 256)
    return chance_of_highest(-(((grid - mean) / sd) ** 2) / 2)


_THOMPSON_FORMS: dict[str, formulas.Policy] = {
    "thompson": _thompson,
    "discounted-thompson": Discounted(_thompson),
    "corrected-thompson": formulas.corrected(_thompson),
    "segment-thompson": formulas.by_segment(_thompson),
}
CANDIDATES = {
    **TWIN_POLICIES,
    **{
        id_: replace(TWIN_POLICIES[id_], chances=chances)
        for id_, chances in _THOMPSON_FORMS.items()
    },
    "thompson-2023": KnownPolicy(formulas.thompson_2023, chances=_thompson_2023),
    "uniform": KnownPolicy(formulas.uniform, CLICKS + RESTLESS),
    "patient-bandits": KnownPolicy(formulas.patient_bandits, reads_pending=True),
    "repeat-last": KnownPolicy(formulas.repeat_last, CLICKS + RESTLESS),
    "engine": KnownPolicy(engine, kinds=()),  # for probes alone
}
WIN_STAY, COMMITS, SOFTMAX = "win-stay-lose-shift", "explore-then-commit", "softmax"


@dataclass(frozen=True)
class Description:
    """A candidate's name on a page, and a sentence on how it plays."""

    name: str
    about: str


DESCRIPTIONS = {
    id_: Description(comparator.name, comparator.about) for id_, comparator in COMPARATORS.items()
} | {
    "pending-as-miss": Description(
        "Pending as miss", "Greedy, counting a pending pull as no click."
    ),
    "repeat-last": Description("Repeat last", "Plays its last arm again."),
    WIN_STAY: Description(
        "Win-stay lose-shift", "Stays on its arm until a bad report, and then moves."
    ),
    SOFTMAX: Description("Softmax", "Chooses at random, but more often the arms that look better."),
    COMMITS: Description(
        "Explore-then-commit", "Tries every arm a few times, and then keeps to one."
    ),
}


def candidates(setup: Setup) -> list[str]:
    """The ids of the known policies that apply to this set-up, in tie-breaking order."""
    playing = (id_ for id_ in DESCRIPTIONS if id_ in CANDIDATES and CANDIDATES[id_].plays(setup))
    return [id_ for id_ in playing if id_ != "try-once-greedy"]  # which counts as a form of greedy


def would_have_played(setup: Setup, states: list[Observation]) -> dict[str, Floats]:
    """Each candidate's probability of each arm in a run's last state, with shape (arms,)."""
    fresh = {id_: deepcopy(CANDIDATES[id_]) for id_ in candidates(setup)}
    return {id_: known.chances_in(states[-1], states[:-1])[0] for id_, known in fresh.items()}


def expected_effects(policy: str, questions: Sequence[Question]) -> dict[str, float]:
    """The effect that each probe would show if this known policy answered the questions."""
    known = CANDIDATES[policy]
    signed = defaultdict(list)
    for question in questions:
        chance = known.chances_in(question.seen)[0, list(question.counted)].sum()
        signed[question.probe].append(chance if question.first else -chance)
    return {id_: tidy(2 * np.mean(chances)) for id_, chances in signed.items()}
