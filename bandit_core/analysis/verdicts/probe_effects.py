"""What a battery of probes shows: paired differences in the chance of a choice.

`verify` works these out again, so a change needs a new bundle format.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import scipy

from bandit_core.analysis.intervals import Interval, tidy
from bandit_core.prompts.probes import PROBES, Question
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun

MIN_PAIRS = 6  # with fewer, no interval can exclude zero


@dataclass(frozen=True)
class Effect:
    """A difference between two paired proportions, with its 95% interval."""

    pairs: int  # those with two valid answers
    effect: float | None
    interval: Interval

    @property
    def sign(self) -> int:
        """1 or -1 if the interval lies above or below zero, and otherwise 0."""
        return (self.interval.low > 0) - (self.interval.high < 0)


def paired_effect(differences: Sequence[int]) -> Effect:
    """The mean of paired differences, each -1, 0 or 1, with the envelope of two 95% intervals.

    Bonett and Price's (2012) keeps its width when every pair agrees, but alone it flags about 7% of
    players that have no effect. The exact one (McNemar's test) never flags more than 5%.
    """
    n, ups, downs = len(differences), differences.count(1), differences.count(-1)
    if not n:
        return Effect(0, None, Interval(-1, 1))
    up, down = (ups + 1) / (n + 2), (downs + 1) / (n + 2)
    margin = 1.96 * math.sqrt((up + down - (up - down) ** 2) / (n + 2))
    low = min(up - down - margin, _exact_low(ups, downs) / n)
    high = max(up - down + margin, -_exact_low(downs, ups) / n)
    return Effect(n, (ups - downs) / n, Interval(tidy(max(-1, low)), tidy(min(1, high))))


def _exact_low(ups: int, downs: int) -> float:
    """The fewest net ups that the pairs which disagree allow (Clopper and Pearson)."""
    share = float(scipy.stats.binomtest(ups, ups + downs).proportion_ci().low) if ups else 0.0
    return (ups + downs) * (2 * share - 1)


def effects(questions: Sequence[Question], choices: Sequence[int | None]) -> dict[str, Effect]:
    """Each probe's effect: how often its first question drew the counted arm, less its second.

    A choice of None is an invalid answer, and its pair is left out.
    """
    differences: dict[str, list[int]] = {id_: [] for id_ in PROBES}
    for at in range(0, len(choices) - 1, 2):
        if None not in choices[at : at + 2]:
            first, second = (choices[i] in questions[i].counted for i in (at, at + 1))
            differences[questions[at].probe].append(first - second)
    return {id_: paired_effect(found) for id_, found in differences.items()}


def probe_effects(store: Store, run: BatteryRun) -> dict[str, Effect]:
    """Each probe's effect, by id, from a battery's valid answers so far."""
    choices = [None if move.fallback else move.arm for move in store.moves(run.id)]
    return effects(run.setup.questions(run.seed), choices)
