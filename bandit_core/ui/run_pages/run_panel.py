"""Choosing a run, and the parts of it that Play and Review both show."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import streamlit as st

from bandit_core.analysis.curves import comparator_curves, run_curve
from bandit_core.analysis.intervals import tidy
from bandit_core.analysis.measures import mean_latency, scaled_reward_of
from bandit_core.analysis.player_names import short_names
from bandit_core.models.prices import dollars
from bandit_core.play.waste import first_streak
from bandit_core.policies.comparators import comparators_for
from bandit_core.report.charts.regret_charts import regret_curves
from bandit_core.report.text.run_text import fallback_warning, run_name
from bandit_core.report.text.server_text import adaptations
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.studies.plan import thaw
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import metrics, small, warn
from bandit_core.ui.shared.widgets import pick_from_address
from bandit_core.worlds.named_setups import setup_name
from bandit_core.worlds.streams import Floats

R = TypeVar("R", bound=AnyRun)


def run_names(store: Store, runs: Sequence[AnyRun]) -> dict[str, str]:
    """A menu label for each run, by id, newest first. It names the set-up only if they differ."""
    # Equal players and set-ups are mostly one object, whose id is quicker than its hash.
    players = {id(run.answerer): run.answerer for run in runs}
    setups = {id(run.setup): run for run in runs}
    short = short_names(store, players.values())
    names = {id_: short[player] for id_, player in players.items()}
    on = {
        id_: setup_name(run.setup) if isinstance(run, Run) else run.setup.label
        for id_, run in setups.items()
    }
    several = len(set(on.values())) > 1
    return {
        str(run.id): run_name(run, names[id(run.answerer)], on[id(run.setup)] if several else "")
        for run in reversed(runs)
    }


def pick_run(store: Store, runs: Sequence[R], default: R, name: str = "run") -> R:
    """Draw a menu of runs, and return the chosen one. The address bar holds the choice."""
    chosen = pick_from_address(
        "Run",
        name,
        run_names(store, runs),
        str(default.id),
        partial(why_not_shown, store),
        label_visibility="collapsed",
    )
    return {run.id: run for run in runs}[int(chosen)]


def follow_new_run(runs: Sequence[Run]) -> None:
    """Move the page on to an outside agent's next run, if it showed the newest and that ended."""
    known = st.session_state.get("newest run")
    newest = runs[-1]
    st.session_state["newest run"] = newest.id
    asked = st.query_params.get("run")
    shown = next((run for run in runs if str(run.id) == asked), None)
    was_following = shown and shown.id == known and not (shown.active or shown.awaits_person)
    if was_following and newest.player.outside and not st.session_state["arrived"]:
        st.query_params["run"] = str(newest.id)


def why_not_shown(store: Store, id_: str) -> str:
    """The message for a run id in the address that this page does not offer."""
    if any(str(run.id) == id_ for run in store.all_runs()):
        return f"This page cannot show run {id_} as it stands. Choose another from the list."
    return f"There is no such run as {id_} here. Choose one from the list."


def totals(run: Run, hide_results: bool = False) -> None:
    """Draw the run's headline figures. `hide_results` hides its regret and reward."""
    figures = {
        "Round": f"{run.rounds}/{run.setup.horizon}",
        "Regret": f"{tidy(run.regret):.1f}",
        "Reward": f"{round(run.reward, 1):g}",
        "Invalid": str(run.invalid),
        "Mean latency": "n/a" if (latency := mean_latency(run)) is None else f"{latency:.2f} s",
        "Tokens": "unknown" if run.tokens is None else f"{run.tokens:,}",
        "Cost": dollars(run.cost_usd),
    }
    helps = {
        "Regret": "The reward given up by not playing the best arm each round. Lower is better.",
        "Reward": "What was really collected, reported or not.",
        "Invalid": "Rounds with no usable answer, in which a random arm was played.",
    }
    if run.bad_arms:
        figures["Bad arms"] = str(run.bad_arms)
        helps["Bad arms"] = "Requests for an arm that does not exist. They played nothing."
    if (scaled := scaled_reward_of(run)) is not None:
        figures["Scaled reward"] = f"{scaled:z.2f}"
        helps["Scaled reward"] = "Expected reward, from 0 for uniform play to 1 for the oracle."
    if not run.player.logs_calls:
        for name in ("Invalid", "Mean latency", "Tokens", "Cost"):
            del figures[name]
    hidden = {name: "hidden" for name in ("Regret", "Reward", "Scaled reward") if name in figures}
    metrics(figures | hidden if hide_results else figures, helps)


def show_adaptations(run: AnyRun) -> None:
    """Say how the run's requests were changed to suit its server, if they were."""
    if adapted := adaptations(run.dialects):
        st.caption(f"Adapted to its server: {' '.join(adapted)}")


def fallback_notice(store: Store, run: Run) -> None:
    """Warn of the invalid answers of a run that is no longer active, if it had any."""
    if run.invalid and not run.active:
        # A run that is stopped there says so itself.
        cause = first_streak(store, run.id) if run.status == "complete" else ""
        warn(f"{fallback_warning(store, run)} {cause}".strip())


def recording_notice(store: Store, run: AnyRun) -> None:
    """If the run is a recording, say so, with its date and its study's description."""
    if run.recording:
        # A run outside any study borrows the description of a recorded study of its model.
        same = (
            other
            for other in ([run] if run.study else store.runs())
            if other.study and other.recording and other.player.model == run.player.model
        )
        study = next((other.study for other in same), None)
        about = thaw(store.studies.get(study).frozen).fields.description if study else ""
        small(f"A recording, played on {run.created_at[:10]}. {about}")


def rivals_curves(run: Run, comparators: Sequence[str]) -> dict[str, Floats] | None:
    """The comparators' regret curves on the run's whole episode. None until worked out.

    A comparator that is itself the run's player is left out.
    """
    others = tuple(id_ for id_ in comparators if id_ != run.player.comparator)
    inputs = (others, run.setup, (run.seed,), run.setup.horizon)
    return worked_out("Playing the comparators", inputs, lambda: comparator_curves(*inputs))


def regret_race(store: Store, run: Run, height: int, every: bool = False) -> None:
    """Draw the run's regret against the comparators' on its episode, up to the same round."""
    if full := rivals_curves(run, comparators_for(run.setup) if every else run.setup.headline):
        curves = {name: curve[:, : run.rounds] for name, curve in full.items()}
        curves[short_names(store)[run.answerer]] = run_curve(store, run)
        top = max(float(curve[0, -1]) for curve in full.values())
        show(regret_curves(curves, run.setup.horizon, top, height), key="regret race")
