"""A study's test statistics at each planned look, between the boundaries that settle them."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from bandit_core.analysis.verdicts.planned import Look
from bandit_core.report.charts.encodings import Chart, colour
from bandit_core.report.charts.palette import GREY, PLAYERS

TALLEST = 8  # of the z axis. A larger statistic stands at its edge


def boundary_chart(taken: Sequence[Look], planned: Sequence[int]) -> Chart:
    """Chart each contrast's z at the looks taken, between the boundaries that would settle it.

    `planned` has each look's number of seeds. At least one look must have been taken, and later
    ones have their boundaries as they now stand.
    """
    sizes = [*(look.boundaries[0] for look in taken), *taken[-1].boundaries[1:]]
    rows = [
        {"name": name, "seeds": seeds, "boundary": sign * size}
        for name, sign in (("Upper boundary", 1), ("Lower boundary", -1))
        for seeds, size in zip(planned, sizes, strict=True)
    ]
    rows += [
        {"name": name, "seeds": look.seeds, "z": z, "settled": name in look.settled}
        for look in taken
        for name, z in look.statistics.items()
    ]
    data = pd.DataFrame(rows)
    data["label_at"] = np.clip(data["z"], -TALLEST, TALLEST)
    names = list(taken[0].statistics)
    title = "z (below 0 is less regret)"
    y_scale = alt.Scale(domain=[-TALLEST, TALLEST])
    x_scale = alt.Scale(domain=[0, planned[-1]], nice=False, padding=8)
    base = alt.Chart().encode(
        alt.X("seeds:Q", title="Seeds", scale=x_scale, axis=alt.Axis(values=list(planned)))
    )
    edges = base.transform_filter("isValid(datum.boundary)").encode(
        alt.Y("boundary:Q", title=title, scale=y_scale), alt.Detail("name:N")
    )
    # With more contrasts than colours, a legend could not tell them apart.
    legend = alt.Legend(title=None, orient="bottom", columns=1, labelLimit=900)
    paths = base.transform_filter("isValid(datum.z)").encode(
        alt.Y("label_at:Q", title=title, scale=y_scale),
        colour(names).legend(legend if len(names) <= len(PLAYERS) else None),
    )
    tips = [alt.Tooltip("name:N"), alt.Tooltip("seeds:Q"), alt.Tooltip("z:Q", format="+.2f")]
    return alt.layer(
        edges.mark_line(color=GREY, strokeDash=[6, 4], strokeWidth=2, clip=True),
        paths.mark_line(strokeWidth=2),
        paths.mark_circle(size=50, opacity=1).encode(tooltip=tips),
        paths.mark_point(size=260, strokeWidth=2, opacity=1).transform_filter("datum.settled"),
        data=data,
        height=320 + (28 * len(names) if len(names) <= len(PLAYERS) else 0),
    )
