"""Altair charts. A comparator has one colour and one dash everywhere, and is named in place.

Write a channel as `alt.Tooltip("name:N")`: Altair takes milliseconds over each bare string.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle

import altair as alt
import numpy as np
import pandas as pd
from altair.utils.schemapi import disable_debug_mode

from bandit_core.analysis.baselines import Baseline
from bandit_core.analysis.estimators.estimator import Difference
from bandit_core.analysis.intervals import MIN_SEEDS, bounds, t_margin
from bandit_core.analysis.player_names import ShortName
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts.palette import (
    GREY,
    PLAYER_DASHES,
    comparator_colours,
    comparator_dashes,
    player_colour,
    spread,
    wrapped,
)
from bandit_core.report.charts.renderer import render
from bandit_core.report.tables.frames import frame
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats

Chart = alt.Chart | alt.LayerChart | alt.FacetChart

MAX_POINTS = 200  # on one line
FONT, LABEL_HEIGHT = 13, 15  # pixels
ROLES = {"headline": "usual rival", "raised bar": "harder", "reference line": "told more"}
BOUNDS = ("low", "high", "t_low", "t_high")

disable_debug_mode()  # or Altair checks each part against its schema as it is made


def styled(chart: Chart, font: int = FONT) -> Chart:
    """Set the chart's font sizes and turn off its schema check, in place, and return it."""
    axes = {"labelFontSize": font, "titleFontSize": font + 1, "labelPadding": 5, "titlePadding": 8}
    chart["config"] = {"axisX": axes, "axisY": axes, "legend": {"labelFontSize": font}}
    # Checking the whole against the schema takes up to half of a rerun, so only the tests do it.
    vars(chart)["to_dict"] = partial(chart.to_dict, validate=False)
    return chart


def as_svg(chart: Chart, width: int = 680) -> str | None:
    """Draw the chart as SVG that opens offline and needs no script. None if it cannot be drawn."""
    with alt.data_transformers.enable("default", max_rows=None):
        spec = styled(chart).to_dict()
    size = {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
    drawn = render("vegalite_to_svg", spec | size, allowed_base_urls=[])
    return drawn.decode() if drawn else None


def _places(names: Sequence[str]) -> dict[str, int]:
    """Each player's index in the palette, leaving out comparators.

    A player with a short name has the same index in every chart.
    """
    players = (name for name in names if name not in comparator_colours())
    return {
        player: player.place if isinstance(player, ShortName) else at
        for at, player in enumerate(players)
    }


def colour(names: Sequence[str]) -> alt.Color:
    """The encoding that gives each of these players and comparators its colour."""
    places = _places(names)
    colours = [comparator_colours().get(name) or player_colour(places[name]) for name in names]
    scale = alt.Scale(domain=list(map(str, names)), range=colours)
    return alt.Color("name:N", scale=scale, legend=None)


def dashes(names: Sequence[str]) -> alt.StrokeDash:
    """The encoding that gives each of these players and comparators its dash pattern."""
    players = cycle(PLAYER_DASHES)
    strokes = [comparator_dashes().get(name) or next(players) for name in names]
    scale = alt.Scale(domain=list(map(str, names)), range=strokes)
    return alt.StrokeDash("name:N", scale=scale, legend=None)


def label_width(names: Sequence[str], font: int = FONT) -> str:
    """The width in pixels to leave for the lines' names, as a Vega expression."""
    longest = max(len(line) for name in names for line in wrapped(name))
    return f"min(width / 2, {round(font * (1.5 + 0.56 * longest))})"


def end_labels(base: alt.Chart, y_title: str, font: int = FONT, dx: int = 6) -> alt.Chart:
    """A layer that names each line at its end. The data needs the columns of `with_labels`."""
    text = base.mark_text(align="left", dx=dx, fontSize=font, fontWeight=600, lineBreak="\n")
    labels: alt.Chart = text.encode(alt.Y("label_at:Q", title=y_title), alt.Text("label:N"))
    return labels.transform_filter("isValid(datum.label_at)")


def with_labels(ends: pd.DataFrame, column: str, line: float, top: float) -> pd.DataFrame:
    """Add each name's label and its height, near its value in `column` and clear of the others.

    `ends` has a row for each name. `line` is a line of text's height on an axis from 0 to `top`.
    """
    at = spread(ends[column].tolist(), line, top, ends["name"])
    return ends.assign(label=["\n".join(wrapped(name)) for name in ends["name"]], label_at=at)


def round_axis(horizon: int, margin: int | str) -> alt.X:
    """An x axis of all the episode's rounds, with a margin on the right for the lines' names."""
    scale = alt.Scale(domain=[0, horizon], nice=False, range=[0, alt.ExprRef(f"width - {margin}")])
    return alt.X("round:Q", title="Round", scale=scale, axis=alt.Axis(tickCount=5, format="d"))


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


def zero_line() -> alt.Chart:
    """A layer with a grey vertical line at zero."""
    line: alt.Chart = alt.Chart().mark_rule(color=GREY).encode(alt.XDatum(0))
    return line.transform_sample(1)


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
