"""Starting the standard test: a player, its cost and a button."""

from dataclasses import replace

import streamlit as st

from bandit_core.analysis.scoring.standard import SEEDS, StandardTest
from bandit_core.play.caps import read_cap
from bandit_core.players import PLAYER_SETTINGS
from bandit_core.store import Store
from bandit_core.studies.plan import FRESH_HELP, MAX_SEEDS
from bandit_core.studies.plan_tables import MAX_NAME
from bandit_core.studies.testing.standard_test import (
    FORM_HELP,
    NAME_HELP,
    Entry,
    cost_of,
    new_form,
    plan_for,
    read_form,
    start_test,
)
from bandit_core.ui.setup_page.player_form import pick_player
from bandit_core.ui.shared.fields import cap_field, field, row
from bandit_core.ui.shared.plain_text import metrics, warn
from bandit_core.ui.shared.widgets import kept
from bandit_core.ui.study_page.study_controls import open_study, start_buttons

HELPS = {"Estimated time": "At this model's pace so far, or 2 seconds a call if it has not played."}


def start_form(store: Store) -> None:
    player_side, cost_side = st.columns(2, gap="medium")
    with player_side:
        puzzles, _ = StandardTest().puzzle_runs()
        player, key = pick_player(store, puzzles, planning=True, usual_effort=False)
        if player.server and field(PLAYER_SETTINGS["think_first"], **kept("test think first")):
            player = player.varied({"think_first": True})
    with cost_side:
        figures, fields, buttons = st.container(), row(), row()
        name = fields.text_input(
            "Name", max_chars=MAX_NAME, placeholder="Optional", help=NAME_HELP, **kept("test name")
        )
        about = "In each of the four sections. Fewer cost less, and give a wider interval."
        seeds = fields.number_input(
            "Games of each kind",
            1,
            MAX_SEEDS,
            None,
            placeholder=str(SEEDS),
            help=about,
            width=150,
            **kept("test seeds"),
        )
        typed = fields.text_input(
            "Form", placeholder="0, or new", help=FORM_HELP, width=110, **kept("test form")
        )
        entry = Entry(player, name, seeds, read_form(typed))
        plan = plan_for(store, entry)
        if entry.form is None:  # drawn once, or each rerun would solve another
            entry = replace(entry, form=st.session_state.setdefault("new form", new_form()))
        if plan.id in store.studies.ids():
            begun = store.studies.get(plan.id).created_at[:10]
            figures.text(f"This player began the test on {begun}.")
            if buttons.button("Open its report card", type="primary"):
                open_study(store, plan.id)
            if not buttons.toggle("Take a new test instead", help=FRESH_HELP):
                return
            entry = replace(entry, fresh=True)
        cost = cost_of(store, plan_for(store, entry))
        if cost.cost_usd != 0 and cost.budget_usd is not None:
            with fields:
                typed = cap_field(f"{cost.budget_usd:.2f}", width=150, **kept("test cap"))
            if (cap := read_cap(typed)) is not None:
                entry = replace(entry, budget_usd=cap)
                cost = cost_of(store, plan_for(store, entry))
        with figures:
            metrics(cost.figures(), HELPS)
            for caution in cost.cautions:
                warn(caution)
            if cost.choice:
                warn(cost.choice.finished)
        with buttons:
            pressed = start_buttons("Start the test", cost.choice)
        if pressed:
            entry = replace(
                entry, reuse=pressed == "reuse", fresh=entry.fresh or pressed == "fresh"
            )
            study = start_test(store, entry, {player.account: key}).study
            st.session_state.pop("new form", None)
            open_study(store, study)
