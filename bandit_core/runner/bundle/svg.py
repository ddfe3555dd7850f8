"""The report's charts as plain SVG, which opens offline and needs no script."""

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape

import numpy as np

from bandit_core.analysis.intervals import Paired
from bandit_core.analysis.looks import COLOURS, STROKES, player_colour, spread
from bandit_core.worlds.streams import Floats

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 760, 320, 60, 600, 14, 270


class Axis:
    """Round numbers that cover the values, laid out from pixel `start` to pixel `end`."""

    def __init__(self, values: Iterable[float], start: float, end: float) -> None:
        low, high = _bounds(values)
        rough = (high - low) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
        self.ticks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self._start, self._scale = start, (end - start) / (self.ticks[-1] - self.ticks[0])

    def __call__(self, value: float) -> float:
        return round(self._start + round(value - self.ticks[0], 9) * self._scale, 1)


def _bounds(values: Iterable[float]) -> tuple[float, float]:
    spanned = [0.0, *(round(float(value), 9) for value in values)]
    return min(spanned), max(spanned) if max(spanned) > min(spanned) else 1.0


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#444") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{colour}">{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-width="{width}"/>'


def _dot(x: float, y: float, colour: str, radius: int = 5) -> str:
    return f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>'


def _x_axis(x: Axis, title: str, bottom: float) -> list[str]:
    marks = [_line(x(tick), TOP, x(tick), bottom, "#e4e4e4") for tick in x.ticks]
    marks += [_text(x(tick), bottom + 18, f"{tick:g}") for tick in x.ticks]
    return [*marks, _text((x(x.ticks[0]) + x(x.ticks[-1])) / 2, bottom + 40, title)]


def _y_axis(y: Axis, title: str) -> list[str]:
    marks = [_line(LEFT, y(tick), RIGHT, y(tick), "#e4e4e4") for tick in y.ticks]
    marks += [_text(LEFT - 8, y(tick) + 4, f"{tick:g}", "end") for tick in y.ticks]
    return [*marks, f'<g transform="rotate(-90)">{_text(-(TOP + BOTTOM) / 2, 16, title)}</g>']


def _svg(marks: Sequence[str], height: float = HEIGHT) -> str:
    return "\n".join([f'<svg viewBox="0 0 {WIDTH} {height}" role="img">', *marks, "</svg>"])


def _colours(names: Iterable[str]) -> dict[str, str]:
    return {name: COLOURS.get(name) or player_colour(index) for index, name in enumerate(names)}


def regret_curves(curves: Mapping[str, Floats]) -> str:
    means = {name: np.append(0, curve.mean(axis=0)) for name, curve in curves.items()}
    ends, horizon = [mean[-1] for mean in means.values()], len(next(iter(means.values()))) - 1
    x, y = Axis([horizon], LEFT, RIGHT), Axis(ends, BOTTOM, TOP)
    marks = _x_axis(x, "Round", BOTTOM) + _y_axis(y, "Mean regret")
    heights = spread([BOTTOM - y(end) for end in ends], 14, BOTTOM - TOP)
    rounds = np.unique(np.linspace(0, horizon, 101).astype(int)).tolist()
    for (name, colour), height in zip(_colours(means).items(), heights, strict=True):
        points = " ".join(f"{x(t)},{y(means[name][t])}" for t in rounds)
        dashes = " ".join(map(str, STROKES.get(name, [1, 0])))
        marks.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2" '
            f'stroke-dasharray="{dashes}"/>'
        )
        marks.append(_text(x(horizon) + 6, BOTTOM - height + 4, name, "start", colour))
    return _svg(marks)


def differences(rows: Mapping[str, Paired]) -> str:
    bounds = [bound for it in rows.values() if it.t for bound in (it.t.low, it.t.high)]
    x = Axis([*bounds, *(d for it in rows.values() for d in it.differences)], 220, WIDTH - 20)
    bottom = TOP + 28 * len(rows)
    marks = _x_axis(x, "Difference in regret (left of 0: the first did better)", bottom)
    marks.append(_line(x(0), TOP, x(0), bottom, "#444"))
    for index, (name, paired) in enumerate(rows.items()):
        y = TOP + 14 + 28 * index
        marks.append(_text(205, y + 4, name, "end"))
        marks += [_dot(x(difference), y, "#bbb", 3) for difference in paired.differences]
        for interval, width in ((paired.t, 2), (paired.bootstrap, 5)):
            if interval:
                marks.append(_line(x(interval.low), y, x(interval.high), y, "#1F63B5", width))
        marks.append(_dot(x(paired.mean), y, "#1F63B5"))
    return _svg(marks, bottom + 50)


def regret_against_cost(points: Mapping[str, tuple[float, float]]) -> str:
    """Each point is (dollars a run, mean regret)."""
    x = Axis((cost for cost, _ in points.values()), LEFT, RIGHT)
    y = Axis((regret for _, regret in points.values()), BOTTOM, TOP)
    marks = _x_axis(x, "Dollars a run", BOTTOM) + _y_axis(y, "Mean regret")
    heights = spread([BOTTOM - y(regret) for _, regret in points.values()], 14, BOTTOM - TOP)
    for (name, colour), height in zip(_colours(points).items(), heights, strict=True):
        cost, regret = points[name]
        marks.append(_dot(x(cost), y(regret), colour))
        marks.append(_text(x(cost) + 10, BOTTOM - height + 4, name, "start", colour))
    return _svg(marks)
