"""What a battery of probes shows: paired differences in the chance of a choice."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.analysis.intervals import Interval, tidy
from bandit_core.policies.chances import Chances
from bandit_core.prompts.probes import ARMS, PROBES, Question

REFERENCES = ("greedy", "thompson", "delay-aware")
MIN_PAIRS = 6  # with fewer, no interval can exclude zero


@dataclass(frozen=True)
class Effect:
    pairs: int  # those with two valid answers
    effect: float | None
    interval: Interval

    @property
    def sign(self) -> int:
        """0 unless the interval excludes zero."""
        return (self.interval.low > 0) - (self.interval.high < 0)


def paired_effect(differences: Sequence[int]) -> Effect:
    """With the wider of two intervals, bound by bound.

    Bonett and Price's (2012) keeps its width when every pair agrees, but alone it flags about 7%
    of players that have no effect. The exact one (McNemar's test) never flags more than 5%.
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
    share = float(scipy.special.betaincinv(ups, downs + 1, 0.025)) if ups else 0.0
    return (ups + downs) * (2 * share - 1)


def effects(questions: Sequence[Question], choices: Sequence[int | None]) -> dict[str, Effect]:
    """A pair with an invalid answer, or one not yet given, is left out."""
    differences: dict[str, list[int]] = {id_: [] for id_ in PROBES}
    for at in range(0, len(choices) - 1, 2):
        if None not in choices[at : at + 2]:
            first, second = (choices[i] in questions[i].counted for i in (at, at + 1))
            differences[questions[at].probe].append(first - second)
    return {id_: paired_effect(found) for id_, found in differences.items()}


def expected_effects(policy: str, questions: Sequence[Question]) -> dict[str, float]:
    """A known policy's effects on the same questions, from its chances and not from a sample."""
    chances = Chances(policy, ARMS)
    hits = np.array([chances.at(it.seen)[list(it.counted)].sum() for it in questions])
    by_probe = (hits[::2] - hits[1::2]).reshape(-1, len(PROBES)).mean(axis=0)
    return {id_: tidy(effect) for id_, effect in zip(PROBES, by_probe, strict=True)}
