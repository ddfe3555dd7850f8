"""Which known way of playing a run is like, judged on rounds that the fit did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from bandit_core.analysis.behaviour.candidates import (
    CANDIDATES,
    COMMITS,
    SOFTMAX,
    WIN_STAY,
    candidates,
)
from bandit_core.analysis.behaviour.held_out import FOLDS, MIN_CHOICES, folds_of, held_out
from bandit_core.analysis.twins.choice_model import RATE, ChoiceModel
from bandit_core.analysis.twins.choices import Choices, Played, choices_of
from bandit_core.analysis.twins.exact_chances import best_shares
from bandit_core.analysis.twins.fitting import (
    CLEAR_LEAD,
    TRIES,
    best_lapse,
    clearly_beats,
    fit_model,
    gains,
    gains_with,
)
from bandit_core.cache import cached
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Flags, Floats

MOST_LAPSES = 0.5  # a policy that needs more explains less than chance does
MOST_ROUNDS = 1_000  # that are weighed
LEAST_RATE = 3  # log-odds for a unit of rate, below which softmax is mostly noise


@dataclass(frozen=True)
class Fit:
    """How well one candidate policy explains a run's choices."""

    candidate: str
    lapse: float  # the fitted share of uniformly random choices
    gain: float  # log-likelihood over uniform play's, on the rounds that it was fitted to
    by_round: Floats  # the same, each from a fit that did not see that round
    explains_every_move: bool = False  # each was a move that the policy makes with no lapse

    @property
    def held_out(self) -> float:
        """The cross-validated log-likelihood, less that of uniform play."""
        return round(float(self.by_round.sum()), 6)

    @property
    def reads_pending(self) -> bool:
        """Whether the candidate's choices depend on its pending pulls."""
        return self.candidate in CANDIDATES and CANDIDATES[self.candidate].reads_pending


@dataclass(frozen=True)
class Likeness:
    """The candidates, ranked by how well they predict a run's held-out choices."""

    ranking: list[Fit]  # best first; empty with too few choices
    reads_pending: bool = False  # whether that is shown, without which no such candidate is named

    @property
    def nameable(self) -> list[Fit]:
        """The ranked fits. Those that use pending pulls are dropped unless `reads_pending`."""
        return [fit for fit in self.ranking if self.reads_pending or not fit.reads_pending]

    @property
    def tied_fits(self) -> list[Fit]:
        """The best fit and the next ones, as far as Vuong's test cannot tell them from it.

        A rule that explains every move ties only with another that does. Otherwise, there is none
        where the best needs more than half its choices to be random lapses.
        """
        fits = self.nameable
        most = max((fit.gain for fit in fits if fit.candidate != SOFTMAX), default=0)
        if exact := [
            fit for fit in fits if fit.explains_every_move and most - fit.gain < CLEAR_LEAD
        ]:
            return sorted(exact, key=lambda fit: (not fit.reads_pending, fit.candidate != "greedy"))
        level = [fit for fit in fits if not clearly_beats(fits[0].by_round, fit.by_round)]
        if uniform := [fit for fit in level if fit.candidate == "uniform"]:
            return uniform
        # The test weighs each lead by its noise, so it can spare a fit below one that it rejects.
        tested = {fit.candidate for fit in level}
        rules = (fit for fit in fits if fit.candidate != SOFTMAX)
        # Softmax can mimic a fixed rule, so it is named only where no rule does as well.
        level = list(takewhile(lambda fit: fit.candidate in tested, rules)) or level[:1]
        # One that reads pending pulls comes first, since its other seeds have shown that it does.
        level.sort(key=lambda fit: not fit.reads_pending)
        return level if level and level[0].lapse <= MOST_LAPSES else []

    @property
    def drawn(self) -> list[Fit]:
        """The fits that a chart shows: the tied ones, and then others up to seven."""
        tied = self.tied
        fits = [fit for fit in self.nameable if fit.candidate != SOFTMAX or tied in ([], [SOFTMAX])]
        fits.sort(key=lambda fit: fit.candidate not in tied)
        return fits[: max(len(tied), 7)]

    @property
    def tied(self) -> list[str]:
        """The ids of `tied_fits`."""
        return [fit.candidate for fit in self.tied_fits]

    @property
    def behaves_like(self) -> str | None:
        """The id of the best candidate; None where `tied_fits` is empty."""
        return next(iter(self.tied), None)


