"""A twin for each seed: a policy that plays like the player, fitted on its other seeds alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from bandit_core.analysis.twins.choice_model import ChoiceModel
from bandit_core.analysis.twins.choices import Choices, Played, choices_of
from bandit_core.analysis.twins.fitting import (
    Fitted,
    clearly_beats,
    fit_model,
    fit_policy,
    gains,
    total_gain,
    twin_cues,
)
from bandit_core.cache import cached
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup

# Only the lowest seeds are used, so that one more run leaves a large group's twins as they are.
TRAINING_SEEDS = 10
FOLDS = 5
HELD_OUT = 4  # one choice in this many judges the fits
RULES_START = 1.5  # in log-likelihood, since a rule that is right is a better twin than any fit

Twin = Fitted | None  # None where nothing explains the choices better than chance


def twins(setup: Setup, training: Sequence[Played], seeds: Sequence[int]) -> list[Twin]:
    """A twin for each seed, by cross-fitting: none is fitted to its own seed's run.

    `training` are the runs of the player's lowest seeds, one each and in order. They are split into
    five folds, and a seed's twin is fitted to the folds that it is not in.
    """
    folds = {run.seed: at % FOLDS for at, run in enumerate(training)}
    needed = dict.fromkeys(map(folds.get, seeds))
    doing = "Fitting a policy that plays like the player"
    fitted = {fold: _twin(setup, tuple(training), fold) for fold in tracked(needed, doing)}
    return [fitted[folds.get(seed)] for seed in seeds]


@cached(1_000)
def _twin(setup: Setup, training: tuple[Played, ...], left_out: int | None) -> Twin:
    """Fit a twin to the training runs outside the fold `left_out`."""
    if not training:
        return None
    choices = _choices(setup, training)
    for run in [] if left_out is None else training[left_out::FOLDS]:
        choices = choices.only(choices.seed != run.seed)
    twin = best_fit(setup, choices) if len(choices) else None
    return replace(twin, naming=training[0].naming) if isinstance(twin, ChoiceModel) else twin


_choices = lru_cache(maxsize=2)(choices_of)


def best_fit(setup: Setup, choices: Choices) -> Twin:
    """The best known policy, unless the choice model leads by 1.5 in held-out log-likelihood.

    None if neither is clearly better than uniform play.
    """
    held = (choices.round + choices.seed) % HELD_OUT == 0
    taught = choices.only(~held)
    judging = choices.only(held)
    rules = [fit_policy(id_, choices) for id_ in choices.by_policy]
    model = fit_model(taught, twin_cues(setup, choices))
    rule = max(rules, key=lambda fitted: total_gain(fitted, choices), default=None)
    if rule and total_gain(rule, judging) > total_gain(model, judging) - RULES_START:
        return rule if clearly_beats(gains(rule, choices), 0) else None
    if not clearly_beats(gains(model, judging), 0):
        return None
    return fit_model(choices, twin_cues(setup, choices), [model.prior_weight])
