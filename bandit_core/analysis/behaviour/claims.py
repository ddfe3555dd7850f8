"""Tests whether a player uses some information, by whether that predicts its held-out choices."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from bandit_core.analysis.behaviour.candidates import CANDIDATES
from bandit_core.analysis.behaviour.held_out import HeldOut, held_out
from bandit_core.analysis.intervals import tidy
from bandit_core.analysis.twins.choice_model import ROAMING, SEGMENT
from bandit_core.analysis.twins.choices import Choices, KnownPolicy
from bandit_core.analysis.twins.fitting import (
    CLEAR_LEAD,
    clearly_beats,
    fit_model,
    fit_policy,
    twin_cues,
)
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup

ONE_SIDED = 1.645  # at 5%: only a lead for the fit that reads it is ever claimed
MOST_LEAD = 2.0  # that one choice may give a fit, so that no claim rests on a few odd rounds


@dataclass(frozen=True)
class Claim:
    """The result of comparing fits that use some information with fits that do not."""

    seeds: int
    lead: float  # held-out log-likelihood: the best fit that reads it, less the best that does not
    claim: bool


def claim_about(
    setup: Setup, choices: Choices, cues: Collection[str], reads: Callable[[KnownPolicy], bool]
) -> tuple[Claim, HeldOut]:
    """A one-sided Vuong test of whether the named cues improve held-out log-likelihood.

    The best fit that uses them is set against the best that does not. `reads` says which known
    policies use them. It also returns the cross-validated choice model that has those cues.
    """
    fits = {}
    for reading in tracked((True, False), "Fitting models of its choices"):
        names = [cue for cue in twin_cues(setup, choices) if reading or cue not in cues]
        rules = [id_ for id_ in choices.by_policy if reads(CANDIDATES[id_]) == reading]
        # Also without the cues of habit, which on a single run can cost more than they explain.
        models = (partial(fit_model, names=[*names, *habits]) for habits in (ROAMING, ()))
        fits[reading] = [held_out(fit, choices) for fit in models]
        fits[reading] += [held_out(partial(fit_policy, id_), choices) for id_ in rules]
    best, rival = (max(own, key=lambda result: result.gain) for own in fits.values())
    leads = best.by_choice - rival.by_choice
    capped = leads.clip(-MOST_LEAD, MOST_LEAD)
    clear = bool(leads.sum() > CLEAR_LEAD) and clearly_beats(capped, 0, ONE_SIDED)
    return Claim(len(set(choices.seed)), tidy(leads.sum()), clear), fits[True][0]


def segment_claim(setup: Setup, choices: Choices) -> Claim | None:
    """Whether the player uses the reader's segment; None where there are no segments."""
    if setup.segments == 1:
        return None
    return claim_about(setup, choices, SEGMENT, lambda rule: rule.reads_segment)[0]
