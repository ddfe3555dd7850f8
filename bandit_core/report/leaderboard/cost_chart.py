"""The leaderboard's chart: each score against what it cost."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from bandit_core.report.card.card_charts import landmarks
from bandit_core.report.card.report_card import Card
from bandit_core.report.charts.encodings import FONT, Chart
from bandit_core.report.charts.palette import GREY, PLAYER, spread

HEIGHT, NAME_WIDTH = 280, 170  # pixels
MOST_NAMED = 8


def cost_charts(cards: Sequence[Card]) -> list[Chart]:
    """A chart of the paid models by dollars, and one of the others by tokens, if any."""
    models = [card for card in cards if card.score and card.player.server]
    axes = {
        "Cost of the test ($)": [(card, card.cost_usd) for card in models if card.cost_usd],
        "Output tokens, thinking included": [
            (card, float(card.output_tokens))
            for card in models
            if card.output_tokens and not card.cost_usd
        ],
    }
    return [_against(title, costs) for title, costs in axes.items() if costs]


def _against(title: str, costs: Sequence[tuple[Card, float]]) -> Chart:
    """The best few are named. The comparators' expected scores are lines across."""
    points = pd.DataFrame(
        {"name": card.name, "cost": cost, **vars(card.score)} for card, cost in costs
    )
    bottom = min(0, points["mean"].min()) - 20
    named = points.nlargest(MOST_NAMED, "mean")
    line = (110 - bottom) * (FONT + 2) / HEIGHT
    named["label_at"] = spread((named["mean"] - bottom).tolist(), line, 110 - bottom)
    named["label_at"] += bottom
    # With room for the landmarks' names on the left, and the players' on the right.
    span = [points["cost"].min() / 10, points["cost"].max() * 30]
    cost = alt.X("cost:Q", title=title, scale=alt.Scale(type="log", domain=span, nice=False))
    cost = cost.axis(grid=False, tickCount=3, format=",~r")

    def score(column: str) -> alt.Y:
        scale = alt.Scale(domain=[bottom, 110], nice=False)
        return alt.Y(f"{column}:Q", title="Score", scale=scale, axis=alt.Axis(grid=False))

    known = landmarks(costs[0][0].test.version)
    lines = alt.Chart(pd.DataFrame({"name": list(known), "at": known.values()})).encode(score("at"))
    own = alt.Chart(points).encode(cost)
    return alt.layer(
        lines.mark_rule(color=GREY, strokeDash=[4, 4]),
        lines.mark_text(color=GREY, align="left", x=4, dy=-8, fontSize=FONT).encode(
            alt.Text("name:N")
        ),
        own.mark_rule(color=PLAYER, strokeWidth=2, clip=True).encode(
            score("low"), alt.Y2("high:Q")
        ),
        own.mark_point(color=PLAYER, filled=True, size=110, opacity=1).encode(
            score("mean"), tooltip=[alt.Tooltip("name:N"), alt.Tooltip("mean:Q", format=".0f")]
        ),
        alt.Chart(named)
        .mark_text(color=PLAYER, align="left", dx=10, fontSize=FONT, limit=NAME_WIDTH)
        .encode(cost, score("label_at"), alt.Text("name:N")),
        height=HEIGHT,
    )
