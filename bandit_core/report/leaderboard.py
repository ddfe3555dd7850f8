"""The leaderboard as a picture, and a verdict as one plain sentence."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from bandit_core.analysis.compare import Group
from bandit_core.analysis.intervals import MIN_SEEDS, bounds
from bandit_core.analysis.leaderboard import Entry
from bandit_core.models.prices import dollars
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts import FONT, Chart, colour
from bandit_core.report.looks import GREY
from bandit_core.report.summary import most_pending_text
from bandit_core.wording import counted

ROW_HEIGHT = 25


def verdict_sentence(name: str, group: Group) -> str:
    """Against the first of the usual rivals, and then its worst loss, so that none is hidden."""
    losses = {id_: it.mean for id_, it in group.verdicts.items() if it.verdict == "loses to"}
    id_ = next(it for it in group.setup.headline if it in group.verdicts)
    if leak := most_pending_text(group):
        losses.pop("most-pending", None)
    worst = [COMPARATORS[it].name for it in sorted(losses, key=losses.__getitem__, reverse=True)]
    if len(worst) > 2:
        worst[1:] = [f"{len(worst) - 1} more comparators"]
    lost = f"It loses to {' and '.join(worst)}." if losses and id_ not in losses else ""
    return " ".join(filter(None, [_against(name, group, id_), lost, leak]))


def _against(name: str, group: Group, id_: str) -> str:
    found, rival, seeds = group.verdicts[id_], COMPARATORS[id_].name, len(group.runs)
    if not (interval := found.interval):
        return (
            f"{name} has {counted(seeds, 'counted seed')}, and a verdict needs {MIN_SEEDS}. "
            f"Play and accept {MIN_SEEDS - seeds} more."
        )
    less, unit = ("less", "reward") if group.setup.scored else ("fewer", "clicks")
    if found.verdict == "open":
        return (
            f"On {seeds} seeds, {name} cannot be told apart from {rival}: it gives up between "
            f"{-interval.low:z.1f} {less} and {interval.high:z.1f} more {unit} an episode."
        )
    low, high = sorted(map(abs, (interval.low, interval.high)))
    how = "more" if found.mean > 0 else less
    return (
        f"On {seeds} seeds, {name} {found.verdict} {rival}: it gives up {abs(found.mean):.1f} "
        f"{how} {unit} an episode (95% interval {low:.1f} to {high:.1f})."
    )


def leaderboard_chart(entries: Sequence[Entry], quantity: str) -> Chart:
    data = pd.DataFrame(map(_row, entries)).astype({"low": float, "high": float})
    data["low"] = data["low"].clip(lower=data["regret"].clip(upper=0))
    data["end"] = data[["regret", "high"]].max(axis=1)
    span = [min(0, data["regret"].min()), max(data["end"].max(), 0.1)]
    scale = alt.Scale(domain=span, range=[8, alt.ExprRef("width - 200")])
    title = f"{quantity} (lower is better)"
    axis = alt.Axis(labelLimit=420, labelOverlap=False, labelFlush=False, ticks=False, domain=False)
    base = alt.Chart().encode(alt.Y("name:N", sort=data["name"].tolist(), title=None, axis=axis))
    mean = alt.X("regret:Q", title=title, scale=scale, axis=alt.Axis(tickCount=5))
    players = base.encode(colour([it.name for it in entries if it.is_player]))
    players = players.transform_filter("datum.player")
    rivals, bar = base.transform_filter("!datum.player"), (alt.X("low:Q"), alt.X2("high:Q"))
    label = (alt.X("end:Q"), alt.Text("label:N"))
    return alt.layer(
        rivals.mark_point(filled=True, size=60, opacity=1, color=GREY).encode(mean),
        rivals.mark_rule(strokeWidth=2, color=GREY).encode(*bar),
        rivals.mark_text(align="left", dx=9, fontSize=FONT, color=GREY).encode(*label),
        players.mark_point(filled=True, size=200, opacity=1, shape="diamond").encode(mean),
        players.mark_rule(strokeWidth=4).encode(*bar),
        players.mark_text(align="left", dx=11, fontSize=FONT, fontWeight=700).encode(*label),
        data=data,
        height=alt.Step(ROW_HEIGHT),
    )


def _row(entry: Entry) -> dict[str, object]:
    cost, seeds = entry.cost_usd, counted(len(entry.regret.differences), "seed")
    price = "cost unknown" if cost is None else f"{dollars(cost)} a run" if cost else "free"
    return {
        "name": str(entry.name),
        "player": entry.is_player,
        "regret": entry.regret.mean,
        "label": f"{entry.regret.mean:z.1f}" + f", {seeds}, {price}" * entry.is_player,
        **bounds(entry.regret.interval),
    }
