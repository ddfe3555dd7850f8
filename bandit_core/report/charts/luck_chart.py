"""What an estimator does to each seed, as a picture."""

import altair as alt
import pandas as pd

from bandit_core.analysis.verdicts.compare import Group
from bandit_core.report.charts.encodings import Chart
from bandit_core.report.charts.palette import GREY, PLAYER

MOST_SEEDS = 40  # in the picture
BEFORE = "Regret as played"


def luck_chart(group: Group, comparator: str) -> Chart:
    """Chart each seed's regret as played, beside its regret once adjusted for luck."""
    found = group.estimates[comparator]
    after = group.estimator.quantity
    rows = [
        {"seed": seed, BEFORE: found.played[at], after: found.values[at]}
        for at, seed in enumerate(found.seeds[:MOST_SEEDS])
    ]
    data = pd.DataFrame(rows).melt("seed", var_name="when", value_name="regret")
    title = f"Seed (the first {MOST_SEEDS})" if len(found.seeds) > MOST_SEEDS else "Seed"
    base = alt.Chart().encode(
        alt.X("seed:O", title=title, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
        alt.Y("regret:Q", title="Regret"),
    )
    when = [BEFORE, after]
    legend = alt.Legend(orient="top", title=None, labelLimit=300)
    return alt.layer(
        base.mark_line(color=GREY, strokeWidth=1.5).encode(alt.Detail("seed:O")),
        base.mark_point(filled=True, size=110, opacity=1).encode(
            alt.Color("when:N", scale=alt.Scale(domain=when, range=[GREY, PLAYER]), legend=legend),
            alt.Shape("when:N", scale=alt.Scale(domain=when, range=["circle", "diamond"])),
            tooltip=[alt.Tooltip("seed:O"), alt.Tooltip("regret:Q", format=".1f")],
        ),
        data=data,
        height=280,
    )
