"""A person's turn: what the model would be sent, and nothing more."""

from functools import partial

import streamlit as st

from bandit_core.play.person_turn import choose
from bandit_core.play.replay import look_back
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.run_pages.round_panel import named_rows, show_rows
from bandit_core.ui.shared.browser import on_keys
from bandit_core.ui.shared.plain_text import verbatim
from bandit_core.ui.shared.widgets import action


def take_turn(store: Store, run: Run) -> None:
    """Draw the round that a person is to play, with a button for each arm."""

    def press(arm: int) -> None:
        choose(store, run.id, store.run(run.id).rounds + 1, arm)

    # With more arms, typing 12 would pull arms 1 and 2.
    keys = {str(arm): partial(press, arm) for arm in range(run.setup.arms) if run.setup.arms <= 10}
    if on_keys(f"person {run.id}", keys):
        st.rerun()
    moves = store.moves(run.id)
    seen = look_back(store, run, run.rounds).after
    prompt = run.player.prompt(run.setup)
    table_side, choice_side = st.columns([3, 2], gap="large")
    with table_side:
        if run.setup.tools:  # whose results a model gets one by one
            st.subheader(f"You have {seen.rounds_left} pulls left.")
            with st.container(height=460, border=False):
                verbatim(
                    "\n".join(f"pull({move.arm}) → {move.reward:.4f}" for move in reversed(moves))
                )
        else:
            first, *lines = prompt.write(seen, "").prompt.splitlines()
            st.subheader(first)
            with st.container(key="large"):
                show_rows(named_rows(prompt.table(seen), seen.names), seen)
                st.text("\n".join(lines[1 + run.setup.arms :]))
    with choice_side:
        st.subheader("Click an arm, or press its number" if keys else "Click an arm")
        with st.container(horizontal=True, gap="xsmall"):
            for arm in range(run.setup.arms):
                key = f"arm {arm} in round {seen.round}"
                action(f"Arm {arm}", choose, store, run.id, seen.round, arm, key=key)
        st.caption("You see what the model would. Your regret stays hidden until the end.")
        about = "It shows your regret so far. The game cannot go on afterwards."
        action("End the game here", store.send, run.id, "stop", disabled=not moves, help=about)
        with st.expander("What the model is told", expanded=not moves):
            st.text(prompt.system())
