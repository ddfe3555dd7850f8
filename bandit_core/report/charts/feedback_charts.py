"""Charts of feedback: how late it comes, and how much of it is still pending."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from bandit_core.report.charts.encodings import Chart
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats


def pulls_by_arm(seen: Observation, height: int = 170) -> Chart:
    """A bar for each arm's pulls, split into those reported and those still pending."""
    arms = np.arange(seen.pulls.shape[1])
    counts = pd.DataFrame({"arm": arms, "reported": seen.reported[0], "pending": seen.pending[0]})
    kinds = ["reported", "pending"]
    fills = alt.Scale(domain=kinds, range=["#3B6FA8", "transparent"])  # so that they differ in grey
    chart: Chart = (
        alt.Chart(counts.melt("arm", var_name="feedback", value_name="pulls"), height=height)
        .mark_bar(stroke="#3B6FA8", strokeWidth=1.5)
        .encode(
            alt.X("arm:O", title="Arm", axis=alt.Axis(labelAngle=0, labelOverlap=True)),
            alt.Y("pulls:Q", title="Pulls", axis=alt.Axis(tickMinStep=1, minExtent=28, format="d")),
            alt.Fill("feedback:N", scale=fills, title=None).legend(symbolStrokeColor="#3B6FA8"),
            alt.Order("feedback:N", sort="descending"),
        )
    )
    return chart


def delay_picture(shares: Mapping[str, Floats], only_clicks: bool) -> Chart:
    """Chart the share of feedback that has arrived, by rounds since the pull, for each name."""
    frames = [
        pd.DataFrame({"arms": name, "waited": np.arange(len(share)), "share": share})
        for name, share in shares.items()
    ]
    slowest = max(np.searchsorted(share, 0.9) for share in shares.values())
    waits = pd.concat(frames).query(f"waited <= {100 if len(shares) > 1 else max(20, 2 * slowest)}")
    colours = alt.Scale(domain=list(shares), range=["#C98500", "#3B8FD9"][-len(shares) :])
    chart: Chart = (
        alt.Chart(waits, height=185)
        .mark_line(interpolate="step-after", strokeWidth=2.5)
        .encode(
            alt.X("waited:Q", title="Rounds after the pull", axis=alt.Axis(tickCount=5)),
            alt.Y(
                "share:Q",
                title="Clicks in" if only_clicks else "Feedback in",
                axis=alt.Axis(format="%"),
            ).scale(domain=[0, 1]),
            alt.Color("arms:N", scale=colours, title=None),
            alt.StrokeDash("arms:N", scale=alt.Scale(domain=list(shares)), title=None),
        )
    )
    return chart
