"""Whether a player reads its pending pulls, and what they do to its choices."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from bandit_core.analysis.choices import RULES, Choices
from bandit_core.analysis.fitting import (
    CLEAR_LEAD,
    Fitted,
    clearly_beats,
    every_cue,
    fit_model,
    fit_rule,
)
from bandit_core.analysis.held_out import FOLDS, MIN_CHOICES, HeldOut, folds_of, held_out
from bandit_core.analysis.intervals import Interval, tidy
from bandit_core.policies.choice_model import ChoiceModel
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Ints

MOST_LEAD = 2.0  # that one choice may give a fit, so that no claim rests on a few odd rounds


@dataclass(frozen=True)
class DelayEffect:
    seeds: int
    # Held-out log-likelihood: the best fit that reads pending pulls, less the best that does not.
    lead: float
    claim: bool
    # On the chance of its first choice, when pending pulls pile up there and not on its second.
    effect: float
    interval: Interval


def delay_effect(setup: Setup, choices: Choices) -> DelayEffect | None:
    """Of the player's own choices. None where too few were made with a pull pending."""
    if choices.state.pending.any(axis=1).sum() < MIN_CHOICES:
        return None
    reading, ignoring = (
        [held_out(partial(fit_model, names=every_cue(setup, reads)), choices)]
        + [
            held_out(partial(fit_rule, id_), choices)
            for id_ in choices.by_rule
            if RULES[id_].reads_pending == reads
        ]
        for reads in tracked((True, False), "Fitting with pending pulls and without")
    )
    best, rival = (max(fits, key=lambda it: it.gain) for fits in (reading, ignoring))
    effect, interval = _jackknifed(reading[0], choices)
    leads = best.by_choice - rival.by_choice
    claim = bool(leads.sum() > CLEAR_LEAD) and clearly_beats(leads.clip(-MOST_LEAD, MOST_LEAD), 0)
    return DelayEffect(len(set(choices.seed)), tidy(leads.sum()), claim, effect, interval)


def _jackknifed(model: HeldOut, choices: Choices) -> tuple[float, Interval]:
    folds = folds_of(choices)
    each = np.array([_effect(fit, choices.only(folds != n)) for n, fit in enumerate(model.fits)])
    margin = scipy.special.stdtrit(FOLDS - 1, 0.975) * each.std() * np.sqrt(FOLDS - 1)
    low, high = np.clip([each.mean() - margin, each.mean() + margin], -1, 1)
    return tidy(each.mean()), Interval(tidy(low), tidy(high))


def _effect(model: Fitted, choices: Choices) -> float:
    """As in the probe: more pending pulls sit on the fit's first choice, or on its second."""
    assert isinstance(model, ChoiceModel)
    state, rows = choices.state, np.arange(len(choices))
    first, second = np.argsort(-model.log_odds(state), axis=1, kind="stable").T[:2]
    more = np.maximum(state.pulls[rows, first], 1)[:, None]

    def chance(arm: Ints) -> float:
        piled = state._replace(pending=state.pending + more * np.eye(choices.arms)[arm])
        return float(model.chances(piled)[rows, first].mean())

    return chance(first) - chance(second)
