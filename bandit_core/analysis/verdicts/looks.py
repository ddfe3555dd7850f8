"""Judges a study that has planned looks at its data, at which it may stop early.

A settled contrast keeps the result of the look that settled it.
"""

import math
from collections.abc import Container, Sequence
from dataclasses import replace

from bandit_core.analysis.verdicts.boundaries import (
    ALPHA,
    boundaries,
    repeated_holm,
    widening,
    z_size,
)
from bandit_core.analysis.verdicts.contrasts import Contrast
from bandit_core.analysis.verdicts.design import Design, Planned
from bandit_core.analysis.verdicts.planned import Look, StudyResult, uncorrected
from bandit_core.analysis.verdicts.rules import Rule
from bandit_core.store import Store
from bandit_core.store.records import Run


def judge_looks(
    store: Store, design: Design, rule: Rule, runs: Sequence[Run], seen: Container[int] = ()
) -> StudyResult:
    """The verdicts of the last look whose runs are complete, beside the groups as they stand."""
    stops: dict[Planned, int] = {}
    looks: list[Look] = []

    def up_to(seeds: int) -> StudyResult:
        limits = dict.fromkeys(design.groups, seeds) | stops
        return uncorrected(store, replace(design, stops=limits), rule, runs, seen)

    family = up_to(0).family
    still_open = list(range(len(family)))
    for look, seeds in enumerate(design.looks):
        if not still_open or (result := up_to(seeds)).missing:
            break
        now = [
            result.family[position].widened(widening(design.looks, look)) for position in still_open
        ]
        p_values = repeated_holm(design.looks, look, [contrast.p_value for contrast in now])
        for index, found, holm_p in zip(still_open, now, p_values, strict=True):
            family[index] = replace(found, holm_p=holm_p)
        looks.append(_look(design, look, [family[position] for position in still_open]))
        still_open = [position for position in still_open if not family[position].settled]
        needed = {group for position in still_open for group in family[position].groups}
        stops = {group: seeds for group in design.groups if group not in needed} | stops
    return replace(up_to(len(design.seeds)).with_family(family), looks=looks, stops=stops)


def _look(design: Design, look: int, tested: Sequence[Contrast]) -> Look:
    # Holm's steps end at this level, so one boundary parts the settled from the open.
    """Record what one look found for the contrasts that it tested."""
    alpha = ALPHA / max(1, sum(not contrast.settled for contrast in tested))
    return Look(
        design.looks[look],
        boundaries(design.looks, alpha)[look:],
        {
            contrast.name: math.copysign(z_size(contrast.p_value), contrast.difference.mean) + 0.0
            for contrast in tested
            if contrast.difference
        },
        [contrast.name for contrast in tested if contrast.settled],
    )
