"""A report card as files: one HTML page that opens offline, and one picture."""

import textwrap
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bandit_core.errors import BanditError
from bandit_core.report.card.card_charts import panels, scale_chart
from bandit_core.report.card.report_card import Card
from bandit_core.report.charts.common import as_svg
from bandit_core.report.charts.renderer import render

PAGE, PICTURE = "report-card.html", "report-card.png"
WIDTH, PANEL_WIDTH = 1_220, 390  # pixels


def card_page(card: Card) -> bytes:
    return _filled("card.html", card).encode()


def card_picture(card: Card) -> bytes:
    if not (drawn := render("svg_to_png", _filled("card.svg", card), scale=1.5)):
        raise BanditError(
            "The picture could not be drawn, as happens under a limit on memory (ulimit -v). The "
            "report card's page has the same numbers."
        )
    return drawn


def _filled(template: str, card: Card) -> str:
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
        # XML allows no control character, which a model may write.
        finalize=lambda it: "".join(filter(str.isprintable, it)) if type(it) is str else it,
    )
    score = card.marks.score
    return jinja.get_template(template).render(
        card=card,
        scale=score and as_svg(scale_chart(score), WIDTH),
        panels={title: as_svg(chart, PANEL_WIDTH) for title, chart in panels(card.marks).items()},
        wrap=textwrap.wrap,
    )
