"""The bar to clear: how the comparators do on a set-up."""

import streamlit as st

from bandit_core.analysis.baselines import BAR_SEEDS, Baseline, baselines, is_quick, role
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.bar import notes
from bandit_core.report.charts import bar_to_clear
from bandit_core.ui.background import worked_out
from bandit_core.ui.charts import show
from bandit_core.ui.text import grid, notice
from bandit_core.worlds.setup import Setup


def show_bar(setup: Setup) -> None:
    st.header("The bar to clear")
    st.caption(
        "The comparators are textbook algorithms, with no AI. This is each one's mean regret over "
        f"{BAR_SEEDS} episodes, with its 95% interval."
    )
    if not is_quick(setup) and st.session_state.get("bar of") != setup:
        about, asked = "At this size they take up to a minute.", {"bar of": setup}
        st.button(
            "Play the comparators", help=about, on_click=st.session_state.update, args=[asked]
        )
        return

    def work() -> tuple[dict[str, Baseline], list[str]]:
        bar = baselines(setup)
        return bar, notes(setup, bar)

    if not (found := worked_out("Setting the bar", setup, work)):
        return
    (bar, said), (chart_side, notes_side) = found, st.columns([3, 2], gap="medium")
    with chart_side:
        show(bar_to_clear(bar, {id_: role(id_, setup, bar) for id_ in bar}))
    with notes_side:
        for note in said:
            notice(note)
    with st.expander("How each comparator plays"):
        grid([{"Comparator": COMPARATORS[id_].name, "How": COMPARATORS[id_].about} for id_ in bar])
