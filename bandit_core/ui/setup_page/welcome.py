"""The welcome: the game in three sentences and a picture, and three ways in."""

from pathlib import Path

import streamlit as st

from bandit_core.play.start import create_run, next_seed
from bandit_core.players import PERSON
from bandit_core.room.shown_position import GAME
from bandit_core.store import Store
from bandit_core.ui.run_pages.controls import start_once
from bandit_core.ui.shared.examples import offer_to_watch
from bandit_core.ui.shared.plain_text import lead
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.named_setups import QUICK_GAME


def is_first_visit(store: Store) -> bool:
    """Whether to unfold the welcome: the user has no run of their own, and came by no bookmark."""
    wanted = st.session_state.setdefault("welcome", not st.query_params)
    return bool(wanted) and all(run.recording for run in store.all_runs())


def welcome(store: Store) -> None:
    """Draw the introduction to the game, and the three buttons that lead on from it."""
    text_side, picture_side = st.columns(2, gap="large", vertical_alignment="center")
    with text_side:
        lead(GAME)
        st.caption(
            "This game is called a bandit, each story an arm, and showing one a pull. Here a "
            "language model plays it against textbook algorithms, with the same luck."
        )
    picture_side.html(Path(__file__).with_name("game.html").read_text("utf-8"))
    watch, play, test = st.columns(3, border=True)
    with watch:
        offer_to_watch(store)
    watch.caption("A recording of a capable AI model, with its reasons. It needs no key.")
    quick = make_setup(QUICK_GAME.fields)
    clicked = play.button("Play it yourself", icon=":material/touch_app:")
    play.caption(f"{quick.horizon} rounds, on the game that the model played. About a minute.")
    start_once(
        store,
        clicked,
        lambda: create_run(store, quick, PERSON, next_seed(store, quick, PERSON)),
        button="welcome",
    )
    if test.button("Test your own model", icon=":material/science:"):
        st.switch_page("pages/score.py")
    test.caption(
        "It gets a score, from 0 for random play to 100 for the best. You see the cost first."
    )
