"""A study's charts of one line for each player, named at its end: sweeps, and exploration."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from bandit_core.analysis.adjusted import Estimates, adjusted
from bandit_core.analysis.design import Sweep
from bandit_core.analysis.intervals import bounds
from bandit_core.analysis.planned import StudyResult
from bandit_core.analysis.trends import comparator_regrets, regrets, shared_seeds
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts import LABEL_HEIGHT, MAX_POINTS, Chart, colour, dashes, label_width
from bandit_core.report.looks import spread
from bandit_core.report.study import short_names
from bandit_core.settings import Json
from bandit_core.worlds import setup_settings
from bandit_core.worlds.streams import Floats

HEIGHT = 320


def sweep_chart(result: StudyResult, sweep: Sweep, comparators: Sequence[str]) -> Chart | None:
    """The first comparator is the primary one. None until a seed is complete at every value."""
    rows, played, short = [], set[int](), short_names(result)

    def point(name: str, setup_value: float, estimates: Estimates) -> Json:
        found = adjusted(estimates)
        return {"name": name, sweep.setting: setup_value, "regret": found.mean} | bounds(
            found.interval
        )

    for player, name in result.names.items():
        groups = [it for it in result.groups if it.player == player and it.setup in sweep.values]
        if len(groups) == len(sweep.values) and (seeds := shared_seeds(groups)):
            played |= set(seeds)
            for group in groups:
                own = regrets(group, seeds, comparators[0])
                rows.append(point(short[name], sweep.values[group.setup], own))
    if not played:
        return None
    for id_ in comparators:
        for setup, value in sweep.values.items():
            theirs = comparator_regrets(id_, setup, sorted(played), result.adjusted)
            rows.append(point(COMPARATORS[id_].name, value, theirs))
    data = pd.DataFrame(rows).astype({"low": float, "high": float})
    title = "Adjusted regret" if result.adjusted else "Regret"
    x = (sweep.setting, setup_settings()[sweep.setting].label)
    names = list(dict.fromkeys(row["name"] for row in rows))
    return _named_lines(data, names, x, ("regret", title), with_intervals=True)


def by_round_chart(curves: Mapping[str, Floats], field: str, title: str) -> Chart:
    frames = []
    for name, curve in curves.items():
        rounds = np.unique(np.linspace(0, len(curve) - 1, MAX_POINTS).round().astype(int))
        frames.append(pd.DataFrame({"name": name, "round": rounds + 1, field: curve[rounds]}))
    data = pd.concat(frames, ignore_index=True)
    return _named_lines(data, list(curves), ("round", "Round"), (field, title))


def _named_lines(
    data: pd.DataFrame,
    names: Sequence[str],
    x: tuple[str, str],
    y: tuple[str, str],
    with_intervals: bool = False,
) -> Chart:
    """`x` and `y` are each a column and its title."""
    (across, _), (up, title) = x, y
    ends = data.sort_values(across, kind="stable").groupby("name").tail(1)
    top = float(data.filter([up, "high"]).max().max()) or 1
    gap = top * LABEL_HEIGHT / (HEIGHT - 70)
    data = data.assign(label_at=pd.Series(spread(ends[up].tolist(), gap, top), ends.index))
    margin = label_width(names)
    scale = alt.Scale(nice=False, zero=False, range=[8, alt.ExprRef(f"width - {margin}")])
    base = alt.Chart().encode(
        alt.X(f"{across}:Q", title=x[1], scale=scale, axis=alt.Axis(tickCount=5)), colour(names)
    )
    layers = [
        base.mark_line(strokeWidth=2.2).encode(alt.Y(f"{up}:Q", title=title), dashes(names)),
        base.mark_text(align="left", dx=8, fontSize=13, fontWeight=600, limit=alt.ExprRef(margin))
        .encode(alt.Y("label_at:Q", title=title), alt.Text("name:N"))
        .transform_filter("isValid(datum.label_at)"),
    ]
    if with_intervals:
        figures = [alt.Tooltip(f"{name}:Q", format=".1f") for name in (up, "low", "high")]
        layers += [
            base.mark_rule(strokeWidth=1.5).encode(alt.Y("low:Q", title=title), alt.Y2("high:Q")),
            base.mark_point(filled=True, size=45, opacity=1).encode(
                alt.Y(f"{up}:Q", title=title), tooltip=[alt.Tooltip("name:N"), *figures]
            ),
        ]
    return alt.layer(*layers, data=data, height=HEIGHT)
