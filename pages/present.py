from pathlib import Path

import streamlit as st

from bandit_core.analysis.curves import comparator_curves, run_curves
from bandit_core.play.replay import look_back
from bandit_core.play.start import create_run
from bandit_core.players import PERSON
from bandit_core.report.charts import regret_curves
from bandit_core.report.runs import run_name
from bandit_core.store.records import Run
from bandit_core.ui import playback
from bandit_core.ui.charts import show
from bandit_core.ui.controls import start_once
from bandit_core.ui.conversation import show_turns
from bandit_core.ui.examples import empty_state
from bandit_core.ui.rounds import show_answer, show_table
from bandit_core.ui.runs import pick_run
from bandit_core.ui.shell import open_page
from bandit_core.ui.widgets import pick_from_address

store = open_page()
runs = [run for run in store.runs() if run.active or (run.rounds and not run.awaits_person)]
if not runs:
    st.title("Present")
    empty_state(store, "There is no run to replay yet.", "setup", "Set up a run")
st.html(Path(playback.__file__).with_name("present.css"))

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    run = pick_run(runs, default=max(runs, key=lambda run: (run.active, run.id)))
    same = {
        str(it.id): it
        for it in runs
        if (it.setup, it.seed) == (run.setup, run.seed) and it is not run
    }
    names = {
        **{id_: f"Against {run_name(it)}" for id_, it in same.items()},
        "none": "No second run",
    }
    second = pick_from_address(
        "Second run", "second", names, "none", label_visibility="collapsed", width=270
    )
    yourself = st.button("Play it yourself", help="You, or the room, play this very episode.")
    start_once(store, yourself, lambda: create_run(store, run.setup, PERSON, run.seed))
    revealed = playback.reveal(run)
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    number = playback.steer(store, run) if run.active else playback.scrub(run)

racing = [run, *([same[second]] if second in same else [])]
curves = comparator_curves(
    [*run.setup.headline, "greedy"], run.setup, (run.seed,), run.setup.horizon
)
by_kind = sorted(racing, key=lambda it: not it.player.server)  # a model keeps its colour
own = {f"Run {it.id} ({it.player.nature})": run_curves(store, [it]) for it in by_kind}
top = max(float(curve.max(initial=0)) for curve in (curves | own).values())


def show_player(run: Run) -> None:
    shown = look_back(store, run, min(number, run.rounds))
    st.text(f"Run {run.id}: {run.player.short_label}" + ", recorded" * run.recording, wrap=False)
    show_table(run, shown, revealed)
    with st.container(height=132, border=False):
        if run.player.converses and shown.move and not shown.move.fallback:
            show_turns(shown.calls[-1:])
        else:
            show_answer(run, shown.move, shown.calls)


sides = st.columns([1, 1, 1.05] if len(racing) > 1 else [5, 6], gap="small")
for index, (side, racer) in enumerate(zip(sides, racing, strict=False)):
    with side, st.container(gap="xxsmall", key=f"{'pair' if len(racing) > 1 else 'large'}{index}"):
        show_player(racer)
with sides[-1], st.container(gap="small"):
    st.subheader(f"Round {number} of {run.setup.horizon}")
    race = {name: curve[:, :number] for name, curve in (curves | own).items()}
    show(regret_curves(race, run.setup.horizon, top, height=520), key="race")
