from functools import partial
from pathlib import Path

import streamlit as st

from bandit_core.analysis.grading.grades import why_ungraded
from bandit_core.prompts.rules_text import feedback_text
from bandit_core.report.card.room_questions import blunders, puzzles_asked
from bandit_core.store.records import AnyRun
from bandit_core.ui.run_pages import playback
from bandit_core.ui.run_pages.round_panel import show_answer
from bandit_core.ui.run_pages.run_panel import pick_run
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.examples import empty_state
from bandit_core.ui.shared.plain_text import grid, lead, notice, small
from bandit_core.ui.shared.shell import open_page

store = open_page()
games = {
    game.id: game
    for game in store.runs()
    if game.rounds and not (game.active or game.awaits_person)
}
puzzles = {
    battery.id: battery
    for battery in store.batteries()
    if battery.rounds and battery.setup.states_rules
}
runs: list[AnyRun] = [
    stored for stored in store.all_runs() if stored.id in games or stored.id in puzzles
]
if not runs:
    st.title("Ask the room")
    empty_state(store, "There is no puzzle, probe or blunder to ask yet.", "score", "Test a model")
st.html(Path(playback.__file__).with_name("present.css"))

with (top := st.container(horizontal=True, vertical_alignment="center")):
    st.title("Ask the room", width="content")
    run = pick_run(store, runs, default=next(iter(puzzles.values()), runs[-1]))
if run.id in games and (why := why_ungraded(games[run.id])):
    lead(why)
    st.stop()
find = (
    partial(blunders, store, games[run.id])
    if run.id in games
    else partial(puzzles_asked, store, puzzles[run.id])
)
questions = worked_out("Finding the positions", (store, run.id, run.rounds), find)
if not questions:
    if questions is not None:
        lead("No move of this run lost anything against the engine's.")
    st.stop()

rounds = [str(position.move.round) for position in questions]
at = rounds.index(asked) if (asked := st.query_params.get("round", "")) in rounds else 0
question = questions[at]
seen = questions[at].seen
for label, to in (("Previous", at - 1), ("Next", at + 1)):
    address = {"round": rounds[to % len(rounds)]}
    top.button(label, on_click=st.query_params.update, args=(address,), disabled=len(rounds) < 2)

left = "the last" if seen.rounds_left == 1 else f"so {seen.rounds_left} are left"
when = "" if question.facts else f" It is round {seen.round} of {seen.horizon}, {left}."
st.header(f"Which arm would you pull?{when}")
st.space("small")
table_side, answer_side = st.columns([3, 2], gap="large")
with answer_side, st.container(gap="small", key="large"):
    shown = st.toggle("Show the answers", key=f"shown {run.id} {question.move.round}")
    if shown:
        show_answer(run, question.move, store.calls_for_round(run.id, question.move.round))
        title = "The engine's move" if run.id in games else "The right move"
        notice(f"Arm {question.best}", "good", title)
        st.text(question.why, width="stretch")
with table_side, st.container(gap="small", key="large-few"):
    answers = (question.move.arm, question.best) if shown else (None, None)
    grid(run.player.prompt(run.setup).table(seen), not question.facts, *answers)
    if question.facts:
        st.text("\n".join(question.facts), width="stretch")
    elif seen.delay:
        small(feedback_text(seen.delay))
