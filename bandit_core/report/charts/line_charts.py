"""A study's charts of one line for each player, named at its end: sweeps, and exploration."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from bandit_core.analysis.intervals import bounds
from bandit_core.analysis.verdicts.archive_results import STRENGTHS, Strengths, per_million
from bandit_core.analysis.verdicts.design import Sweep
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.report.charts.encodings import (
    LABEL_HEIGHT,
    Chart,
    colour,
    dashes,
    end_labels,
    label_width,
    with_labels,
)
from bandit_core.report.charts.regret_charts import MAX_POINTS
from bandit_core.report.study.trend_text import sweep_lines
from bandit_core.worlds.catalogue import setup_settings
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

HEIGHT = 320
STRENGTH_CAPTION = (
    "The same guesses, replayed as if worth more or fewer readers: clicks given up for each "
    "million readers, over all the tests. Lower is better."
)
APART = 4  # pixels between the players' intervals at one value


def sweep_chart(result: StudyResult, sweep: Sweep) -> Chart | None:
    """Chart mean regret along a sweep. None until a seed is complete at every value."""
    if not (lines := dict(sweep_lines(result, sweep))):
        return None
    quantity = result.estimator.quantity
    column = quantity.lower().replace(" ", "_")
    rows = [
        {"name": name, sweep.setting: value, column: estimate.mean, **bounds(estimate.interval)}
        | {"offset": APART * (at - (len(lines) - 1) / 2)}
        for at, (name, means) in enumerate(lines.items())
        for value, estimate in zip(sweep.values.values(), means, strict=True)
    ]
    data = pd.DataFrame(rows).astype({"low": float, "high": float})
    x = (sweep.setting, setup_settings()[sweep.setting].label)
    return _named_lines(data, list(lines), x, (column, quantity), with_intervals=True)


def by_round_chart(curves: Mapping[str, Floats], field: str, title: str) -> Chart:
    """Chart a measure by round, with a line for each name. `field` names its column of data."""
    frames = []
    for name, curve in curves.items():
        rounds = np.unique(np.linspace(0, len(curve) - 1, MAX_POINTS).round().astype(int))
        frames.append(pd.DataFrame({"name": name, "round": rounds + 1, field: curve[rounds]}))
    data = pd.concat(frames, ignore_index=True)
    return _named_lines(data, list(curves), ("round", "Round"), (field, title))


def strength_chart(found: Strengths, setup: Setup) -> Chart:
    """Chart the clicks given up at each strength of prior, for the guesses and the control."""
    lines = {"The model's prior": found.guessed, "The control": found.control}
    rows = [
        {"name": name, "strength": strength, "regret": regret * per_million(setup)}
        for name, regrets in lines.items()
        for strength, regret in zip(STRENGTHS, regrets.mean(axis=1), strict=True)
    ]
    x, y = ("strength", "Strength, in readers"), ("regret", "Clicks given up")
    return _named_lines(pd.DataFrame(rows), list(lines), x, y, log_ticks=STRENGTHS)


def _named_lines(
    data: pd.DataFrame,
    names: Sequence[str],
    x: tuple[str, str],
    y: tuple[str, str],
    with_intervals: bool = False,
    log_ticks: Sequence[int] = (),
) -> Chart:
    """Chart a line for each name, labelled at its end. `x` and `y` are a column and its title."""
    (across, _), (up, title) = x, y
    ends = data.sort_values(across, kind="stable").groupby("name").tail(1)
    top = float(data.filter([up, "high"]).max().max()) or 1
    labelled = with_labels(ends, up, top * LABEL_HEIGHT / (HEIGHT - 70), top)
    data = data.join(labelled[["label", "label_at"]])
    margin = label_width(names)
    room = 8 + (APART * len(names) // 2 if with_intervals else 0)
    scale = alt.Scale(
        nice=False, zero=False, range=[room, alt.ExprRef(f"width - {room} - {margin}")]
    )
    axis = alt.Axis(tickCount=5)
    if log_ticks:
        scale["type"] = "log"
        axis = alt.Axis(values=list(log_ticks), format="~s")
    shifted = alt.ExprRef("datum.offset || 0")
    base = alt.Chart().encode(
        alt.X(f"{across}:Q", title=x[1], scale=scale, axis=axis), colour(names)
    )
    layers = [
        base.mark_line(strokeWidth=2.2, xOffset=shifted).encode(
            alt.Y(f"{up}:Q", title=title), dashes(names)
        ),
        end_labels(base, title, dx=room),
    ]
    if with_intervals:
        figures = [alt.Tooltip(f"{name}:Q", format=".1f") for name in (up, "low", "high")]
        layers += [
            base.mark_rule(strokeWidth=1.5, xOffset=shifted).encode(
                alt.Y("low:Q", title=title), alt.Y2("high:Q")
            ),
            base.mark_point(filled=True, size=45, opacity=1, xOffset=shifted).encode(
                alt.Y(f"{up}:Q", title=title), tooltip=[alt.Tooltip("name:N"), *figures]
            ),
        ]
    return alt.layer(*layers, data=data, height=HEIGHT)
