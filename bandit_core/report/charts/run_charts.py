"""Charts of one run: its moves in time, the truth behind them, and a battery's effects."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from bandit_core.analysis.behaviour.candidates import DESCRIPTIONS
from bandit_core.analysis.grading.grades import Grade
from bandit_core.analysis.verdicts.probe_effects import Effect
from bandit_core.play.replay import Step
from bandit_core.report.charts.encodings import LABEL_HEIGHT, Chart, round_axis, zero_line
from bandit_core.report.charts.palette import (
    GREY,
    MORE_COLOURS,
    PALETTE,
    PLAYER,
    comparator_colours,
    spread,
)
from bandit_core.report.text.grade_text import KIND_NAMES
from bandit_core.store.records import Run
from bandit_core.worlds.playable import Move
from bandit_core.worlds.streams import Floats

MAX_LINES = 12  # with more arms, those that come closest to being the best
MAX_POINTS = 400
KINDS = {
    "exploiting": ("#3B8FD9", "circle"),
    "exploring": ("#C98500", "triangle-up"),
    "invalid": (PLAYER, "cross"),
}
GRADED_KINDS = {
    KIND_NAMES["engine"]: ("#3B8FD9", "circle"),
    KIND_NAMES["too_greedy"]: ("#A678D6", "square"),
    KIND_NAMES["explored_too_much"]: ("#C98500", "triangle-up"),
    KIND_NAMES["known_loser"]: (PLAYER, "triangle-down"),
    KIND_NAMES["invalid"]: (GREY, "cross"),
}


def timeline(steps: Sequence[Step], run: Run, picked: int, grade: Grade | None = None) -> Chart:
    """Chart the arm pulled in each round and when its feedback came, marking the round `picked`.

    With a grade, each move is drawn as its graded kind, and its size shows its cost.
    """
    rows = [
        {
            "round": step.move.round,
            "arm": step.move.arm,
            "move": step.kind,
            "arrived": step.due if step.due <= len(steps) else None,
        }
        for step in steps
    ]
    data = pd.DataFrame(rows).assign(below=lambda frame: frame["arm"] + 0.45, picked=picked)
    kinds = KINDS
    tips = ["round:Q", "arm:Q", "move:N", "arrived:Q"]
    data["size"] = 55
    if grade:
        data["move"] = [KIND_NAMES[move.kind] for move in grade.moves]
        data["cost"] = [round(move.cost, 2) for move in grade.moves]
        data["size"] = 35 + 190 * data["cost"].clip(lower=0) / max(data["cost"].max(), 0.1)
        kinds = GRADED_KINDS
        tips.append("cost:Q")
    arms = run.setup.arms
    x = round_axis(run.setup.horizon, margin=5)
    scale = alt.Scale(domain=[arms - 0.4, -0.5], nice=False)
    ticks = alt.Axis(values=list(range(0, arms, -(-arms // 10))), format="d")
    y = alt.Y("arm:Q", title="Arm", scale=scale, axis=ticks)
    colours, shapes = (
        alt.Scale(domain=list(kinds), range=part)
        for part in map(list, zip(*kinds.values(), strict=True))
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
        .mark_point(filled=True, opacity=1, cursor="pointer")
        .encode(
            x,
            y,
            alt.Color("move:N", scale=colours, title=None),
            alt.Shape("move:N", scale=shapes, title=None),
            alt.Size("size:Q", scale=None),
            tooltip=list(map(alt.Tooltip, tips)),
        )
        .add_params(alt.selection_point("clicked", fields=["round"])),
        data=data,
        height=110 + 17 * min(arms, 12),
    )


def true_curves(means: Floats, moves: Sequence[Move] = (), height: int = 300) -> Chart:
    """Chart the arms' true means by round, with a dot for each move. `means` is rounds by arms."""
    horizon = len(means)
    arms = np.argsort((means.max(axis=1, keepdims=True) - means).min(axis=0))[:MAX_LINES]
    rounds = np.unique(np.linspace(0, horizon - 1, MAX_POINTS).round().astype(int))
    lines = [
        pd.DataFrame({"arm": f"arm {arm}", "round": rounds + 1, "mean": means[rounds, arm]})
        for arm in sorted(arms)
    ]
    ends = pd.concat([line.tail(1) for line in lines])
    low = means.min()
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


def effects_chart(found: dict[str, Effect], references: dict[str, dict[str, float]]) -> Chart:
    """Chart each probe's effect on the player, beside its effect on the reference policies."""
    names = ["This player", *(DESCRIPTIONS[id_].name for id_ in references)]
    rows = [
        {"probe": id_, "who": names[0], "effect": effect.effect, **vars(effect.interval)}
        for id_, effect in found.items()
    ]
    rows += [
        {"probe": probe, "who": DESCRIPTIONS[id_].name, "effect": effect}
        for id_, by_probe in references.items()
        for probe, effect in by_probe.items()
    ]
    colours = [PLAYER, *(comparator_colours().get(name, "#A678D6") for name in names[1:])]
    shapes = ["diamond", "square", "circle", "triangle-up"]
    title = "Effect on the chance of a choice"
    base = alt.Chart().encode(
        alt.Y("probe:N", sort=list(found), title=None, scale=alt.Scale(paddingInner=0.35)),
        alt.YOffset("who:N", sort=names),
        alt.Color("who:N", scale=alt.Scale(domain=names, range=colours), title=None),
    )
    return alt.layer(
        zero_line(),
        base.mark_rule(strokeWidth=4).encode(alt.X("low:Q", title=title), alt.X2("high:Q")),
        base.mark_point(filled=True, size=130, opacity=1).encode(
            alt.X("effect:Q", title=title, scale=alt.Scale(domain=[-1, 1])),
            alt.Shape("who:N", scale=alt.Scale(domain=names, range=shapes), title=None),
            tooltip=[
                alt.Tooltip("who:N"),
                alt.Tooltip("probe:N"),
                alt.Tooltip("effect:Q", format="+.2f"),
            ],
        ),
        data=pd.DataFrame(rows),
        height=68 * len(found),
    )


def likeness_chart(fits: Mapping[str, float], named: Sequence[str]) -> Chart:
    """Chart how well each known policy predicts the run's choices, marking those `named`."""
    data = pd.DataFrame({"name": list(fits), "fit": list(fits.values())})
    note = "◀ tied" if named[1:] else "◀ nearest"
    data = data.assign(note=np.where(data["name"].isin(named), note, ""))
    title = "How much better than chance it predicts the choices (log-likelihood)"
    base = alt.Chart().encode(
        alt.Y("name:N", sort=None, title=None, axis=alt.Axis(labelLimit=250, labelFlush=False)),
        alt.X("fit:Q", title=title, axis=alt.Axis(tickCount=5)).scale(
            range=[0, alt.ExprRef("width - 115")]
        ),
    )
    return alt.layer(
        base.mark_bar(color=GREY),
        base.mark_bar(color=PALETTE[0]).transform_filter("datum.note"),
        base.mark_text(align="left", dx=6, fontSize=13, fontWeight=600, color=PALETTE[0]).encode(
            alt.Text("note:N")
        ),
        data=data,
        height=alt.Step(28),
    )
