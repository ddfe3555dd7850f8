"""Charts with a row for each comparator: a mean, and its interval."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from bandit_core.analysis.baselines import Baseline
from bandit_core.analysis.estimators.estimator import Difference
from bandit_core.analysis.intervals import bounds
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts.encodings import Chart, colour, zero_line

ROLES = {"headline": "usual rival", "raised bar": "harder", "reference line": "told more"}


BOUNDS = ("low", "high", "t_low", "t_high")


def baselines_chart(regrets: Mapping[str, Baseline], roles: Mapping[str, str]) -> Chart:
    """Chart each comparator's mean regret and its interval, the usual rivals first."""
    order = sorted(regrets, key=lambda id_: (roles[id_] != "headline", roles[id_] != "raised bar"))
    rows = [
        {
            "name": COMPARATORS[id_].name,
            "row": COMPARATORS[id_].name
            + ("" if roles[id_] == "other" else f" ({ROLES[roles[id_]]})")
            + (
                ""
                if (scaled := regrets[id_].scaled_reward) is None
                else f", scaled {scaled.mean():z.2f}"
            ),
            "mean": regrets[id_].mean,
            **(vars(interval) if (interval := regrets[id_].interval) else {}),
        }
        for id_ in order
    ]
    names = [COMPARATORS[id_].name for id_ in order]
    layers = _intervals(names, "Regret (lower is better)", ".1f")
    return alt.layer(*layers, data=pd.DataFrame(rows), height=alt.Step(32))


def differences_chart(versus: Mapping[str, Difference], names: Mapping[str, str]) -> Chart:
    """Chart a row for each rival: every seed's difference, their mean and its intervals."""
    means, seeds = [], []
    for id_, found in versus.items():
        row = {"name": names[id_], "row": names[id_]}
        narrow, *wider = found.intervals
        wide = bounds(wider[0] if wider else None, "t_")
        means.append({**row, "mean": found.mean, **bounds(narrow), **wide})
        seeds += [{**row, "difference": difference} for difference in found.differences]
    title = "Difference in regret"
    # The more seeds, the fainter, or they would hide the mean and its intervals.
    dots = alt.Chart().mark_circle(size=35, opacity=min(0.45, 12 * len(means) / len(seeds)))
    return alt.layer(
        zero_line(),
        dots.encode(alt.X("difference:Q", title=title), _row_axis(), colour(list(names.values()))),
        *_intervals(list(names.values()), title, "+.1f"),
        data=pd.DataFrame([*means, *seeds]).astype(dict.fromkeys(BOUNDS, float)),
        height=alt.Step(32),
    )


def _row_axis() -> alt.Y:
    axis = alt.Axis(
        labelLimit=430, labelExpr=r"split(datum.label, '\n')", labelOverlap=False, labelFlush=False
    )
    return alt.Y("row:N", sort=None, title=None, axis=axis)


def _intervals(names: Sequence[str], title: str, style: str) -> list[alt.Chart]:
    """Layers that draw the mean, its figure and its intervals, in each row that has them."""
    base = alt.Chart().encode(_row_axis(), colour(names)).transform_filter("isValid(datum.mean)")
    scale = alt.Scale(padding=14, nice=False)  # rounded, the padding would add a tick below zero
    mean = alt.X("mean:Q", title=title, axis=alt.Axis(tickCount=6), scale=scale)
    figures = [alt.Tooltip(f"{name}:Q", format=style) for name in ("mean", "low", "high")]
    return [
        base.mark_rule(strokeWidth=2).encode(alt.X("t_low:Q", title=title), alt.X2("t_high:Q")),
        base.mark_rule(strokeWidth=5).encode(alt.X("low:Q", title=title), alt.X2("high:Q")),
        base.mark_point(shape="diamond", filled=True, size=130, opacity=1).encode(
            mean, tooltip=[alt.Tooltip("name:N"), *figures]
        ),
        base.mark_text(dy=-12, fontSize=12).encode(mean, alt.Text("mean:Q", format=style)),
    ]
