"""The list of comparators, and which of them play in which world."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bandit_core.policies import formulas
from bandit_core.policies.engine import engine
from bandit_core.policies.kalman import KalmanUcb
from bandit_core.policies.trackers import Discounted
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.streams import Floats

Kinds = tuple[str, ...]
CLICKS: Kinds = ("clicks",)
DRIFT: Kinds = ("drift",)
ONLY_CLICKS: Kinds = ("only clicks",)
SEGMENTS: Kinds = ("segments",)
RESTLESS: Kinds = ("restless",)


@dataclass(frozen=True)
class Told:
    """A reference line that is told the true means, and turns them into every round's scores."""

    scores: Callable[[Floats], Floats]

    def knowing(self, means: Floats) -> formulas.Policy:
        """The policy that plays from these true means, of shape (seeds, rounds, arms)."""
        truth = self.scores(means)
        return lambda seen, draws: truth[:, seen.round - 1]


@dataclass(frozen=True)
class Comparator:
    """A policy that players are compared with, its name, and the problems that it plays."""

    name: str  # exports hold it, so it is never reworded
    policy: formulas.Policy | Told
    about: str
    kinds: Kinds = CLICKS  # it plays where a set-up poses any of these problems
    reference: bool = False  # knows more than a player can, so it is a line and gets no verdict
    code: str = ""  # for one of the user's own, the hash of its file

    def plays(self, setup: Playable) -> bool:
        """Whether the comparator is meant for a kind of problem that the set-up poses."""
        return not setup.kinds.isdisjoint(self.kinds)


# Add one at the end, so that the others keep their colours.
COMPARATORS = {
    "thompson": Comparator(
        "Thompson sampling", formulas.thompson, "Plays each arm as often as it may be the best."
    ),
    "ucb1": Comparator(
        "UCB1", formulas.ucb1, "Adds a bonus for arms with few reports.", CLICKS + RESTLESS
    ),
    "thompson-2023": Comparator(
        "Thompson 2023", formulas.thompson_2023, "The original study's variant, with wide draws."
    ),
    "uniform": Comparator(
        "Uniform", formulas.uniform, "Plays any arm at random.", CLICKS + RESTLESS
    ),
    "greedy": Comparator(
        "Greedy",
        formulas.greedy,
        "Tries every arm, then plays the best-looking one.",
        CLICKS + RESTLESS,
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
    "discounted-thompson": Comparator(
        "Discounted Thompson",
        Discounted(formulas.thompson),
        "Thompson, on counts that fade.",
        DRIFT,
    ),
    "discounted-posterior-greedy": Comparator(
        "Discounted greedy",
        Discounted(formulas.posterior_greedy),
        "Posterior greedy, on counts that fade.",
        DRIFT,
    ),
    "sliding-ucb": Comparator(
        "Sliding UCB", formulas.sliding_ucb, "UCB on recent reports alone.", DRIFT + RESTLESS
    ),
    "round-robin": Comparator(
        "Round robin", formulas.round_robin, "Plays every arm in turn.", RESTLESS
    ),
    "kalman-ucb": Comparator(
        "Kalman tracker",
        KalmanUcb(),
        "Told that the means oscillate.",
        RESTLESS,
        reference=True,
    ),
    "best-fixed": Comparator(
        "Best fixed",
        Told(lambda means: np.broadcast_to(means.mean(axis=1, keepdims=True), means.shape)),
        "Told the one arm that is best overall.",
        RESTLESS,
        reference=True,
    ),
    "oracle": Comparator(
        "Oracle",
        Told(lambda means: means),
        "Told the best arm in every round.",
        RESTLESS,
        reference=True,
    ),
    "try-once-greedy": Comparator(
        "Try-once greedy",
        formulas.try_once_greedy,
        "Pulls every arm once, without waiting for its report, then plays the best-looking one.",
    ),
    "patient-bandits": Comparator(
        "PatientBandits",
        formulas.patient_bandits,
        "UCB that counts every pull at once, and allows for clicks that are still to come.",
    ),
    "corrected-thompson": Comparator(
        "Corrected Thompson",
        formulas.corrected(formulas.thompson),
        "Thompson, counting a silent pull by the chance that its click would be in by now.",
        ONLY_CLICKS,
    ),
    "corrected-posterior-greedy": Comparator(
        "Corrected greedy",
        formulas.corrected(formulas.posterior_greedy),
        "Posterior greedy, corrected in the same way.",
        ONLY_CLICKS,
    ),
    "segment-thompson": Comparator(
        "Segment Thompson",
        formulas.by_segment(formulas.thompson),
        "Thompson, on the counts of this reader's segment alone.",
        SEGMENTS,
    ),
    "segment-posterior-greedy": Comparator(
        "Segment greedy",
        formulas.by_segment(formulas.posterior_greedy),
        "Posterior greedy, on the counts of this reader's segment alone.",
        SEGMENTS,
    ),
    "linucb": Comparator(
        "LinUCB", formulas.linucb, "Optimism that shares evidence between the segments.", SEGMENTS
    ),
    "engine": Comparator(
        "Engine",
        engine,
        "Near the best possible: it allows for the horizon, delay and pending pulls.",
    ),
}
SHIPPED = dict(COMPARATORS)  # without any that a user's program adds or replaces


def is_own(id_: str) -> bool:
    """Whether the id names a function of the user's, as `module:function`, loaded or not."""
    return ":" in id_


def own_comparators() -> list[str]:
    """The ids of the user's own comparators that are loaded."""
    return list(filter(is_own, COMPARATORS))


def name_of(id_: str) -> str:
    """A comparator's name for display. One of the user's own goes by its id."""
    return id_ if is_own(id_) else COMPARATORS[id_].name


def comparators_for(setup: Playable) -> list[str]:
    """The ids of the comparators that play this set-up, reference lines included."""
    return [id_ for id_, comparator in COMPARATORS.items() if comparator.plays(setup)]


def playable(setup: Playable) -> list[str]:
    """The ids of the comparators that can be the player of a run on this set-up.

    Reference lines are left out, since they would beat the rest unfairly.
    """
    return [id_ for id_ in comparators_for(setup) if not COMPARATORS[id_].reference]
