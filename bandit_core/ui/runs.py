"""Choosing a run, controlling it, and the parts of it that Play and Review both show."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import streamlit as st

from bandit_core.analysis.curves import comparator_curves, run_curves
from bandit_core.analysis.figures import dollars
from bandit_core.analysis.names import player_kind, player_name
from bandit_core.analysis.summary import fallback_warning
from bandit_core.analysis.tracking import score_of
from bandit_core.models.player import PERSON
from bandit_core.policies.comparators import comparators_for
from bandit_core.runner.play import create_run, play, set_cap
from bandit_core.runner.study.plan import thaw
from bandit_core.store import Store
from bandit_core.store.records import Command, Decision, Run
from bandit_core.ui.charts import regret_curves, show
from bandit_core.ui.sidebar import player_key
from bandit_core.ui.text import explained, metrics, notice
from bandit_core.ui.widgets import action, pick_from_address
from bandit_core.worlds.episode import Setup

WATCH_SECONDS = 20  # a comparator would be done in a blink, so its run is spread over this


def run_name(run: Run) -> str:
    kind = "Recording" if run.recording else "Run"
    return f"{kind} {run.id}: {player_name(run.player)}, seed {run.seed}, {run.setup.label}"


def pick_run(runs: Sequence[Run], default: Run) -> Run:
    """The address bar holds the choice, so that a reload or a second tab finds it."""
    by_id = {str(run.id): run for run in reversed(runs)}
    names = {id_: run_name(run) for id_, run in by_id.items()}
    return by_id[
        pick_from_address("Run", "run", names, str(default.id), label_visibility="collapsed")
    ]


def open_run(page: str, run_id: int) -> NoReturn:
    st.switch_page(f"pages/{page}.py", query_params={"run": str(run_id)})


def play_and_watch(store: Store, run_id: int, key: str, command: Command = "play") -> NoReturn:
    run = store.run(run_id)
    if run.awaits_person:
        open_run("play", run_id)
    watched = not (run.player.is_model or run.is_probe)
    play(store, run_id, key, command, watched * min(0.25, WATCH_SECONDS / run.setup.horizon))
    open_run("diagnose" if run.is_probe else "play", run_id)


def play_yourself(store: Store, setup: Setup, seed: int) -> NoReturn:
    open_run("play", create_run(store, setup, PERSON, seed))


def stopping_notice(abandon: Callable[[], None]) -> None:
    """Away from Stop, so that a double click cannot throw a paid answer away."""
    with st.container(horizontal=True, vertical_alignment="center"):
        notice("Stopping, once what is in flight is stored.")
        about = "For a server that hangs. What is in flight is lost, and may still be billed."
        action("Abandon it", abandon, help=about)


def stopped_notice(store: Store, run: Run) -> None:
    """Why the run stopped, and the way on."""
    if run.recording:
        notice(run.message, "warning", f"This recording ends after {run.rounds} rounds")
        return
    key = player_key(store, run.player)
    with st.container(horizontal=True, vertical_alignment="center"):
        title = f"Stopped after {run.rounds} of {run.setup.horizon} rounds"
        notice(run.message or "Nobody is playing it just now.", "warning", title)
        cap = store.budgets.get(run.budget).cap_usd if run.budget and not run.study else None
        raised = (
            st.number_input("Cap ($)", value=cap, step=1.0, width=150) if cap is not None else None
        )
        resume = st.button("Resume", type="primary", icon=":material/play_arrow:")
    if resume:
        if raised is not None and raised != cap:
            set_cap(store, run.id, raised)
        play_and_watch(store, run.id, key)


def decision_form(store: Store, run: Run) -> None:
    field = f"reason for {run.id}"

    @explained()
    def decide(decision: Decision) -> None:  # a callback, so `run` is as this tab showed it
        store.review(run.id, decision, st.session_state[field], as_seen=run)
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
            disabled=run.status != "complete",
        )
        st.form_submit_button("Reject", on_click=decide, args=["rejected"])


def totals(run: Run, hide_scores: bool = False) -> None:
    figures = {
        "Round": f"{run.rounds}/{run.setup.horizon}",
        "Regret": f"{run.regret:.1f}",
        "Reward": f"{round(run.reward, 1):g}",
        "Invalid": str(run.invalid),
        "Mean latency": f"{run.latency_s / run.calls:.2f} s" if run.calls else "n/a",
        "Tokens": "unknown" if run.tokens is None else f"{run.tokens:,}",
        "Cost": dollars(run.cost_usd),
    }
    helps = {
        "Regret": "The expected reward given up by not playing the best arm each round.",
        "Reward": "What was really collected, reported or not.",
        "Invalid": "Rounds with no usable answer, in which a random arm was played.",
    }
    if (score := score_of(run)) is not None:
        figures["Score"] = f"{score:.2f}"
        helps["Score"] = "Expected reward, from 0 for uniform play to 1 for the oracle."
    hidden = {name: "hidden" for name in ("Regret", "Reward", "Score") if name in figures}
    metrics(figures | hidden if hide_scores else figures, helps)


def fallback_notice(store: Store, run: Run) -> None:
    if run.invalid and not run.active:
        notice(fallback_warning(store, run), "warning")


def recording_notice(store: Store, run: Run) -> None:
    if run.recording:
        # A run outside any study borrows the description of a recorded study of its model.
        same = (
            it
            for it in ([run] if run.study else store.runs())
            if it.study and it.recording and it.player.model == run.player.model
        )
        study = next((it.study for it in same), None)
        about = thaw(store.studies.get(study).frozen).fields.description if study else ""
        notice(f"A recording, played on {run.created_at[:10]}. {about}")


def regret_race(store: Store, run: Run, height: int) -> None:
    """The run against every comparator on its episode, after the same number of rounds."""
    full = comparator_curves(comparators_for(run.setup), run.setup, (run.seed,), run.setup.horizon)
    curves = {name: curve[:, : run.rounds] for name, curve in full.items()}
    curves[f"Run {run.id} ({player_kind(run.player)})"] = run_curves(store, [run])
    top = max(float(curve[0, -1]) for curve in full.values())
    show(regret_curves(curves, run.setup.horizon, top, height), key="regret race")
