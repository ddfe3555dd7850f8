"""Which known policy a run behaves like, by the likelihood of its choices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.policies.chances import Chances, candidates
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

LAPSES = np.append(0.002, np.linspace(0.01, 1, 100))  # never 0, so that no choice is impossible
CLEAR_LEAD = 3.0  # in log-likelihood: the choices are 20 times as likely
MOST_LAPSES = 0.5  # a policy that needs more explains less than chance does
MIN_CHOICES = 10


@dataclass(frozen=True)
class Fit:
    candidate: str
    lapse: float  # the fitted share of uniformly random choices
    by_round: Floats  # log-likelihood over uniform play's

    @property
    def gain(self) -> float:
        return float(self.by_round.sum())

    def clearly_beats(self, other: "Fit") -> bool:
        """By a clear lead that does not rest on a round or two (Vuong's 1989 test)."""
        leads = self.by_round - other.by_round
        return bool(leads.sum() > max(CLEAR_LEAD, 1.96 * leads.std() * np.sqrt(len(leads))))


@dataclass(frozen=True)
class Likeness:
    ranking: list[Fit]  # best first; empty with too few choices

    @property
    def tied(self) -> list[str]:
        """The best and all that cannot be told from it; none where nothing fits."""
        if not self.ranking:
            return []
        best = self.ranking[0]
        level = [fit.candidate for fit in self.ranking if not best.clearly_beats(fit)]
        if "uniform" in level:
            return ["uniform"]
        return level if best.lapse <= MOST_LAPSES else []

    @property
    def behaves_like(self) -> str | None:
        return next(iter(self.tied), None)


def likeness(
    setup: Setup, states: Sequence[Observation], choices: Sequence[int | None]
) -> Likeness:
    """A choice of None is the fallback's, and is left out."""
    if sum(choice is not None for choice in choices) < MIN_CHOICES:
        return Likeness([])
    fits = [_fit(id_, setup, states, choices) for id_ in candidates(setup)]
    return Likeness(sorted(fits, key=lambda fit: -round(fit.gain, 9)))


def _fit(
    id_: str, setup: Setup, states: Sequence[Observation], choices: Sequence[int | None]
) -> Fit:
    policy = Chances(id_, setup.arms)
    met = zip(map(policy.at, states), choices, strict=True)
    chances = np.array([by_arm[choice] for by_arm, choice in met if choice is not None])
    by_lapse = np.log((1 - LAPSES[:, None]) * chances * setup.arms + LAPSES[:, None])
    best = by_lapse.sum(axis=1).argmax()
    return Fit(id_, 1.0 if id_ == "uniform" else float(LAPSES[best]), by_lapse[best])


def would_have_played(setup: Setup, states: Sequence[Observation]) -> dict[str, Floats]:
    """Each candidate's chances by arm in the last state."""
    return {id_: Chances(id_, setup.arms).at(states[-1], states[:-1]) for id_ in candidates(setup)}
