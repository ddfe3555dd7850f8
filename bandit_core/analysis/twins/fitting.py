"""Fitting the choice model, and a known policy's lapse rate, by maximum likelihood.

`verify` must find the same fit on any machine. So every step is plain arithmetic with no random
start, and what comes out is rounded.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.twins.choice_model import (
    EXPLORING,
    HABIT,
    NAME,
    PENDING,
    RATE,
    RECENT,
    SEGMENT,
    STAYING,
    ChoiceModel,
    Lapsing,
    Softmax,
    cues,
)
from bandit_core.analysis.twins.choices import TWIN_POLICIES, Choices
from bandit_core.policies.formulas import Policy
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

LAPSES = np.append(0.002, np.linspace(0.01, 1, 100))  # never 0, so that no choice is impossible
PRIOR_WEIGHTS = (0, 2, 8)
TRIES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20)
RIDGE = 2e-4  # keeps the weights finite for a player with no noise
MOST_STEPS, SETTLED = 40, 0.05
CLEAR_LEAD = 3.0  # in log-likelihood: the choices are 20 times as likely


@dataclass(frozen=True)
class FittedPolicy:
    """A known policy that, with probability `lapse`, chooses uniformly at random instead."""

    id: str
    lapse: float


Fitted = ChoiceModel | FittedPolicy


def twin_cues(setup: Setup, choices: Choices) -> tuple[str, ...]:
    """The names of the cues, or features of an arm, that a twin's choice model has."""
    names = [*RATE, *EXPLORING, *STAYING, *HABIT]
    if choices.liked >= 0:
        names += NAME
    if setup.changes:
        names += RECENT
    if setup.segments > 1:
        names += SEGMENT
    return (*names, *PENDING)


def as_policy(fitted: Fitted) -> Policy:
    """The fit as a policy that can be simulated."""
    policy = (
        TWIN_POLICIES[fitted.id].policy if isinstance(fitted, FittedPolicy) else Softmax(fitted)
    )
    return Lapsing(policy, fitted.lapse) if fitted.lapse > LAPSES[0] else policy


def gains(fitted: Fitted, choices: Choices) -> Floats:
    """Each choice's log-likelihood under the fit, less that of uniform play: shape (rows,)."""
    if isinstance(fitted, FittedPolicy):
        return gains_with(fitted.lapse, choices.by_policy[fitted.id], choices.arms)
    chances = fitted.chances(choices.state)[np.arange(len(choices)), choices.chosen]
    return gains_with(0, chances, choices.arms)


def gains_with(lapse: float | Floats, chances: Floats, arms: int) -> Floats:
    """Each choice's log-likelihood ratio to uniform play: log((1 - lapse) p arms + lapse)."""
    return np.log((1 - lapse) * chances * arms + lapse)


def total_gain(fitted: Fitted, choices: Choices) -> float:
    """The sum of `gains` over the choices."""
    return round(float(gains(fitted, choices).sum()), 6)  # so that a tie is one on every machine


def clearly_beats(one: Floats, other: Floats | float, z: float = 1.96) -> bool:
    """Whether one fit's log-likelihoods are higher than another's, by Vuong's (1989) test.

    With d = one - other, of shape (n,), it is true if sum(d) > max(3, z sd(d) sqrt(n)).
    """
    leads = one - other
    return bool(leads.sum() > max(CLEAR_LEAD, z * leads.std() * np.sqrt(len(leads))))


def best_lapse(chances: Floats, arms: int) -> float:
    """The maximum-likelihood lapse rate, on a grid, for choices of these probabilities."""
    by_lapse = gains_with(LAPSES[:, None], chances, arms).sum(axis=1)
    return float(LAPSES[by_lapse.round(6).argmax()])


def fit_policy(id_: str, choices: Choices) -> FittedPolicy:
    """The known policy with the lapse rate that best explains the choices."""
    return FittedPolicy(id_, best_lapse(choices.by_policy[id_], choices.arms))


def fit_model(
    choices: Choices, names: Sequence[str], prior_weights: Sequence[float] = PRIOR_WEIGHTS
) -> ChoiceModel:
    """The maximum-likelihood softmax over the named cues, with lapses and a small ridge penalty.

    It is fitted once for each prior weight, and the best fit is returned.
    """
    tries = _best_tries(choices)
    models = (_fit(choices, names, prior_weight, tries) for prior_weight in prior_weights)
    return max(models, key=lambda model: total_gain(model, choices))


def _best_tries(choices: Choices) -> int:
    """The number of pulls that best tells the arms that it chose from those that it did not."""

    def gain(tries: int) -> float:
        untried = choices.state.pulls < tries
        count = untried.sum(axis=1)
        taken = untried[np.arange(len(choices)), choices.chosen]
        chances = (taken / np.maximum(count, 1))[(count > 0) & (count < choices.arms)]
        return round(float(gains_with(0.2, chances, choices.arms).sum()), 6)

    best = max(TRIES, key=gain)
    return best if gain(best) > max(gain(1), 0) + CLEAR_LEAD else 1


def _fit(choices: Choices, names: Sequence[str], prior_weight: float, tries: int) -> ChoiceModel:
    """Fit the choice model for one prior weight, by Newton's method.

    Each choice counts as far as it is no lapse (EM).
    """
    liked = choices.liked
    arms = choices.arms
    found = cues(choices.state, prior_weight, tries, liked)
    # (cues, arms, choices), each as the difference from the chosen arm's.
    by_arm = np.array([found[name]().T for name in names])
    by_arm = by_arm - by_arm[:, None, choices.chosen, np.arange(len(choices))]
    flat = by_arm.reshape(len(names), -1)
    ridge = RIDGE * np.eye(len(names))

    def weigh(weights: Floats, lapse: float) -> tuple[float, Floats, Floats]:
        odds = np.exp(np.clip(weights @ flat, -60, 60)).reshape(arms, -1)
        total = odds.sum(axis=0)
        meant = (1 - lapse) / total
        likelihood = meant + lapse / arms
        score = np.log(likelihood).sum() - weights @ ridge @ weights / 2
        return float(score), odds / total, meant / likelihood

    weights = np.zeros(len(names))
    lapse = 0.1
    score, chances, meant = weigh(weights, lapse)
    for _ in range(MOST_STEPS):
        means = np.einsum("can,an->cn", by_arm, chances)
        curvature = (flat * (chances * meant).ravel()) @ flat.T - (means * meant) @ means.T
        step = np.linalg.solve(curvature + ridge, -means @ meant - ridge @ weights)
        lapse = max(1 - meant.mean(), LAPSES[0])
        before = score
        # EM's steps fall short, so a longer one is tried first.
        for length in (2, 1, 1 / 4, 1 / 16, 1 / 128, 0):
            score, chances, meant = weigh(weights + length * step, lapse)
            if score > before + SETTLED:
                break
        if not length:
            break
        weights = weights + length * step
    rounded = tuple(zip(names, (weights.round(2) + 0.0).tolist(), strict=True))
    return ChoiceModel(rounded, prior_weight, tries, round(float(lapse), 3), liked)
