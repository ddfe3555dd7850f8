"""How the comparators do on a set-up."""

import time

import streamlit as st

from bandit_core.analysis.baselines import Baseline, baselines, is_quick, role, usual_seeds
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts.interval_charts import baselines_chart
from bandit_core.report.text.baseline_text import notes
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid, notice
from bandit_core.worlds.setup import Setup

# On a first visit the bar is out of view, so it waits while the browser draws the top of the page.
WELCOME_FIRST_S = 1.5


def show_baselines(setup: Setup, below_the_welcome: bool) -> None:
    """Draw each comparator's mean regret on the set-up. A slow set-up waits for a button."""
    st.header("The bar to clear")
    st.caption(
        "The comparators are textbook algorithms, with no AI. This is each one's mean regret over "
        f"{usual_seeds(setup)} episodes, with its 95% interval."
    )
    if not is_quick(setup) and st.session_state.get("bar of") != setup:
        about = "At this size they take up to a minute."
        asked = {"bar of": setup}
        st.button(
            "Play the comparators", help=about, on_click=st.session_state.update, args=[asked]
        )
        return

    def work() -> tuple[dict[str, Baseline], list[str]]:
        time.sleep(WELCOME_FIRST_S if below_the_welcome else 0)
        regrets = baselines(setup, usual_seeds(setup))
        return regrets, notes(setup, regrets)

    if not (found := worked_out("Setting the bar", setup, work)):
        return
    regrets, said = found
    chart_side, notes_side = st.columns([3, 2], gap="medium")
    with chart_side:
        show(baselines_chart(regrets, {id_: role(id_, setup, regrets) for id_ in regrets}))
    with notes_side:
        for note in said:
            notice(note)
    with st.expander("How each comparator plays"):
        grid(
            [
                {"Comparator": COMPARATORS[id_].name, "How": COMPARATORS[id_].about}
                for id_ in regrets
            ]
        )
