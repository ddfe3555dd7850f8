"""A picture of the set-up that the form holds."""

import streamlit as st

from bandit_core.players.player import Player
from bandit_core.report.charts.feedback_charts import delay_picture
from bandit_core.report.charts.run_charts import true_curves
from bandit_core.ui.setup_page.log_form import describe
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import warn
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.setup import Setup

MANY_TESTS = (
    "Start plays one test. For a verdict on them all, plan a study with this file, "
    "and the variant **Ask once** in place of **Standard**. That makes one call a test."
)


def show_episode(setup: Setup, player: Player) -> None:
    """Draw the set-up's warnings, and a preview of its delays, its log or an example episode."""
    for warning in setup.warnings():
        warn(warning)
    if not setup.seeds_are_repeats:
        st.caption(MANY_TESTS)
        st.page_link("pages/study.py", label="Plan that study", query_params={"study": "new"})
    elif setup.delays and not setup.log:
        show(delay_picture(setup.delays.arrival_shares(setup.horizon), setup.only_clicks))
    elif player.at_the_screen:
        st.caption("What the arms really pay is hidden, since you are the player.")
    elif setup.log:
        describe(setup.log)
    else:
        show(true_curves(setup.episode([MAX_SEED]).means[0], height=220))
        st.caption("An example of this task. The model is not told that the machines change.")
