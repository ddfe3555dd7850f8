"""A report card's charts."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from bandit_core.analysis.scoring.marking import Marks, expected_score
from bandit_core.analysis.scoring.scores import Score
from bandit_core.analysis.scoring.standard import SECTIONS
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts.common import FONT, Chart
from bandit_core.report.charts.palette import GREY, PLAYER
from bandit_core.report.text.grade_text import KIND_NAMES

LANDMARKS = ("thompson", "ucb1", "posterior-greedy")
ROW_HEIGHT = 21


def scale_chart(score: Score) -> Chart:
    """The score among the comparators'. Neighbours' names stand at different heights."""
    known = {COMPARATORS[id_].name: expected_score(id_) for id_ in LANDMARKS}
    marks = sorted(({"Random play": 0, "Engine": 100} | known).items(), key=lambda it: it[1])
    rows = [
        {"at": at, "label": f"{name} {at:.0f}", "below": 32 + 15 * (number % 2)}
        for number, (name, at) in enumerate(marks)
    ]
    span = [min(-6, score.low or score.mean), max(105, score.high or 0)]
    at = alt.X("at:Q", scale=alt.Scale(domain=span, nice=False), axis=None)
    line, below = alt.value(10), alt.Y("below:Q", scale=None, axis=None)
    others = alt.Chart(pd.DataFrame(rows)).encode(at)
    own = alt.Chart(_frame({"": score}).assign(at=score.mean, start=0, end=100)).encode(y=line)
    return alt.layer(
        own.mark_rule(color=GREY).encode(alt.X("start:Q", axis=None), alt.X2("end:Q")),
        others.mark_rule(color=GREY).encode(y=alt.value(22), y2=alt.value(2)),
        others.mark_text(color=GREY, fontSize=FONT).encode(below, alt.Text("label:N")),
        own.mark_rule(color=PLAYER, strokeWidth=6).encode(
            alt.X("low:Q", axis=None), alt.X2("high:Q")
        ),
        own.mark_point(color=PLAYER, shape="diamond", filled=True, size=320, opacity=1).encode(at),
        height=60,
        view=alt.ViewBackground(stroke=None),
    )


def _mistakes_chart(marks: Marks) -> Chart:
    rows = [{"name": KIND_NAMES[kind], "points": it} for kind, it in marks.mistakes.items()]
    lost = [0, 10, *marks.mistakes.values()]
    scale = alt.Scale(domain=[min(lost), 1.25 * max(lost)])
    base = alt.Chart(pd.DataFrame(rows)).encode(_names())
    return alt.layer(
        base.mark_bar(color=PLAYER, opacity=0.8).encode(_across("points", scale)),
        base.mark_text(align="left", dx=5, fontSize=FONT, color=GREY)
        .encode(alt.X("end:Q"), alt.Text("points:Q", format=".1f"))
        .transform_calculate(end="max(datum.points, 0)"),
        height=alt.Step(ROW_HEIGHT),
    )


def _scores_chart(scores: Mapping[str, Score]) -> Chart:
    data = _frame(scores)
    # An interval from very few games can be far wider than the scale.
    data = data.assign(low=data["low"].clip(lower=-100), high=data["high"].clip(upper=110))
    data["end"] = data[["mean", "high"]].max(axis=1)
    span = [min(0, data["mean"].min(), data["low"].min()), max(100, data["end"].max()) + 18]
    base = alt.Chart(data).encode(_names())
    return alt.layer(
        base.mark_point(color=PLAYER, shape="diamond", filled=True, size=110, opacity=1).encode(
            _across("mean", alt.Scale(domain=span, nice=False))
        ),
        base.mark_rule(color=PLAYER, strokeWidth=3).encode(alt.X("low:Q"), alt.X2("high:Q")),
        base.mark_text(align="left", dx=8, fontSize=FONT, color=GREY).encode(
            alt.X("end:Q"), alt.Text("figure:N")
        ),
        height=alt.Step(ROW_HEIGHT),
    )


def _frame(scores: Mapping[str, Score]) -> pd.DataFrame:
    rows = [{"name": name, "figure": f"{it.mean:z.0f}", **vars(it)} for name, it in scores.items()]
    return pd.DataFrame(rows).astype({"low": float, "high": float})


def _names() -> alt.Y:
    axis = alt.Axis(ticks=False, domain=False, labelOverlap=False, labelFlush=False, labelLimit=200)
    return alt.Y("name:N", sort=None, title=None, axis=axis)


def _across(field: str, scale: alt.Scale) -> alt.X:
    return alt.X(f"{field}:Q", title=None, scale=scale, axis=alt.Axis(tickCount=3))


def panels(marks: Marks) -> dict[str, Chart]:
    """By title, those that have something to show."""
    drawn = {}
    if skills := {id_.capitalize(): it for id_, it in marks.skills.items()}:
        drawn["Puzzles, by skill"] = _scores_chart(skills)
    if sections := {SECTIONS[id_].title: it for id_, it in marks.sections.items()}:
        drawn["Games, by kind of feedback"] = _scores_chart(sections)
    if marks.mistakes:
        drawn["Where the games' points were lost"] = _mistakes_chart(marks)
    return drawn
