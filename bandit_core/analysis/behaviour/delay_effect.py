"""Whether a player reads its pending pulls, and what they do to its choices."""

from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.analysis.behaviour.claims import Claim, claim_about
from bandit_core.analysis.behaviour.held_out import FOLDS, MIN_CHOICES, HeldOut, folds_of
from bandit_core.analysis.intervals import Interval, tidy
from bandit_core.analysis.twins.choice_model import PENDING, ChoiceModel
from bandit_core.analysis.twins.choices import Choices
from bandit_core.analysis.twins.fitting import Fitted
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Ints


@dataclass(frozen=True)
class DelayEffect(Claim):
    """Whether a player uses its pending pulls, with an estimate of how much."""

    # On the chance of its first choice, when pending pulls pile up there and not on its second.
    effect: float
    interval: Interval


def delay_effect(setup: Setup, choices: Choices) -> DelayEffect | None:
    """A test of whether pending pulls predict choices, with their effect and its interval.

    The effect is the change in the probability of the likeliest arm, averaged over the states
    that were met, when as many pulls again as it has had are pending on it and not on the second
    likeliest. The interval is a jackknife over the held-out folds. It is None where fewer than
    `MIN_CHOICES` choices were made with a pull pending.
    """
    if choices.state.pending.any(axis=1).sum() < MIN_CHOICES:
        return None
    # Under a fixed delay, what is pending is just its own last choices, which a habit follows too.
    cues = ["pending_as_miss"] if setup.delays and setup.delays.is_fixed else PENDING
    found, model = claim_about(setup, choices, cues, lambda rule: rule.reads_pending)
    return DelayEffect(found.seeds, found.lead, found.claim, *_jackknifed(model, choices))


def _jackknifed(model: HeldOut, choices: Choices) -> tuple[float, Interval]:
    """The mean effect of pending pulls over the folds' fits, and its 95% jackknife interval."""
    folds = folds_of(choices)
    each = np.array([_effect(fit, choices.only(folds != n)) for n, fit in enumerate(model.fits)])
    margin = scipy.special.stdtrit(FOLDS - 1, 0.975) * each.std() * np.sqrt(FOLDS - 1)
    low, high = np.clip([each.mean() - margin, each.mean() + margin], -1, 1)
    return tidy(each.mean()), Interval(tidy(low), tidy(high))


def _effect(model: Fitted, choices: Choices) -> float:
    """How the chance of the model's likeliest arm changes when pending pulls pile up on it.

    As in the probe, this is measured against piling them on the second likeliest arm.
    """
    assert isinstance(model, ChoiceModel)
    state = choices.state
    rows = np.arange(len(choices))
    first, second = np.argsort(-model.log_odds(state), axis=1, kind="stable").T[:2]
    more = np.maximum(state.pulls[rows, first], 1)[:, None]

    def chance(arm: Ints) -> float:
        piled = state._replace(pending=state.pending + more * np.eye(choices.arms)[arm])
        return float(model.chances(piled)[rows, first].mean())

    return chance(first) - chance(second)
