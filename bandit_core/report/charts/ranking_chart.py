"""The ranking as a picture."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from bandit_core.analysis.intervals import bounds
from bandit_core.analysis.verdicts.ranking import Entry
from bandit_core.models.prices import dollars
from bandit_core.report.charts.encodings import FONT, Chart, colour
from bandit_core.report.charts.palette import GREY
from bandit_core.wording import counted

ROWS_HEIGHT, LEAST_ROW, MOST_ROW = 400, 18, 25  # pixels, so that ten players fit the first screen


def ranking_chart(entries: Sequence[Entry], quantity: str, font: int = FONT) -> Chart:
    """Chart each entry's mean regret and interval, players in colour and comparators in grey."""
    size = font / FONT
    data = pd.DataFrame(map(_row, entries)).astype({"low": float, "high": float})
    data["low"] = data["low"].clip(lower=data["regret"].clip(upper=0))
    data["end"] = data[["regret", "high"]].max(axis=1)
    span = [min(0, data["regret"].min()), max(data["end"].max(), 0.1)]
    scale = alt.Scale(domain=span, range=[8, alt.ExprRef(f"width - {round(200 * size)}")])
    title = f"{quantity} (lower is better)"
    axis = alt.Axis(
        labelLimit=420 * size, labelOverlap=False, labelFlush=False, ticks=False, domain=False
    )
    base = alt.Chart().encode(alt.Y("name:N", sort=data["name"].tolist(), title=None, axis=axis))
    mean = alt.X("regret:Q", title=title, scale=scale, axis=alt.Axis(tickCount=5))
    players = base.encode(colour([entry.name for entry in entries if entry.is_player]))
    players = players.transform_filter("datum.player")
    rivals = base.transform_filter("!datum.player")
    bar = (alt.X("low:Q"), alt.X2("high:Q"))
    label = (alt.X("end:Q"), alt.Text("label:N"))
    return alt.layer(
        rivals.mark_point(filled=True, size=60, opacity=1, color=GREY).encode(mean),
        rivals.mark_rule(strokeWidth=2, color=GREY).encode(*bar),
        rivals.mark_text(align="left", dx=9, fontSize=font, color=GREY).encode(*label),
        players.mark_point(filled=True, size=200, opacity=1, shape="diamond").encode(mean),
        players.mark_rule(strokeWidth=4).encode(*bar),
        players.mark_text(align="left", dx=11, fontSize=font, fontWeight=700).encode(*label),
        data=data,
        height=alt.Step(size * min(max(ROWS_HEIGHT // len(entries), LEAST_ROW), MOST_ROW)),
    )


def _row(entry: Entry) -> dict[str, object]:
    cost = entry.cost_usd
    seeds = counted(len(entry.regret.differences), "seed")
    price = "cost unknown" if cost is None else f"{dollars(cost)} a run" if cost else "free"
    return {
        "name": str(entry.name),
        "player": entry.is_player,
        "regret": entry.regret.mean,
        "label": f"{entry.regret.mean:z.1f}" + (f", {seeds}, {price}" if entry.is_player else ""),
        **bounds(entry.regret.interval),
    }
