"""A report card as files: one HTML page that opens offline, and one picture."""

from dataclasses import replace

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from bandit_core.errors import BanditError
from bandit_core.report.card.card_charts import margin_chart, scale_chart
from bandit_core.report.card.report_card import HOW_PUZZLES_WORK, Card
from bandit_core.report.charts.encodings import as_svg
from bandit_core.report.charts.renderer import render
from bandit_core.report.templates import filled
from bandit_core.report.text.withheld import without_folder

PAGE, PICTURE = "report-card.html", "report-card.png"
WIDTH, MARGINS_WIDTH = 1_220, 400  # pixels
LONGEST_NAME = 48  # in the picture, where a longer one would push the score out


def card_page(card: Card) -> bytes:
    return _drawn("card.html", card).encode()


def card_picture(card: Card) -> bytes:
    if not (drawn := render("svg_to_png", _drawn("card.svg", card), scale=1.5)):
        raise BanditError(
            "The picture could not be drawn, as happens under a limit on memory (ulimit -v). The "
            "report card's page has the same numbers."
        )
    return drawn


def _for_others(card: Card) -> Card:
    """The card without a private form's secrets, or the folder of a model's file."""
    name = card.name
    for model in (card.player.model, *card.answered_by):
        name = name.replace(model, without_folder(model))
    runs = [
        replace(run, answered_by=tuple(map(without_folder, run.answered_by))) for run in card.runs
    ]
    return replace(card, name=name, runs=runs, for_others=True)


def _drawn(template: str, card: Card) -> str:
    card = _for_others(card)
    return filled(
        f"card/{template}",
        card=card,
        scale=card.score and as_svg(scale_chart(card.score, card.test.version), WIDTH),
        margins=card.marks.margins and as_svg(margin_chart(card), MARGINS_WIDTH),
        about_puzzles=HOW_PUZZLES_WORK,
        wrap=_wrapped,
        shorter=replace(card, name=_wrapped(card.name, LONGEST_NAME, 1)[0]),
    )


def _wrapped(text: str, width: int, most_lines: int) -> list[str]:
    """Lines of at most so many letters' width, of which a Chinese character takes two."""
    lines = [line.plain.rstrip() for line in Text(text).wrap(Console(), width, overflow="fold")]
    if len(lines) > most_lines:
        rest = " ".join(lines[most_lines - 1 :])
        lines[most_lines - 1 :] = [f"{set_cell_size(rest, width - 1).rstrip()}…"]
    return lines
