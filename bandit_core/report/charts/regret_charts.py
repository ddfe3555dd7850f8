"""Charts of regret: round by round, and against cost."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from bandit_core.analysis.intervals import MIN_SEEDS, t_margin
from bandit_core.report.charts.encodings import (
    FONT,
    LABEL_HEIGHT,
    Chart,
    colour,
    dashes,
    end_labels,
    label_width,
    round_axis,
    with_labels,
)
from bandit_core.report.charts.palette import (
    comparator_dashes,
)
from bandit_core.worlds.streams import Floats

MAX_POINTS = 200  # on one line


def regret_curves(
    curves: Mapping[str, Floats], horizon: int, top: float = 0, height: int = 320, font: int = FONT
) -> Chart:
    """Chart each name's mean regret by round, with a 95% band where there are enough seeds.

    Each curve has a row for each seed. As a run grows, only the chart's data change.
    """
    names = list(curves)
    margin = label_width(names, font)
    lines = [_line(name, np.pad(curve, ((0, 0), (1, 0)))) for name, curve in curves.items()]
    ends = pd.concat([line.tail(1) for line in lines])
    top = max(top, ends["high"].max(), 1)
    ends = with_labels(ends, "regret", top * (font + 2) / (height - 7 * font), top)
    data = pd.concat([*(line.iloc[:-1] for line in lines), ends]).assign(top=top)

    y_title = "Regret (reward given up)"
    base = alt.Chart().encode(
        round_axis(horizon, margin),
        colour(names),
    )
    return alt.layer(
        base.mark_area(opacity=0.13).encode(alt.Y("low:Q", title=y_title), alt.Y2("high:Q")),
        base.mark_line().encode(
            alt.Y("regret:Q", title=y_title),
            dashes(names),
            alt.StrokeWidth("width:Q", scale=None),
            tooltip=[
                alt.Tooltip("name:N"),
                alt.Tooltip("round:Q"),
                alt.Tooltip("regret:Q", format=".1f"),
            ],
        ),
        end_labels(base, y_title, font),
        # Unseen, but holds the axis still while the lines grow.
        alt.Chart().mark_rule(opacity=0).encode(alt.Y("max(top):Q", title=y_title)),
        data=data,
        height=height,
    )


def _line(name: str, curve: Floats) -> pd.DataFrame:
    """The points of one mean curve and its band, thinned to about `MAX_POINTS` rounds."""
    rounds = np.unique(np.linspace(0, curve.shape[1] - 1, MAX_POINTS + 1).round().astype(int))
    mean = curve[:, rounds].mean(axis=0)
    margin = t_margin(curve[:, rounds]) if len(curve) >= MIN_SEEDS else 0
    width = 1.8 if name in comparator_dashes() else 3.5
    band = {"low": np.maximum(mean - margin, 0), "high": mean + margin}
    return pd.DataFrame({"name": name, "round": rounds, "regret": mean, "width": width, **band})


def regret_against_cost(points: Mapping[str, tuple[float, float]]) -> Chart:
    """Plot each name at its point, which is the cost of a run and the mean regret."""
    data = pd.DataFrame(
        [(name, *point) for name, point in points.items()], columns=["name", "cost", "regret"]
    )
    top = max(data["regret"].max(), 1) * 1.05
    data = with_labels(data, "regret", top * LABEL_HEIGHT / 200, top)
    costs = alt.Scale(domain=[0, data["cost"].max() * 1.8 or 1])  # with room for the names
    base = alt.Chart(data, height=280).encode(
        alt.X("cost:Q", title="Cost of a run ($)", scale=costs, axis=alt.Axis(tickCount=5)),
        colour(list(points)),
    )
    return alt.layer(
        base.mark_point(filled=True, size=110, opacity=1).encode(
            alt.Y("regret:Q", title="Mean regret"),
            tooltip=[alt.Tooltip("name:N"), alt.Tooltip("cost:Q"), alt.Tooltip("regret:Q")],
        ),
        end_labels(base, "Mean regret", dx=10),
    )
