"""Taking the luck out, on a page."""

import streamlit as st

from bandit_core.analysis.adjusting import adjust
from bandit_core.analysis.compare import Group
from bandit_core.analysis.luck import Luck
from bandit_core.report.luck import luck_chart, luck_sentence
from bandit_core.store import Store
from bandit_core.ui.background import worked_out
from bandit_core.ui.charts import show

ADJUSTING = "Taking the luck out"
PAIRED = "With the luck left in: the paired bootstrap"


def adjusted_groups(store: Store, groups: list[Group]) -> list[Group] | None:
    """None until they are all worked out."""
    inputs = tuple(
        (*group.left_out.items(), *(run.id for run in runs))
        for group in groups
        for runs in (group.runs, group.teachers, *(it.runs for it in group.what_if.values()))
    )
    return worked_out(ADJUSTING, (store, inputs), lambda: [adjust(store, it) for it in groups])


def show_luck(luck: Luck, stand_in: str, key: str = "luck") -> None:
    st.text(luck_sentence(luck, stand_in))
    show(luck_chart(luck, stand_in), key=key)
