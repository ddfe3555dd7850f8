"""Text that stays text. Streamlit renders Markdown almost everywhere, and fetches its images.

Whatever a model, a server or a user wrote goes through here, `st.text` or `st.code`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from itertools import starmap
from typing import Literal

import streamlit as st

from bandit_core.errors import BanditError
from bandit_core.players import PLAYER_SETTINGS
from bandit_core.room.shown_position import MARKS
from bandit_core.worlds.catalogue import setup_settings
from bandit_core.worlds.log_files.log_columns import LOG_SETTINGS

AI_LABEL = "AI-generated"
PLAN_LABELS = {
    "name": "Name",
    "seeds": "Seeds",
    "first_seed": "First seed",
    "primary": "Primary comparator",
    "budget_usd": "Cap ($)",
    "max_calls": "Cap (calls)",
    "contrasts": "Contrasts",
    "sweep": "Sweep a setting",
    "workers": "Workers",
    "seed": "Seed",
    "include_logs": "Include my own logs",
    "include_private": "Include what is private",
    "form": "Form",
}
IN_PART = "in-part"  # the key of a container whose table holds some rows only, and so has no export
BRIEF = 300  # characters

Tone = Literal["info", "good", "warning", "error"]


class Unanswered(BanditError):
    """Raised when a form is not filled in yet. It is shown as a hint, and not as an error."""


def notice(text: str, tone: Tone = "info", title: str = "") -> None:
    """Draw plain text in a box, in the style of its tone."""
    role = "alert" if tone == "error" else "note"
    heading = f"<b>{escape(title)}</b>" if title else ""
    st.html(f'<div class="notice {tone}" role="{role}">{heading}{escape(text)}</div>')


def grid(
    rows: Sequence[Mapping[str, str]],
    numbers: bool = False,
    marked: int | None = None,
    right: int | None = None,
) -> None:
    """Draw rows of plain text as a table. `numbers` styles it for figures.

    `marked` is the row that was chosen, and `right` the one that should have been.
    """
    if not rows:
        return
    classes = {marked: "marked" if right is None else "wrong", right: "right"}
    head = "".join(
        f'<th class="{"marks" if name == MARKS else ""}">{escape(name)}</th>' for name in rows[0]
    )
    body = "".join(
        f'<tr class="{classes.get(index, "")}">' + "".join(starmap(_cell, row.items())) + "</tr>"
        for index, row in enumerate(rows)
    )
    style = "grid numbers" if numbers else "grid"
    st.html(f'<div class="{style}"><table><tr>{head}</tr>{body}</table></div>')


def _cell(column: str, text: str) -> str:
    """A table's cell. In a row of ✓, ✗ and ?, the results that are still to come stand out."""
    if column == MARKS:
        return f'<td class="marks">{escape(text).replace("?", "<i>?</i>")}</td>'
    return f'<td class="{"short" if len(text) < 24 else "long"}">{escape(text)}</td>'


def lead(text: str) -> None:
    """Draw a page's answer, as one prominent sentence."""
    st.html(f'<p class="lead">{escape(text)}</p>')


def small(text: str) -> None:
    """Draw a caption as plain text, so that it may hold what a model or a user wrote."""
    st.html(f'<div class="small">{escape(text)}</div>')


def verbatim(text: str, language: str | None = None) -> None:
    """Draw text exactly as it is, in a code block."""
    st.code(text, language=language, wrap_lines=True)


def as_a_label(text: str) -> str:
    """Escape every mark that Markdown would read, so that any text can be a button's label."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"\\{mark[0]}", " ".join(text.split()))


def brief(text: str) -> str:
    """The text on one line, cut to `BRIEF` characters."""
    text = " ".join(text.split())
    return text if len(text) <= BRIEF else f"{text[:BRIEF]}…"


def metrics(figures: Mapping[str, str], helps: Mapping[str, str]) -> None:
    """Draw a row of figures. Only for our own text, since a metric renders Markdown."""
    for column, (name, value) in zip(st.columns(len(figures)), figures.items(), strict=True):
        column.metric(name, value, help=helps.get(name))


def warn(message: str, title: str = "") -> None:
    """Draw one of our own warnings, with any flag in it replaced by the page's label."""
    notice(in_the_pages_words(message), "warning", title)


@contextmanager
def explained() -> Iterator[None]:
    """Show an expected error as its message."""
    try:
        yield
    except BanditError as error:
        notice(in_the_pages_words(str(error)), "info" if isinstance(error, Unanswered) else "error")


def in_the_pages_words(message: str) -> str:
    """Replace the flags and field names in a message with the labels that the pages use."""
    settings = setup_settings() | PLAYER_SETTINGS | LOG_SETTINGS
    labels = {name: setting.label for name, setting in settings.items()} | PLAN_LABELS

    def label(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"\u201c{labels[name]}\u201d" if name in labels else flag[0]

    message = re.sub(r" \(--[a-z-]+[^()]*\)", "", message)  # which only repeats the words before it
    message = re.sub(r"(?<![\w-])--([a-z-]+)", label, message)
    message = message.replace("input_price and output_price", "prices under Model settings")
    return re.sub(
        r"(?m)(?:^|(?<=\d: ))\w+(?=: )", lambda found: labels.get(found[0], found[0]), message
    )
