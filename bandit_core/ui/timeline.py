"""A run's timeline, and any round of it. Play, Review and Diagnose all show this."""

from collections.abc import Sequence

import altair as alt
import pandas as pd
import streamlit as st

from bandit_core.analysis.likeness import would_have_played
from bandit_core.analysis.looks import GREY, PLAYER
from bandit_core.policies.chances import KNOWN
from bandit_core.runner.players import converses
from bandit_core.runner.replay import Step, look_back, steps_of
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.charts import Chart, round_axis, show
from bandit_core.ui.conversation import show_turns
from bandit_core.ui.rounds import show_call, show_round
from bandit_core.ui.text import grid

KINDS = {
    "exploiting": ("#3B8FD9", "circle"),
    "exploring": ("#C98500", "triangle-up"),
    "invalid": (PLAYER, "cross"),
}


def timeline(steps: Sequence[Step], run: Run, picked: int) -> Chart:
    rows = [
        {
            "round": it.move.round,
            "arm": it.move.arm,
            "move": it.kind,
            "arrived": it.due if it.due <= len(steps) else None,
        }
        for it in steps
    ]
    data = pd.DataFrame(rows).assign(below=lambda frame: frame["arm"] + 0.45, picked=picked)
    arms, x = run.setup.arms, round_axis(run.setup.horizon, margin=5)
    scale = alt.Scale(domain=[arms - 0.4, -0.5], nice=False)
    ticks = alt.Axis(values=list(range(0, arms, -(-arms // 10))), format="d")
    y = alt.Y("arm:Q", title="Arm", scale=scale, axis=ticks)
    colours, shapes = (
        alt.Scale(domain=list(KINDS), range=part)
        for part in map(list, zip(*KINDS.values(), strict=True))
    )
    return alt.layer(
        alt.Chart()
        .mark_rule(color=GREY, strokeWidth=2)
        .encode(alt.X("max(picked):Q", title="Round")),
        alt.Chart()
        .mark_rule(color=GREY, opacity=0.55)
        .encode(x, y, alt.X2("arrived:Q"), alt.Y2("below:Q"))
        .transform_filter("datum.arrived > datum.round"),
        alt.Chart()
        .mark_point(filled=True, size=55, opacity=1, cursor="pointer")
        .encode(
            x,
            y,
            alt.Color("move:N", scale=colours, title=None),
            alt.Shape("move:N", scale=shapes, title=None),
            tooltip=[
                alt.Tooltip("round:Q"),
                alt.Tooltip("arm:Q"),
                alt.Tooltip("move:N"),
                alt.Tooltip("arrived:Q"),
            ],
        )
        .add_params(alt.selection_point("clicked", fields=["round"])),
        data=data,
        height=110 + 17 * min(arms, 12),
    )


def inspect_run(store: Store, run: Run) -> None:
    steps = steps_of(store, run)
    if not steps:
        st.caption("No round has been played.")
        return
    slider, chart = f"round of {run.id}", f"timeline of {run.id}"

    def follow_click() -> None:
        for point in st.session_state[chart].selection["clicked"]:
            st.session_state[slider] = int(point["round"])

    st.caption(
        "Exploiting is pulling the arm that looks best so far. A grey line runs from a pull to its "
        "late feedback. Click a move, or use the slider."
    )
    drawn, number = st.container(), 1
    if len(steps) > 1:
        st.session_state.setdefault(slider, len(steps))
        number = st.slider("Round to inspect", 1, len(steps), key=slider)
    with drawn:
        show(timeline(steps, run, number), key=chart, on_select=follow_click)

    shown = look_back(store, run, number)
    player_side, comparator_side = st.columns(2, gap="medium")
    with player_side, st.container(gap="xsmall"):
        if converses(run):
            show_turns(shown.calls)
        else:
            show_round(run, shown)
    with comparator_side, st.container(gap="xsmall"):
        st.caption(f"What each would have done in round {number}")
        _show_alternatives(run, steps[:number])
    for call in shown.calls:
        show_call(store, run, call)


def _show_alternatives(run: Run, steps: Sequence[Step]) -> None:
    played, rows = steps[-1].move.arm, []
    for id_, chances in would_have_played(run.setup, [step.seen for step in steps]).items():
        likeliest = (chances == chances.max()).nonzero()[0]
        arms = ", ".join(map(str, likeliest)) if len(likeliest) <= 3 else f"any of {len(likeliest)}"
        rows.append(
            {
                "Candidate": KNOWN[id_].name,
                "Likeliest arm": f"{arms} ({chances.max():.0%})",
                f"Chance of arm {played}": f"{chances[played]:.0%}",
            }
        )
    grid(rows, numbers=True)
