"""A player's result on an archive of past tests, which Compare and Study both show."""

import streamlit as st

from bandit_core.analysis.verdicts.compare import Group
from bandit_core.report.charts.line_charts import STRENGTH_CAPTION, strength_chart
from bandit_core.report.text.archive_text import archive_result, noise_text, played_an_archive
from bandit_core.store import Store
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid, small

WORST = 5
MOST_ROWS = 1_000


def show_archive(store: Store, group: Group, key: str = "") -> None:
    """Draw a group's result on an archive of past A/B tests. On other set-ups, draw nothing."""
    if not played_an_archive(group):
        return
    inputs = (store, tuple((run.id, run.rounds) for run in group.runs))
    if not (found := worked_out("Reading the tests", inputs, lambda: archive_result(store, group))):
        return
    words, drawn = st.columns([2, 3], gap="medium") if found.strengths else [st.container()] * 2
    for sentence in found.sentences:
        words.text(sentence)
    if found.strengths:
        with drawn:
            show(strength_chart(found.strengths, group.setup), key=f"strengths {key}")
            small(STRENGTH_CAPTION)
    small(noise_text(group.setup))
    if wrong := found.most_wrong(WORST):
        st.caption("The tests that it got most wrong, with each headline's measured click rate")
        grid(wrong)
    if (folded := st.expander("Every test", key=f"tests {key}", on_change="rerun")).open:
        with folded:
            grid(found.rows[:MOST_ROWS])
