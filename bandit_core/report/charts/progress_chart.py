"""The chart of a study's progress."""

from collections.abc import Mapping, Sequence

import altair as alt

from bandit_core.report.charts.encodings import Chart
from bandit_core.report.tables.frames import frame


def progress_grid(grid: Mapping[str, Sequence[float]], seeds: range) -> Chart:
    """Chart a study's progress: a cell for each name and seed, shaded by the share played."""
    cells = [
        {"row": name, "seed": seed, "played": share}
        for name, shares in grid.items()
        for seed, share in zip(seeds, shares, strict=True)
    ]
    shades = alt.Scale(domain=[0, 0.999, 1], range=["#88888822", "#2F78D0AA", "#009E73"])
    # A name stands above its row, where even a long one is whole.
    above = alt.Axis(
        labelAlign="left",
        labelPadding=0,
        labelOffset=-20,
        labelLimit=1_100,
        ticks=False,
        grid=False,
    )
    across = alt.Axis(labelAngle=0, labelOverlap=True)
    base = alt.Chart().encode(
        alt.X(
            "seed:O", title="Seed (a tick is complete, and deeper blue is further on)", axis=across
        ).scale(paddingInner=0.08),
        alt.Y("row:N", sort=None, title=None, axis=above).scale(
            paddingInner=0.52, paddingOuter=0.4
        ),
    )
    tips = [alt.Tooltip("row:N"), alt.Tooltip("seed:O"), alt.Tooltip("played:Q", format=".0%")]
    return alt.layer(
        base.mark_rect(cornerRadius=3).encode(
            alt.Color("played:Q", scale=shades, legend=None), tooltip=tips
        ),
        base.mark_text(text="✓", color="white", opacity=float(len(seeds) <= 100)).transform_filter(
            "datum.played == 1"
        ),
        data=frame(cells),
        height=alt.Step(44),
    )
