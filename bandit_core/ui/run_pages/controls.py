"""Starting, stopping, resuming and deciding on a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from bandit_core.analysis.ahead import work_ahead
from bandit_core.play.caps import cap_change, cap_of, read_cap
from bandit_core.play.start import play
from bandit_core.players.outside_player import PLAYS_ITSELF
from bandit_core.report.text.server_text import waiting_text
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Command, Decision, Run
from bandit_core.ui.shared import background
from bandit_core.ui.shared.fields import cap_field
from bandit_core.ui.shared.key_form import player_key
from bandit_core.ui.shared.plain_text import explained, notice, warn
from bandit_core.ui.shared.widgets import action

WATCH_SECONDS = 20  # a comparator would be done in a blink, so its run is spread over this
PAUSING = "It will pause once this call is answered. "
WAY_OUT = "To give up on this call, press Stop and then Abandon it."


def go_to_run(page: str, run_id: int, second: int | None = None) -> NoReturn:
    """Switch to a page that shows the run. `second` is a run for it to race."""
    address = {"run": str(run_id)} | ({"second": str(second)} if second else {})
    st.switch_page(f"pages/{page}.py", query_params=address)


def start_once(
    store: Store,
    clicked: bool,
    create: Callable[[], int],
    key: str = "",
    command: Command = "play",
    button: str = "start",
    second: int | None = None,
) -> None:
    """If `clicked`, create a run, start it and switch to its page.

    Call it each time a start button is drawn, so that both clicks of a double click open one run.
    """
    if not clicked:
        st.session_state.pop(f"started by {button}", None)
        return
    started: list[AnyRun] = st.session_state.setdefault(f"started by {button}", [])
    with store.starting():  # the first click's script, or another tab's, may still be in here
        if not started:
            run = store.any_run(create())
            _play(store, run, key, command)
            started.append(run)
    _watch(started[0], second)


def _play(
    store: Store,
    run: AnyRun,
    key: str,
    command: Command = "play",
    change: tuple[float | None, float] | None = None,
) -> None:
    """Play the run in the background, unless a person plays it. `change` changes its cap."""
    if not run.awaits_person:
        watched = isinstance(run, Run) and not run.player.server
        pace_s = min(0.25, WATCH_SECONDS / run.setup.horizon) if watched else 0.0
        worker = play(store, run.id, key, command, pace_s, pause_on_invalid=True, cap_change=change)
        background.after(worker, lambda: work_ahead(store, run.id))


def _watch(run: AnyRun, second: int | None = None) -> NoReturn:
    """Switch to the page that follows the run: Play, or Diagnose for probes, or Present."""
    page = "play" if isinstance(run, Run) else "diagnose"
    go_to_run("present" if run.awaits_person else page, run.id, second)


def stopping_notice(abandon: Callable[[], None]) -> None:
    """Say that play is stopping, with a button that abandons the calls in flight.

    The button is away from Stop, so that a double click cannot throw a paid answer away.
    """
    with st.container(horizontal=True, vertical_alignment="center"):
        notice("Stopping, once what is in flight is stored.")
        about = "For a server that hangs. What is in flight is lost, and may still be billed."
        action("Abandon it", abandon, help=about)


def stopped_notice(store: Store, run: AnyRun) -> None:
    """Say why the run stopped, and offer to resume it if it can go on."""
    if run.recording:
        notice(run.message, "warning", f"This recording ends after {run.rounds} rounds")
        return
    if run.abandoned:
        title = f"Abandoned after {run.rounds} of {run.setup.horizon} rounds"
        notice(f"{run.message} {PLAYS_ITSELF}", "warning", title)
        return
    if run.ended_early:
        notice(f"You ended this game after {run.rounds} of {run.setup.horizon} rounds.")
        return
    key = player_key(store, run.player, run.key_variable)
    typed = ""
    cap = None if run.study else cap_of(store, run)
    with resume_form(f"{run.id} {cap}"):
        title = f"Stopped after {run.rounds} of {run.setup.horizon} rounds"
        warn(run.message or "Nobody is playing it just now.", title)
        if cap is not None:
            typed = cap_field(f"{cap:g}", width=150, key=f"cap {run.id} {cap}")
        resume = resume_button()
    if resume:
        _play(store, run, key, change=cap_change(cap, read_cap(typed)))
        _watch(run)


@contextmanager
def resume_form(caps: str) -> Iterator[None]:
    """Open the form that holds the Resume button, so that one click brings what was typed.

    `caps` is part of the form's key, so a click counts only for the caps that were shown.
    """
    with (
        st.form(f"resume {caps}", border=False, enter_to_submit=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        yield


def resume_button() -> bool:
    return st.form_submit_button("Resume", type="primary", icon=":material/play_arrow:")


def waiting_notice(run: AnyRun) -> None:
    """Say what an active run is waiting for, with a running clock, and how to stop waiting."""

    @st.fragment(run_every=1 if run.waiting else None)
    def draw() -> None:
        in_flight = run.waiting and run.waiting.until is None
        pausing = run.command == "pause" and run.status == "running"
        lines = [waiting_text(run), run.message]
        if in_flight and not run.stopping:
            lines.append(PAUSING + WAY_OUT if pausing else WAY_OUT)
        elif run.waiting and not run.stopping:
            lines.append("Pause holds the next attempt back, and Stop ends the wait.")
        if text := "\n".join(filter(None, lines)):
            retry = "Paused before the next attempt" if run.status == "paused" else "Trying again"
            notice(text, "warning", "Waiting for the server" if in_flight else retry)

    draw()


def show_decisions(store: Store, run: Run) -> None:
    """List the run's review decisions, newest first."""
    lines = []
    for review in reversed(store.reviews(run.id)):
        line = review.decision.capitalize()
        if review.rounds < run.rounds:
            line += f" at round {review.rounds}, before it was resumed"
        line += f": {review.reason}" if review.reason else "."
        lines.append(line)
    if lines:
        notice("\nEarlier: ".join(dict.fromkeys(lines)))


def decision_form(store: Store, run: Run) -> None:
    """Draw the Accept and Reject buttons, with a field for the reason."""
    field = f"reason for {run.id}"

    @explained()
    def decide(decision: Decision) -> None:  # a callback, so `run` is as this tab showed it
        standing = run.decision_reason if run.decision == decision else ""
        store.review(run.id, decision, st.session_state[field] or standing or "", as_seen=run)
        st.session_state[field] = ""

    with (
        st.form(f"decide {run.id}", border=False, enter_to_submit=False),
        st.container(horizontal=True, vertical_alignment="center"),
    ):
        st.text_input(
            "Reason", key=field, placeholder="Reason (optional)", label_visibility="collapsed"
        )
        st.form_submit_button(
            "Accept",
            on_click=decide,
            args=["accepted"],
            type="primary",
            disabled=not run.can_be_accepted,
        )
        st.form_submit_button("Reject", on_click=decide, args=["rejected"])
