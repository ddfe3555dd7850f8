"""A report card on the page."""

from functools import partial

import streamlit as st

from bandit_core.report.card.card_charts import margin_chart, scale_chart
from bandit_core.report.card.card_files import PAGE, PICTURE, card_page, card_picture
from bandit_core.report.card.mistakes import Mistake
from bandit_core.report.card.report_card import HOW_PUZZLES_WORK, Card
from bandit_core.studies.progress import Progress
from bandit_core.studies.testing.standard_test import (
    card_of,
)
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid, lead, small
from bandit_core.ui.shared.widgets import fresh_download

REDRAWN_EVERY = 20  # answers, while a test goes on


def marked(progress: Progress) -> Card | None:
    """The test's card, made in the background. While it goes on, the last card stands meanwhile."""
    store, going_on = progress.store, progress.is_going_on
    answers = sum(run.rounds for run in progress.runs) // (REDRAWN_EVERY if going_on else 1)
    inputs = (store, progress.study.id, going_on, answers, str(store.nicknames.all()))
    card = worked_out("Marking the test", inputs, partial(card_of, progress))
    key = f"card {progress.study.id}"
    if card or not going_on:
        st.session_state[key] = card
    return st.session_state.get(key)


def show_card(card: Card) -> None:
    with st.container(gap="xxsmall"):
        lead(card.headline)
        st.text(card.explanation, width="stretch")
        if card.score:
            show(scale_chart(card.score, card.test.version), key="scale")
        skills_side = st.container()
        if card.marks.margins:
            chart_side, skills_side = st.columns([1, 2], gap="medium")
            with chart_side:
                show(margin_chart(card, height=330), key="margins")
        with skills_side, st.container(gap="xxsmall"):
            grid(card.skill_rows())
            small(f"{HOW_PUZZLES_WORK if card.marks.margins else ''} {card.games_text}")
    for column, mistake in zip(st.columns(3), card.mistakes, strict=False):
        with column, st.container(gap="xxsmall"):
            _show_mistake(mistake)
    if card.complete:  # until then, the figures above the card are newer
        small(card.facts)


def _show_mistake(mistake: Mistake) -> None:
    view, name = ("puzzles", "puzzles") if mistake.is_a_puzzle else ("moves", "run")
    address = {"view": view, name: str(mistake.run.id), "round": str(mistake.round)}
    about = "Put this position to the room."
    st.page_link("pages/present.py", label=mistake.title, query_params=address, help=about)
    grid(mistake.table, numbers=not mistake.is_a_puzzle, marked=mistake.arm, right=mistake.best)
    small(mistake.facts)
    st.text(mistake.explanation, width="stretch")
    small(mistake.quoted)


def offer_card(card: Card) -> None:
    fresh_download("Download the card", partial(card_page, card), PAGE)
    fresh_download("As a picture", partial(card_picture, card), PICTURE)
