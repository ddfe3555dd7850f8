"""The true means of a world that changes, with a player's pulls on them."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from bandit_core.analysis.looks import MORE_COLOURS, PALETTE, PLAYER, spread
from bandit_core.analysis.tracking import STREAK, changes, own_choices
from bandit_core.runner.replay import true_means
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.charts import LABEL_HEIGHT, Chart, round_axis, show
from bandit_core.ui.text import grid
from bandit_core.worlds.game import Move
from bandit_core.worlds.streams import Floats

MAX_LINES = 12  # with more arms, those that come closest to being the best
MAX_POINTS = 400


def true_curves(means: Floats, moves: Sequence[Move] = (), height: int = 300) -> Chart:
    horizon = len(means)
    arms = np.argsort((means.max(axis=1, keepdims=True) - means).min(axis=0))[:MAX_LINES]
    rounds = np.unique(np.linspace(0, horizon - 1, MAX_POINTS).round().astype(int))
    lines = [
        pd.DataFrame({"arm": f"arm {arm}", "round": rounds + 1, "mean": means[rounds, arm]})
        for arm in sorted(arms)
    ]
    ends, low = pd.concat([line.tail(1) for line in lines]), means.min()
    gap = np.ptp(means) * LABEL_HEIGHT / (height - 60)
    ends["label_at"] = low + np.array(spread((ends["mean"] - low).tolist(), gap, np.ptp(means)))
    pulls = pd.DataFrame(
        {"round": move.round, "pulled": means[move.round - 1, move.arm]} for move in moves
    )
    data = pd.concat([*(line.iloc[:-1] for line in lines), ends, pulls])
    base = alt.Chart().encode(round_axis(horizon, margin=55))
    by_arm = base.encode(
        alt.Color("arm:N", legend=None).scale(range=[*PALETTE[:2], *PALETTE[4:], *MORE_COLOURS])
    )

    def y(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title="True mean").scale(zero=False)

    return alt.layer(
        by_arm.mark_line(strokeWidth=1.8).encode(y("mean")).transform_filter("isValid(datum.arm)"),
        by_arm.mark_text(align="left", dx=6, fontSize=13, fontWeight=600)
        .encode(y("label_at"), alt.Text("arm:N"))
        .transform_filter("isValid(datum.label_at)"),
        base.mark_circle(color=PLAYER, size=32, opacity=0.8)
        .encode(y("pulled"))
        .transform_filter("isValid(datum.pulled)"),
        data=data.reindex(columns=["arm", "round", "mean", "label_at", "pulled"]),
        height=height,
    )


def show_tracking(store: Store, run: Run) -> None:
    means, moves = true_means(store, run), store.moves(run.id)
    chart_side, table_side = st.columns([3, 2], gap="medium")
    with chart_side:
        show(true_curves(means, moves))
        st.caption("Lines are the true means, which no player sees. A red dot is a pull.")
    rows = [
        {
            "From round": str(change.round),
            "Best arm": str(change.arm),
            "For rounds": str(change.lasted),
            "Followed after": change.text,
        }
        for change in changes(means, own_choices(moves))
    ]
    with table_side:
        if rows:
            grid(rows, numbers=True)
            st.caption(f"To follow a change is to pull the new best arm {STREAK} times in a row.")
        else:
            st.caption("The best arm did not change in these rounds.")
