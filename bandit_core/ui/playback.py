"""The presenter's controls. They move through a stored run, or steer a live one."""

import time

import streamlit as st

from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.shell import refresh_on_change
from bandit_core.ui.widgets import action, pick_from_address

SPEEDS = (1, 2, 5, 20, 100)


def reveal(run: Run) -> bool:
    """A button with a new name each time, which so gives the keyboard back to the page."""
    name = f"truth of {run.id}"
    shown = bool(st.session_state.get(name))
    st.button(
        "Hide the truth" if shown else "Reveal the truth",
        f"{name} {shown}",
        shortcut="T",
        on_click=lambda: st.session_state.update({name: not shown}),
    )
    return shown


def steer(store: Store, run: Run) -> int:
    """A live run is shown at its latest round."""
    st.session_state[f"watched {run.id}"] = True
    if run.player.outside:
        st.caption("An outside agent is playing, at its own pace.")
    else:
        label, command = ("Pause", "pause") if run.command == "play" else ("Play", "play")
        action(label, store.send, run.id, command, shortcut="Space")
        action("Step", store.send, run.id, "step", shortcut="Right")
    refresh_on_change(run, lambda: store.run(run.id))
    return run.rounds


def scrub(run: Run) -> int:
    """The round that playback has reached."""
    state, position, since = st.session_state, f"position {run.id}", f"playing {run.id}"
    watched = state.pop(f"watched {run.id}", False)  # live, until just now
    if watched or position not in state:
        state[position] = run.rounds * watched
    speed = next((it for it in SPEEDS if str(it) == st.query_params.get("speed")), SPEEDS[1])

    def rounds_due() -> int:
        return int((time.monotonic() - state[since]) * speed) if state.get(since) else 0

    def step(by: int) -> None:
        state[position], state[since] = min(max(state[position] + by, 0), run.rounds), None

    def toggle() -> None:
        if state[position] == run.rounds:
            state[position] = 0
        state[since] = None if state.get(since) else time.monotonic()

    if due := rounds_due():
        state[position] = min(state[position] + due, run.rounds)
        state[since] = state[since] + due / speed if state[position] < run.rounds else None
    label = "Pause" if state.get(since) else "Play"
    st.button(label, "toggle", type="primary", shortcut="Space", on_click=toggle, width=135)
    st.button("Back", shortcut="Left", on_click=step, args=(-1,))
    st.button("Step", shortcut="Right", on_click=step, args=(1,))
    speeds = {str(speed): f"{speed} a second" for speed in SPEEDS}
    pick_from_address("Speed", "speed", speeds, str(speed), label_visibility="collapsed", width=150)
    st.slider(
        "Round",
        0,
        run.rounds,
        key=position,
        label_visibility="collapsed",
        on_change=step,
        args=(0,),
    )
    if state.get(since):
        refresh_on_change(0, rounds_due)
    return int(state[position])
