"""What all charts share: their style, and each name's colour, dash and label.

Write a channel as `alt.Tooltip("name:N")`: Altair takes milliseconds over each bare string.
"""

from collections.abc import Sequence
from functools import partial
from itertools import cycle

import altair as alt
import pandas as pd
from altair.utils.schemapi import disable_debug_mode

from bandit_core.analysis.player_names import ShortName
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

Chart = alt.Chart | alt.LayerChart | alt.FacetChart

FONT, LABEL_HEIGHT = 13, 15  # pixels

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


def zero_line() -> alt.Chart:
    """A layer with a grey vertical line at zero."""
    line: alt.Chart = alt.Chart().mark_rule(color=GREY).encode(alt.XDatum(0))
    return line.transform_sample(1)
