"""Estimating differences in regret on a page, where it may take some seconds."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from bandit_core.analysis.estimators.estimator import Estimator
from bandit_core.analysis.verdicts.compare import Group, estimated
from bandit_core.report.charts.luck_chart import luck_chart
from bandit_core.store import Store
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show


def estimated_groups(store: Store, groups: Iterable[Group], estimator: Estimator) -> list[Group]:
    """Apply the estimator to each group in turn, in the background. Returns those done so far."""
    ready = []
    for group in groups:
        runs = (group.runs, group.training, *(what_if.runs for what_if in group.what_if.values()))
        played = (tuple((run.id, run.rounds) for run in own) for own in runs)
        inputs = (store, estimator, *group.left_out.items(), *played)
        work = partial(estimated, store, group, estimator)
        if not (found := worked_out("Working out the verdict", inputs, work)):
            break
        ready.append(found)
    return ready


def show_luck(group: Group, comparator: str, key: str = "luck") -> None:
    """Draw how the estimator adjusts each seed for luck, if it does."""
    if example := group.estimates[comparator].example:
        st.text(example)
        show(luck_chart(group, comparator), key=key)
