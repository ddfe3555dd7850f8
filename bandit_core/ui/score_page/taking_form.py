"""Starting the standard test: a player, its cost and a button."""

import streamlit as st

from bandit_core.analysis.scoring.standard import SEEDS, puzzle_run
from bandit_core.play.caps import read_cap
from bandit_core.store import Store
from bandit_core.studies.plan import MAX_SEEDS
from bandit_core.studies.standard_test import cost_of, plan_for, start_test
from bandit_core.ui.setup_page.player_form import pick_player
from bandit_core.ui.shared.fields import cap_field
from bandit_core.ui.shared.plain_text import metrics, notice, warn
from bandit_core.ui.shared.widgets import kept
from bandit_core.ui.study_page.study_controls import open_study

HELPS = {"Estimated time": "At this model's pace so far, or 2 seconds a call if it has not played."}


def start_form(store: Store) -> None:
    player_side, cost_side = st.columns(2, gap="medium")
    with player_side:
        player, key = pick_player(store, puzzle_run(apart=False), planning=True)
    with cost_side:
        figures, fields = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
        about = "In each of the four sections. Fewer cost less, and give a wider interval."
        seeds = fields.number_input(
            "Games of each kind", 1, MAX_SEEDS, SEEDS, help=about, width=170, **kept("test seeds")
        )
        plan = plan_for(store, player, seeds)
        if plan.id in store.studies.ids():
            notice("This player has begun the test already, so nothing is paid for twice.")
            if fields.button("Open its report card", type="primary"):
                open_study(store, plan.id)
            return
        cost, cap = cost_of(store, plan), None
        if cost.cost_usd != 0:
            with fields:
                cap = read_cap(cap_field(f"{cost.budget_usd:.2f}", width=150, **kept("test cap")))
        if cap is not None:
            cost = cost_of(store, plan_for(store, player, seeds, cap))
        with figures:
            metrics(cost.figures(), HELPS)
            for caution in cost.cautions:
                warn(caution)
        if fields.button("Start the test", type="primary", icon=":material/play_arrow:"):
            open_study(store, start_test(store, player, {player.account: key}, seeds, cap).study)
