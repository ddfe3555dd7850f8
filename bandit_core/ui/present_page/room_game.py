"""A game that a person or a room plays, seeing what a model would and nothing more."""

from functools import partial

import streamlit as st

from bandit_core.play.person_turn import choose
from bandit_core.play.replay import look_back
from bandit_core.room.shown_position import GAME, game_position, is_short, pulls_so_far
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.present_page.voting import ballot_of, has_joined, put_to_the_room, show_turnout
from bandit_core.ui.run_pages.round_panel import show_rows
from bandit_core.ui.shared.browser import on_keys
from bandit_core.ui.shared.plain_text import notice, small
from bandit_core.ui.shared.shell import refresh_on_change
from bandit_core.ui.shared.widgets import action

MOST_KEYS = 10  # with more arms, typing 12 would pull arms 1 and 2


def take_turn(store: Store, run: Run) -> None:
    """Draw the round that is to be played, with the room's vote and a button for each arm."""
    ballot = ballot_of(store)
    seen = look_back(store, run, run.rounds).after
    question = ("game", run.uid, seen.round)

    def press(arm: int) -> None:
        choose(store, run.id, store.run(run.id).rounds + 1, arm)

    def play_the_majority() -> None:
        if ballot.votes_on(question) and (arm := ballot.close(question).winner) is not None:
            choose(store, run.id, seen.round, arm)

    arms = range(run.setup.arms)
    keys = {str(arm): partial(press, arm) for arm in arms if len(arms) <= MOST_KEYS}
    if on_keys(f"person {run.id}", {" ": play_the_majority, **keys}):
        st.rerun()
    prompt = run.player.prompt(run.setup)
    position = game_position(run.setup, prompt, seen)
    last = ballot.result(("game", run.uid, run.rounds))
    news = f"Round {run.rounds}: {last.text}" if last else ""
    put_to_the_room(store, question, position, news)

    is_roomy = len(arms) <= 3 and is_short(run.setup) and not seen.names
    table_side, choice_side = st.columns([3, 2], gap="large")
    with table_side, st.container(gap="xsmall", key="large-room" if is_roomy else "large"):
        st.header(position.heading)
        show_rows(position.rows, seen)
        small("\n".join(position.facts))
        if news:
            notice(news, title="The room's vote")
        elif is_roomy and not run.rounds:
            notice(GAME)
    with choice_side, st.container(gap="xsmall"):
        if has_joined(store):
            show_turnout(store, question)
            label = "Close the vote, and play it (space)"
            action(label, play_the_majority, type="primary", key=f"close {question}")
        how = "click an arm, or press its number." if keys else "click an arm."
        small(f"For a show of hands, {how}" if has_joined(store) else how.capitalize())
        with st.container(horizontal=True, gap="xsmall", key="arms"):
            for arm in arms:
                key = f"arm {arm} in round {seen.round}"
                action(f"Arm {arm}", choose, store, run.id, seen.round, arm, key=key)
        with st.container(horizontal=True, gap="xsmall"):
            about = "It shows your regret so far. The game cannot go on afterwards."
            action(
                "End the game here", store.send, run.id, "stop", disabled=not run.rounds, help=about
            )
            with st.popover("The rules"):
                st.text(prompt.game())
            if not run.setup.delays:  # a model gets these results one by one, and keeps them
                with st.popover("Every pull"):
                    st.text("\n".join(pulls_so_far(seen)))
    refresh_on_change(run.rounds, lambda: store.run(run.id).rounds, seconds=1)  # in another tab
