from pathlib import Path

import streamlit as st

from bandit_core.analysis.curves import run_curve
from bandit_core.analysis.grading.grades import why_ungraded
from bandit_core.analysis.player_names import ShortName, short_names
from bandit_core.play.replay import look_back
from bandit_core.play.start import create_run
from bandit_core.players import PERSON, read_player
from bandit_core.report.charts.regret_charts import regret_curves
from bandit_core.report.text.race import race_result
from bandit_core.store.records import Run
from bandit_core.ui.run_pages import playback
from bandit_core.ui.run_pages.controls import go_to_run, start_once
from bandit_core.ui.run_pages.conversation import show_turns
from bandit_core.ui.run_pages.round_panel import show_answer, show_names, show_table
from bandit_core.ui.run_pages.run_panel import pick_run, rivals_curves, run_names
from bandit_core.ui.shared.browser import screen_scale
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.examples import empty_state
from bandit_core.ui.shared.plain_text import lead, small
from bandit_core.ui.shared.shell import open_page, refresh_on_change
from bandit_core.ui.shared.widgets import pick_from_address

FONT, CHART_HEIGHT, LINE_HEIGHT = 16, 517, 24  # pixels, at 1280x720

store = open_page()
runs = [run for run in store.runs() if run.active or (run.rounds and not run.awaits_person)]
if not runs:
    st.title("Present")
    empty_state(store, "There is no run to replay yet.", "setup", "Set up a run")
st.html(Path(playback.__file__).with_name("present.css"))
scale = screen_scale()

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    run = pick_run(store, runs, default=max(runs, key=lambda run: (run.active, run.id)))
    same = [
        other
        for other in runs
        if other.seed == run.seed and other.setup == run.setup and other is not run
    ]
    rivals = {id_: f"Race {name}" for id_, name in run_names(store, same).items()}
    rivals["none"] = "No race"
    second = pick_from_address("Second run", "second", rivals, "none", label_visibility="collapsed")
    yourself = st.button("Play it yourself", help="You, or the room, play this very episode.")
    person = read_player(PERSON.record() | {"names": run.player.naming})  # to see what it saw
    start_once(
        store, yourself, lambda: create_run(store, run.setup, person, run.seed), second=run.id
    )
    if not (run.active or why_ungraded(run)) and st.button("Ask the room", help="Its blunders."):
        go_to_run("room", run.id)
    if run.decision == "accepted" and st.button("Read the verdict"):
        go_to_run("compare", run.id)
racing = [run, *(other for other in same if str(other.id) == second)]
head = playback.playhead(run, last=min(entrant.rounds for entrant in racing))
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    number = playback.steer(store, run, head) if run.active else playback.scrub(run, head)

names = [short_names(store)[entrant.answerer] for entrant in racing]
if len(set(names)) < len(names):  # two runs of one player
    names = [
        ShortName(f"Run {entrant.id}", names[0].place + at) for at, entrant in enumerate(racing)
    ]


def show_player(run: Run, name: str) -> None:
    shown = look_back(store, run, min(number, run.rounds))
    st.text(name + (", recorded" if run.recording else ""), wrap=False)
    in_a_race = len(racing) > 1
    wordy = bool(run.setup.names) or run.setup.segments > 1
    show_table(run, shown, head.revealed, in_a_race or wordy, in_a_race)
    with st.container(key=f"answer{'-agent' if run.is_a_conversation else ''}{run.id}"):
        if run.is_a_conversation and shown.move and not shown.move.fallback:
            show_turns(shown.calls)
        else:
            show_answer(run, shown.move, shown.calls, in_a_race)


players_side, chart_side = st.columns([2, 1.2] if len(racing) > 1 else [5, 6], gap="small")
size = "pair" if len(racing) > 1 else "large"
if run.setup.arms <= 4 and not (run.setup.names or run.is_a_conversation):
    size += "-few"
with players_side, st.container(gap="xxsmall"):
    sides = st.columns(len(racing), gap="small")
    for index, (side, racer, name) in enumerate(zip(sides, racing, names, strict=True)):
        with side, st.container(gap="xxsmall", key=f"{size}{index}"):
            show_player(racer, name)
    if run.setup.names and len(racing) > 1:
        reader = max(racing, key=lambda entrant: entrant.player.naming != "hidden")
        show_names(reader, look_back(store, reader, 0))
with chart_side, st.container(gap="xxsmall"):
    heading = st.container(gap=None, key="standing")
    winner = ""
    height = CHART_HEIGHT
    if curves := rivals_curves(run, run.setup.headline):
        lines = curves | {
            label: run_curve(store, own) for label, own in zip(names, racing, strict=True)
        }
        top = max(float(curve.max(initial=0)) for curve in lines.values())
        race = {name: curve[:, :number] for name, curve in lines.items()}
        if number and number == head.last and not any(entrant.active for entrant in racing):
            ranked = names if len(names) > 1 else list(race)
            fallbacks: dict[str, int] = {
                name: sum(bool(move.fallback) for move in store.moves(entrant.id)[:number])
                for name, entrant in zip(names, racing, strict=True)
            }
            winner, detail = race_result(
                {label: race[label][0, -1] for label in ranked}, number, fallbacks
            )
            small(detail)
            letters = 55 if len(racing) > 1 else 85  # in a line of the detail, or two of the winner
            height -= LINE_HEIGHT * (1 + len(detail) // letters + 2 * len(winner) // letters)
        font = round(FONT * scale)
        height = round(height * scale)
        show(regret_curves(race, run.setup.horizon, top, height, font), "race", font)
    with heading:
        lead(winner or f"Round {number} of {run.setup.horizon}")
if (rival := racing[-1]) is not run and rival.active:
    refresh_on_change(rival, lambda: store.run(rival.id))
