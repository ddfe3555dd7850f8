"""Which known way of playing a run is like, judged on rounds that the fit did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bandit_core.analysis.choices import RULES, Choices, Played, choices_of, observations
from bandit_core.analysis.fitting import (
    TRIES,
    best_lapse,
    clearly_beats,
    fit_model,
    gains,
    gains_with,
)
from bandit_core.analysis.held_out import FOLDS, MIN_CHOICES, folds_of, held_out
from bandit_core.policies.chances import Chances, best_shares, candidates
from bandit_core.policies.choice_model import RATE, ChoiceModel
from bandit_core.tracked import tracked
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Flags, Floats

MOST_LAPSES = 0.5  # a policy that needs more explains less than chance does
MOST_ROUNDS = 1_000  # that are weighed
LEAST_RATE = 3  # log-odds for a unit of rate, below which softmax is mostly noise
WIN_STAY, COMMITS, SOFTMAX = "win-stay-lose-shift", "explore-then-commit", "softmax"


@dataclass(frozen=True)
class Fit:
    candidate: str
    lapse: float  # the fitted share of uniformly random choices
    gain: float  # log-likelihood over uniform play's, on the rounds that it was fitted to
    by_round: Floats  # the same, each from a fit that did not see that round

    @property
    def held_out(self) -> float:
        return round(float(self.by_round.sum()), 6)

    @property
    def reads_pending(self) -> bool:
        rule = RULES.get(self.candidate)
        return rule.reads_pending if rule else self.candidate == "patient-bandits"


@dataclass(frozen=True)
class Likeness:
    ranking: list[Fit]  # best first; empty with too few choices
    reads_pending: bool = False  # whether that is shown, without which no such candidate is named

    @property
    def nameable(self) -> list[Fit]:
        return [fit for fit in self.ranking if self.reads_pending or not fit.reads_pending]

    @property
    def tied_fits(self) -> list[Fit]:
        """The best and all that cannot be told from it; none where nothing fits."""
        fits = self.nameable
        level = [fit for fit in fits if not clearly_beats(fits[0].by_round, fit.by_round)]
        if uniform := [fit for fit in level if fit.candidate == "uniform"]:
            return uniform
        # Softmax can mimic a fixed rule, so it is named only where no rule does as well.
        level = [fit for fit in level if fit.candidate != SOFTMAX] or level
        level.sort(key=lambda fit: not fit.reads_pending)  # which its other seeds have shown
        return level if level and level[0].lapse <= MOST_LAPSES else []

    @property
    def tied(self) -> list[str]:
        return [fit.candidate for fit in self.tied_fits]

    @property
    def behaves_like(self) -> str | None:
        return next(iter(self.tied), None)


def likeness(setup: Setup, run: Played, reads_pending: bool) -> Likeness:
    """The fallback's moves are left out."""
    if len(run.arms) - len(run.fallbacks) < MIN_CHOICES:
        return Likeness([])
    weighed = choices_of(setup, [run], MOST_ROUNDS)
    choices = weighed.only(weighed.own)
    forms = {id_: [it[weighed.own]] for id_, it in _chances(setup, run, weighed).items()}
    if "try-once-greedy" in choices.by_rule:
        forms["greedy"].append(choices.by_rule["try-once-greedy"])
    state, chosen = choices.state, (np.arange(len(choices)), choices.chosen)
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
    fits = [*(_fit_rule(id_, own, choices) for id_, own in forms.items()), _fit_softmax(choices)]
    return Likeness(sorted(fits, key=lambda fit: -fit.held_out), reads_pending)


def _chances(setup: Setup, run: Played, choices: Choices) -> dict[str, Floats]:
    """Each candidate's chance of each choice."""
    policies = {id_: Chances(id_, setup.arms) for id_ in candidates(setup)}
    found, rounds = {id_: np.zeros(len(choices)) for id_ in policies}, observations(setup, [run])
    for at in tracked(range(len(choices)), "Weighing each choice"):
        passed = choices.round[at] - (choices.round[at - 1] if at else -1)
        *missed, seen = (next(rounds) for _ in range(passed))
        for id_, policy in policies.items():
            found[id_][at] = policy.at(seen, missed)[choices.chosen[at]]
    return found


def _fit_rule(id_: str, forms: Sequence[Floats], choices: Choices) -> Fit:
    """Each form of the rule is its chance of each choice."""

    def fit(rounds: Flags) -> tuple[float, Floats]:
        lapses = [best_lapse(form[rounds], choices.arms) for form in forms]
        fits = [
            (it, gains_with(it, form, choices.arms)) for it, form in zip(lapses, forms, strict=True)
        ]
        return max(fits, key=lambda it: it[1][rounds].sum().round(6))

    folds = folds_of(choices)
    by_round = np.choose(folds, [fit(folds != fold)[1] for fold in range(FOLDS)])
    lapse, fitted = fit(folds >= 0)
    return Fit(id_, 1.0 if id_ == "uniform" else lapse, float(fitted.sum()), by_round)


def _fit_softmax(choices: Choices) -> Fit:
    model = _softmax(choices)
    gain = float(gains(model, choices).sum())
    return Fit(SOFTMAX, model.lapse, gain, held_out(_softmax, choices).by_choice)


def _softmax(choices: Choices) -> ChoiceModel:
    model = fit_model(choices, RATE)
    follows_the_rates = dict(model.weights)["rate"] >= LEAST_RATE
    return model if follows_the_rates else replace(model, weights=(), lapse=1.0)


def would_have_played(setup: Setup, states: Sequence[Observation]) -> dict[str, Floats]:
    """Each candidate's chances by arm in the last state."""
    return {id_: Chances(id_, setup.arms).at(states[-1], states[:-1]) for id_ in candidates(setup)}
