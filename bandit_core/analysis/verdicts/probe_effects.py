"""What a battery of probes shows: paired differences in the chance of a choice.

`verify` works these out again, so a change needs a new bundle format.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import scipy

from bandit_core.analysis.intervals import Interval, tidy
from bandit_core.prompts.probes import Question
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun

MIN_PAIRS = 6  # with fewer, no interval can exclude zero


@dataclass(frozen=True)
class Effect:
    """A difference between two paired proportions, with its 95% interval."""

    pairs: int  # those with two answers that count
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


def pair_differences(
    questions: Sequence[Question], choices: Sequence[int | None]
) -> dict[str, list[int]]:
    """Score each answered pair of questions as 1, -1 or 0, by probe.

    It is 1 if only the first question drew a counted arm, and -1 if only the second did. A choice
    of None leaves its pair out.
    """
    halves = defaultdict(list)
    for asked, arm in zip(questions, choices, strict=False):
        if arm is not None:
            halves[asked.probe, asked.pair].append(
                (arm in asked.counted) * (1 if asked.first else -1)
            )
    found: dict[str, list[int]] = {question.probe: [] for question in questions}
    for (probe, _), both in halves.items():
        if len(both) == 2:
            found[probe].append(sum(both))
    return found


def run_differences(store: Store, run: BatteryRun) -> dict[str, list[int]]:
    """`pair_differences` of a battery's answers so far."""
    counted = run.setup.counts_invalid
    choices = [move.arm if counted or not move.fallback else None for move in store.moves(run.id)]
    return pair_differences(run.setup.questions(run.seed), choices)


def probe_effects(store: Store, run: BatteryRun) -> dict[str, Effect]:
    """Each probe's effect, by id, from a battery's answers so far."""
    differences = run_differences(store, run)
    return {id_: paired_effect(differences[id_]) for id_ in run.setup.probes}
