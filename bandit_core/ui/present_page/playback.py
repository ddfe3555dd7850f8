"""The presenter's controls. They move through a stored run, or steer a live one."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.shared.browser import on_keys
from bandit_core.ui.shared.shell import refresh_on_change
from bandit_core.ui.shared.widgets import action, pick_from_address, round_in_address

SPEEDS = (0.3, 1, 2, 5, 20, 100)  # rounds a second; the first leaves time to read a reason


@dataclass
class Playhead:
    """The position and speed of a run's playback.

    Its round follows from the clock, so a slow or interrupted rerun cannot lose its place.
    """

    last: int = 0
    start: int = 0
    since: float | None = None  # when it began to play from `start`
    speed: float = 1
    revealed: bool = False
    watched: bool = False  # live, until just now
    bookmarked: int | None = None  # the round that the address had

    @property
    def round(self) -> int:
        gone = 0 if self.since is None else time.monotonic() - self.since
        return min(self.start + int(gone * self.speed), self.last)

    @property
    def playing(self) -> bool:
        return self.since is not None and self.round < self.last

    def seek(self, round_: int) -> None:
        """Go to a round, and pause there."""
        self.start, self.since = min(max(round_, 0), self.last), None

    def step(self, by: int) -> None:
        """Move by this many rounds, and pause there."""
        self.seek(self.round + by)

    def toggle(self) -> None:
        """Pause, or else play. At the last round, playing starts again from the beginning."""
        if self.playing:
            self.step(0)
        else:
            self.start, self.since = self.round % max(self.last, 1), time.monotonic()

    def set_speed(self, speed: float) -> None:
        if speed != self.speed:
            self.start, self.since = self.round, time.monotonic() if self.playing else None
            self.speed = speed

    def reveal(self) -> None:
        """Switch between showing and hiding the true means."""
        self.revealed = not self.revealed


def playhead(run: Run, last: int) -> Playhead:
    """This tab's playhead for the run, set to end at round `last`."""
    head: Playhead = st.session_state.setdefault(f"playhead {run.id}", Playhead())
    head.last = last
    return head


def steer(store: Store, run: Run, head: Playhead) -> int:
    """Draw the controls of a live run, and return its latest round."""
    head.last = run.rounds
    head.watched = True
    head.seek(head.last)
    keys: dict[str, Callable[[], None]] = {"t": head.reveal}
    if not run.player.unattended:
        st.caption("An outside agent is playing, at its own pace.")
    else:

        def toggle() -> None:
            store.send(run.id, "pause" if store.command(run.id) == "play" else "play")

        keys[" "] = toggle
        keys["arrowright"] = partial(store.send, run.id, "step")
        label, command = ("Pause", "pause") if run.command == "play" else ("Play", "play")
        action(f"{label} (space)", store.send, run.id, command)
        action("Step →", store.send, run.id, "step")
    on_keys(f"live {run.id}", keys)
    _reveal_button(head)
    refresh_on_change(run, lambda: store.run(run.id))
    return head.round


def scrub(run: Run, head: Playhead) -> int:
    """Draw the playback controls of a stored run, and return the round that playback is at."""
    if head.bookmarked is None:  # later, a busy browser may send an address that is out of date
        head.seek(round_in_address(head.last) or head.start)
        head.bookmarked = head.start
    if head.watched:
        head.watched = False
        head.seek(head.last)
    if st.query_params.pop("play", None) and st.session_state["arrived"]:
        head.seek(0)
        head.toggle()
    back, on = partial(head.step, -1), partial(head.step, 1)
    keys: dict[str, Callable[[], None]] = {
        " ": head.toggle,
        "arrowleft": back,
        "arrowright": on,
        "t": head.reveal,
    }
    on_keys(f"replay {run.id}", keys, repeating=["arrowleft", "arrowright"])
    label = "Pause" if head.playing else "Play"
    st.button(f"{label} (space)", "toggle", type="primary", on_click=head.toggle)
    st.button("← Back", on_click=back)
    st.button("Step →", on_click=on)
    _reveal_button(head)
    speeds = {str(speed): f"{speed} round{'s' if speed > 1 else ''} a second" for speed in SPEEDS}
    with st.container(key="speed", width="content"):
        head.set_speed(
            float(pick_from_address("Speed", "speed", speeds, "1", label_visibility="collapsed"))
        )
    number = head.round
    # It is a new slider at each round, so only a hand can give it another value than its first.
    slider = f"seek {run.id} from {number}"

    def follow_the_hand() -> None:
        # Streamlit also calls this when a busy browser sends an earlier slider, unmoved.
        if (moved_to := st.session_state.get(slider, number)) != number:
            head.seek(moved_to)

    st.slider(
        "Round",
        0,
        max(head.last, 1),
        number,
        key=slider,
        label_visibility="collapsed",
        on_change=follow_the_hand,
    )
    if head.since is not None and number < head.last:
        refresh_on_change(number, lambda: head.round)
    elif number != head.bookmarked or (number and "round" not in st.query_params):
        st.query_params["round"] = str(number)
        head.bookmarked = number
    return number


def _reveal_button(head: Playhead) -> None:
    label = "Hide the truth" if head.revealed else "Reveal the truth"
    st.button(f"{label} (T)", "reveal", on_click=head.reveal)
