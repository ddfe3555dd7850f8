"""Taking the luck out, on a page."""

from collections.abc import Iterable
from functools import partial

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


def adjusted_groups(store: Store, groups: Iterable[Group]) -> list[Group]:
    """The first so many, as they are worked out in turn."""
    ready = []
    for group in groups:
        runs = (group.runs, group.teachers, *(it.runs for it in group.what_if.values()))
        played = (tuple((it.id, it.rounds) for it in own) for own in runs)
        inputs = (store, *group.left_out.items(), *played)
        if not (found := worked_out(ADJUSTING, inputs, partial(adjust, store, group))):
            break
        ready.append(found)
    return ready


def show_luck(luck: Luck, stand_in: str, key: str = "luck") -> None:
    st.text(luck_sentence(luck, stand_in))
    show(luck_chart(luck, stand_in), key=key)
