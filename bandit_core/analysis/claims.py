"""Whether a player reads something: only if that predicts its held-out choices better."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from bandit_core.analysis.choices import RULES, Choices, Rule
from bandit_core.analysis.fitting import CLEAR_LEAD, clearly_beats, every_cue, fit_model, fit_rule
from bandit_core.analysis.held_out import HeldOut, held_out
from bandit_core.analysis.intervals import tidy
from bandit_core.policies.choice_model import ROAMING, SEGMENT
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup

ONE_SIDED = 1.645  # at 5%: only a lead for the fit that reads it is ever claimed
MOST_LEAD = 2.0  # that one choice may give a fit, so that no claim rests on a few odd rounds


@dataclass(frozen=True)
class Claim:
    seeds: int
    lead: float  # held-out log-likelihood: the best fit that reads it, less the best that does not
    claim: bool


def claim_about(
    setup: Setup, choices: Choices, cues: Collection[str], reads: Callable[[Rule], bool]
) -> tuple[Claim, HeldOut]:
    """With the model of choice that has those cues."""
    fits = {}
    for reading in tracked((True, False), "Fitting models of its choices"):
        names = [cue for cue in every_cue(setup, choices) if reading or cue not in cues]
        rules = [id_ for id_ in choices.by_rule if reads(RULES[id_]) == reading]
        # Also without the cues of habit, which on a single run can cost more than they explain.
        models = (partial(fit_model, names=[*names, *habits]) for habits in (ROAMING, ()))
        fits[reading] = [held_out(fit, choices) for fit in models]
        fits[reading] += [held_out(partial(fit_rule, id_), choices) for id_ in rules]
    best, rival = (max(own, key=lambda it: it.gain) for own in fits.values())
    leads = best.by_choice - rival.by_choice
    capped = leads.clip(-MOST_LEAD, MOST_LEAD)
    clear = bool(leads.sum() > CLEAR_LEAD) and clearly_beats(capped, 0, ONE_SIDED)
    return Claim(len(set(choices.seed)), tidy(leads.sum()), clear), fits[True][0]


def segment_claim(setup: Setup, choices: Choices) -> Claim | None:
    if setup.segments == 1:
        return None
    return claim_about(setup, choices, SEGMENT, lambda rule: rule.reads_segment)[0]
