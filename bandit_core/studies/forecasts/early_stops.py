"""Stopping a standard test that would spend its money and give no score, once for each cause."""

import math

from bandit_core.errors import BanditError
from bandit_core.models.prices import cap_dollars, dollars
from bandit_core.play.estimate import estimate_for_a_cap
from bandit_core.play.waste import likely_cause
from bandit_core.prompts.judges import INVALID_KINDS
from bandit_core.store import CallFilter, Store
from bandit_core.store.records import EarlyStop
from bandit_core.studies.adoption import left_to_play
from bandit_core.studies.plan import Plan

FEWEST_ANSWERS = 10
MOST_ANSWERS = 100  # that are judged together, so that a good start cannot hide a bad middle
UNUSABLE = (
    "The test stopped early: {invalid} of its last {answers} answers were invalid, and with over "
    "half invalid there is no score. {cause}\nResuming plays on, and does not stop for this again."
)
OVER_THE_CAP = (
    "The test stopped early: going by its first {answers} answers, it would cost about {cost}, and "
    "its cap is {cap}. To finish it, resume it with a higher cap, such as {enough} (--budget-usd). "
    "A lower reasoning effort or fewer seeds would cost less."
)


class EarlyStops:
    """Watches a standard test, and stops it if most answers are invalid or its cap is too low."""

    def __init__(self, store: Store, study: str, plan: Plan) -> None:
        self._store = store
        self._study = study
        self._plan = plan
        record = store.studies.get(study)
        self._causes = list(record.early_stops) if plan.fields.test else []
        if "cap" in self._causes and record.caps[0].budget_usd != record.caps[-1].budget_usd:
            self._causes.remove("cap")  # the user has chosen one
        self._judged = store.studies.answers(study)
        self._next_estimate_at = FEWEST_ANSWERS

    def check(self) -> None:
        """Raises, with the cause and the way out, if the test should stop now."""
        if not self._causes:
            return
        answers, invalid = self._store.studies.answers(self._study)
        if "invalid" in self._causes:
            self._check_answers(answers - self._judged[0], invalid - self._judged[1])
            if answers - self._judged[0] >= MOST_ANSWERS:
                self._judged = answers, invalid
        if "cap" in self._causes and answers >= self._next_estimate_at:
            self._next_estimate_at = 2 * answers
            self._check_cost(answers)

    def _check_answers(self, answers: int, invalid: int) -> None:
        """Stop the test if clearly more than half of these answers are invalid."""
        # Two standard errors above a half, so that a bad patch alone does not stop it.
        if answers >= FEWEST_ANSWERS and invalid > answers / 2 + math.sqrt(answers):
            run_ids = [run.id for run in self._store.all_runs(self._study)]
            wasted = [call for _, call in self._store.calls(CallFilter(run_ids, INVALID_KINDS))]
            cause = likely_cause(wasted[-invalid:])
            self._stop("invalid", UNUSABLE.format(invalid=invalid, answers=answers, cause=cause))

    def _check_cost(self, answers: int) -> None:
        """Stop the test if its estimated cost is above its cap."""
        store = self._store
        study = self._store.studies.get(self._study)
        runs = [run for run in store.all_runs(study.id) if run.study == study.id]
        adopted = [run for run in store.all_runs(study.id) if run.study != study.id]
        cost = sum(
            count * estimate_for_a_cap(store, player, setup, runs)
            for (player, setup), count in left_to_play(self._plan.design, adopted).items()
        )
        if (cap := study.caps[-1].budget_usd) is not None and cost > cap:
            figures = {"cost": dollars(cost), "enough": cap_dollars(math.ceil(1.5 * cost))}
            self._stop("cap", OVER_THE_CAP.format(answers=answers, cap=cap_dollars(cap), **figures))

    def _stop(self, cause: EarlyStop, why: str) -> None:
        self._causes.remove(cause)
        self._store.studies.set_early_stops(self._study, self._causes)
        raise BanditError(why)
