"""Five-fold cross-validation of a fit to a player's choices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.twins.choices import Choices
from bandit_core.analysis.twins.fitting import Fitted, gains
from bandit_core.worlds.streams import Floats, Ints

FOLDS = 5
MIN_CHOICES = 10  # below which nothing is fitted
SPELL = 10  # rounds that are held out together, since a choice often just repeats the last


@dataclass(frozen=True)
class HeldOut:
    """The result of cross-validation: each fold's fit, and how well each choice was predicted."""

    by_choice: Floats  # log-likelihood over uniform play's, each from the fit that did not see it
    fits: list[Fitted]  # one a fold

    @property
    def gain(self) -> float:
        """The total held-out log-likelihood, less that of uniform play."""
        return round(float(self.by_choice.sum()), 6)


def folds_of(choices: Choices) -> Ints:
    """Each choice's fold, 0 to 4, with shape (rows,).

    With five seeds or more, folds are whole seeds. Otherwise blocks of up to 10 rounds alternate.
    """
    seeds, by_seed = np.unique(choices.seed, return_inverse=True)
    if len(seeds) >= FOLDS:
        return by_seed % FOLDS
    spell = max(1, min(SPELL, len(choices) // (len(seeds) * FOLDS)))
    places = np.argsort(np.lexsort([choices.round, by_seed]))
    return places // spell % FOLDS


def held_out(fit: Callable[[Choices], Fitted], choices: Choices) -> HeldOut:
    """Fits on four folds and scores the fifth, for each fold in turn."""
    folds = folds_of(choices)
    by_choice = np.zeros(len(choices))
    fits = []
    for fold in range(FOLDS):
        fits.append(fit(choices.only(folds != fold)))
        by_choice[folds == fold] = gains(fits[-1], choices.only(folds == fold))
    return HeldOut(by_choice, fits)
