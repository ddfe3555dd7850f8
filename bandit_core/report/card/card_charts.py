"""A report card's charts."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from bandit_core.analysis.scoring.marking import expected_score
from bandit_core.analysis.scoring.puzzle_marks import (
    Answer,
    answers_by_the_known_rate,
    by_margin,
    comparators_answers,
    puzzles_score,
)
from bandit_core.analysis.scoring.scores import Score
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.prompts.puzzles.forms import MARGINS
from bandit_core.report.card.report_card import Card
from bandit_core.report.charts.encodings import FONT, Chart
from bandit_core.report.charts.palette import GREY, PLAYER

LANDMARKS = {1: ("thompson", "ucb1", "posterior-greedy"), 2: ("ucb1", "thompson", "engine")}
DASHES = [[1, 0], [1, 0], [7, 4], [2, 3]]


def landmarks(version: int) -> dict[str, float]:
    """The ends of the scale and some comparators' expected scores, from the lowest up."""
    ends = {"Random play": 0, "Engine" if version == 1 else "Best play": 100}
    known = {COMPARATORS[id_].name: expected_score(id_, version) for id_ in LANDMARKS[version]}
    return dict(sorted((ends | known).items(), key=lambda landmark: landmark[1]))


def scale_chart(score: Score, version: int) -> Chart:
    """The score among the comparators'. Neighbours' names stand at different heights."""
    marks = landmarks(version).items()
    rows = [
        {"at": at, "label": f"{name} {at:z.0f}", "below": 32 + 15 * (number % 2)}
        for number, (name, at) in enumerate(marks)
    ]
    span = [min(-6, score.low or score.mean), max(105, score.high or 0)]
    at = alt.X("at:Q", scale=alt.Scale(domain=span, nice=False), axis=None)
    line, below = alt.value(10), alt.Y("below:Q", scale=None, axis=None)
    others = alt.Chart(pd.DataFrame(rows)).encode(at)
    row = pd.DataFrame([{**vars(score), "at": score.mean, "start": 0, "end": 100}], dtype=float)
    own = alt.Chart(row).encode(y=line)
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


def margin_chart(card: Card, height: int = 215) -> Chart:
    """The player's score at each margin, beside those of simple rules on the same puzzles."""
    form = card.test.form
    lines = {
        "This player": card.marks.margins,
        "Engine": _by_margin(comparators_answers("engine", form)),
        "Posterior mean": _by_margin(comparators_answers("posterior-greedy", form)),
        "Ignores the uncertain story": _by_margin(answers_by_the_known_rate(form)),
    }
    rows = [
        {"who": who, "margin": margin, **vars(score)}
        for who, scores in lines.items()
        for margin, score in scores.items()
    ]
    who, legend = (
        list(lines),
        alt.Legend(
            title=None, orient="top", columns=2, symbolType="stroke", symbolSize=500, labelLimit=0
        ),
    )
    margins = alt.Scale(domain=list(map(str, MARGINS)), padding=0.3)
    base = alt.Chart(pd.DataFrame(rows)).encode(
        alt.X(
            "margin:O",
            title="Margin, from easy to hard",
            scale=margins,
            axis=alt.Axis(labelAngle=0),
        )
    )
    own = base.transform_filter(alt.datum.who == who[0])
    return alt.layer(
        own.mark_area(color=PLAYER, opacity=0.15).encode(alt.Y("low:Q"), alt.Y2("high:Q")),
        base.mark_line().encode(
            alt.Y("mean:Q", title="Score", axis=alt.Axis(tickCount=4)),
            alt.Color(
                "who:N",
                scale=alt.Scale(domain=who, range=[PLAYER, GREY, GREY, GREY]),
                legend=legend,
            ),
            alt.StrokeDash("who:N", scale=alt.Scale(domain=who, range=DASHES), legend=legend),
        ),
        own.mark_line(color=PLAYER, strokeWidth=3.5).encode(alt.Y("mean:Q")),
        height=height,
    )


def _by_margin(answers: Sequence[Answer]) -> dict[str, Score]:
    return {margin: puzzles_score(own) for margin, own in by_margin(answers).items()}