@cached(32)
def likeness(setup: Setup, run: Played, reads_pending: bool) -> Likeness:
    """Every candidate's fit to one run, by cross-validation. The fallback's moves are left out.

    `reads_pending` is whether `delay_effect` found that the player uses its pending pulls.
    """
    if len(run.arms) - len(run.fallbacks) < MIN_CHOICES:
        return Likeness([])
    weighed = choices_of(setup, [run], CANDIDATES, MOST_ROUNDS)
    choices = weighed.only(weighed.own)
    forms = {id_: [choices.by_policy[id_]] for id_ in candidates(setup)}
    if "try-once-greedy" in choices.by_policy:
        forms["greedy"].append(choices.by_policy["try-once-greedy"])
    state = choices.state
    chosen = (np.arange(len(choices)), choices.chosen)
    # It shifts on a bad report as that comes in, or for as long as it is the arm's newest.
    forms[WIN_STAY] = [
        best_shares(state.last * np.where(report < 0, -1, 1))[chosen]
        for report in (state.news, state.newest)
    ]
    forms.setdefault("round-robin", []).append(best_shares(-state.pulls)[chosen])
    # It pulls each arm so many times, and then keeps to one, which is at first the best-looking.
    kept = state.pulls + state.reward / np.maximum(state.reported, 1) * 1e-6
    forms[COMMITS] = [
        best_shares(np.where(choices.round[:, None] < n * setup.arms, -state.pulls, kept))[chosen]
        for n in TRIES[1:]
    ]
    fits = [*(_fit_policy(id_, own, choices) for id_, own in forms.items()), _fit_softmax(choices)]
    return Likeness(sorted(fits, key=lambda fit: -fit.held_out), reads_pending)


def _fit_policy(id_: str, forms: Sequence[Floats], choices: Choices) -> Fit:
    """Fit a policy's lapse rate and pick its best variant, with cross-validation.

    Each of `forms` is one variant's probability of each choice that was made.
    """

    def fit(rounds: Flags) -> tuple[float, Floats]:
        lapses = [best_lapse(form[rounds], choices.arms) for form in forms]
        fits = [
            (form_lapse, gains_with(form_lapse, form, choices.arms))
            for form_lapse, form in zip(lapses, forms, strict=True)
        ]
        return max(fits, key=lambda pair: pair[1][rounds].sum().round(6))

    folds = folds_of(choices)
    by_round = np.choose(folds, [fit(folds != fold)[1] for fold in range(FOLDS)])
    lapse, fitted = fit(folds >= 0)
    # A policy that draws at random could make any move, so only a fixed rule can be exact.
    is_exact = any(map(_is_exact, forms))
    return Fit(id_, 1.0 if id_ == "uniform" else lapse, float(fitted.sum()), by_round, is_exact)


def _is_exact(chances: Floats) -> bool:
    """Whether a rule was sure of some of the choices that were made, and tied on all the others."""
    ties = 1 / np.maximum(chances, 1e-9)
    is_among_the_best = (chances > 1e-3) & np.isclose(ties, ties.round())
    return bool(is_among_the_best.all() and (chances == 1).any())


def _fit_softmax(choices: Choices) -> Fit:
    model = _softmax(choices)
    gain = float(gains(model, choices).sum())
    return Fit(SOFTMAX, model.lapse, gain, held_out(_softmax, choices).by_choice)


def _softmax(choices: Choices) -> ChoiceModel:
    """Fit a softmax over the observed rates, or give uniform play if it hardly follows them."""
    model = fit_model(choices, RATE)
    follows_the_rates = dict(model.weights)["rate"] >= LEAST_RATE
    return model if follows_the_rates else replace(model, weights=(), lapse=1.0)
