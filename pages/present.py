from functools import partial
from pathlib import Path

import streamlit as st

from bandit_core.analysis.grading.grades import why_ungraded
from bandit_core.play.start import create_run
from bandit_core.players import PERSON, read_player
from bandit_core.room.questions import costliest_moves, puzzles_asked
from bandit_core.shipped import EXAMPLE_TESTS
from bandit_core.ui.present_page import voting
from bandit_core.ui.present_page.asking import ask_the_room
from bandit_core.ui.present_page.race_panel import show_race
from bandit_core.ui.present_page.room_game import take_turn
from bandit_core.ui.present_page.verdict_panel import show_verdict
from bandit_core.ui.run_pages.controls import start_once
from bandit_core.ui.run_pages.run_panel import pick_run, run_names
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.browser import screen_scale
from bandit_core.ui.shared.examples import load_example, offer_to_watch
from bandit_core.ui.shared.plain_text import lead, small
from bandit_core.ui.shared.shell import open_page
from bandit_core.ui.shared.widgets import action, pick_from_address

VIEWS = {"game": "Game", "moves": "Ask the room", "puzzles": "Puzzles", "verdict": "Verdict"}
JOIN = "join"


def turn_to(view: str) -> None:
    if view == JOIN:
        voting.let_in(store)
    st.query_params.pop("round", None)  # which each view counts in its own way
    st.query_params["view"] = view


store = open_page()
st.html(Path(voting.__file__).with_name("present.css"))
scale = screen_scale()
view = st.query_params.get("view", "game")
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="views"):
    for id_, label in VIEWS.items():
        action(f"**{label}**" if id_ == view else label, turn_to, id_, key=f"view {id_}")
    pickers = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    action("The room's code" if voting.has_joined(store) else "Let the room join", turn_to, JOIN)

if view == JOIN:
    voting.stop_asking(store)
    voting.show_invitation(store)
    st.stop()

if view == "puzzles":
    asked = [run for run in store.batteries() if run.rounds and not run.setup.states_the_round]
    if not asked:
        voting.stop_asking(store)
        lead("The puzzles come with a model's answers. Take a test on Score, or use the example.")
        action("Load the example's puzzles", load_example, store, EXAMPLE_TESTS, type="primary")
        st.stop()
    with pickers:
        puzzles = pick_run(store, asked, default=asked[0], name="puzzles")
    ask_the_room(store, puzzles, puzzles_asked(store, puzzles))
    st.stop()

runs = [run for run in store.runs() if run.active or run.rounds or run.awaits_person]
if not runs:
    lead("There is no game to show yet.")
    offer_to_watch(store)
    st.stop()
with pickers:
    run = pick_run(store, runs, default=max(runs, key=lambda run: (run.active, run.id)))
if run.awaits_person:
    if view != "game":  # which would give the truth away
        small("This game is still being played. End it, or choose another run.")
    take_turn(store, run)
    st.stop()

why_no_moves = "Its moves are graded once it ends." if run.active else why_ungraded(run)
if view == "moves" and not why_no_moves:
    find = partial(costliest_moves, store, run)
    if questions := worked_out("Finding the positions", (store, run.id, run.rounds), find):
        ask_the_room(store, run, questions)
        st.stop()
    if questions is not None:
        why_no_moves = "No move of this run lost anything against the engine's."

voting.stop_asking(store)
if view == "moves":
    lead(why_no_moves)
    st.stop()
if view == "verdict":
    show_verdict(store, run, scale)
    st.stop()

same = [
    other
    for other in runs
    if (other.setup, other.seed) == (run.setup, run.seed)
    and not (other is run or other.awaits_person)
]
with pickers:
    rivals = {id_: f"Race {name}" for id_, name in run_names(store, same).items()}
    rivals["none"] = "No race"
    second = pick_from_address("Second run", "second", rivals, "none", label_visibility="collapsed")
    yourself = st.button("Play it yourself", help="You, or the room, play this very episode.")
person = read_player(PERSON.record() | {"names": run.player.naming})  # to see what it saw
start_once(store, yourself, lambda: create_run(store, run.setup, person, run.seed), second=run.id)
show_race(store, [run, *(other for other in same if str(other.id) == second)], scale)
