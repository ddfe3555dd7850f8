"""The leaderboard on the page. A row opens its card, and two ticked rows are compared."""

import io
from functools import partial
from html import escape
from zipfile import ZIP_DEFLATED, ZipFile

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bandit_core.report.leaderboard.cost_chart import cost_charts
from bandit_core.report.leaderboard.standing import HOW_RANKS_WORK, Standing
from bandit_core.report.leaderboard.two_tests import TwoTests
from bandit_core.store import Store
from bandit_core.studies.progress import Progress
from bandit_core.studies.testing.leaderboard import standings
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import as_a_label, explained, grid, lead, small
from bandit_core.ui.shared.widgets import choice, fresh_download, kept

TICK_WIDTH, NAME_WIDTH = 52, 270  # pixels


def show_leaderboard(store: Store, finished: dict[int, list[Progress]]) -> None:
    if not finished:
        lead("Nobody has finished the standard test here yet.")
        return
    version = next(iter(finished))
    if len(finished) > 1:
        names = {str(number): f"Version {number}" for number in finished}
        version = int(choice("The test", names, help="Scores of two versions cannot be compared."))
    tests = finished[version]
    inputs = (store, *(test.study.id for test in tests), str(store.nicknames.all()))
    if not (rows := worked_out("The leaderboard", inputs, partial(standings, tests))):
        return
    ticked = _show_rows(rows)
    if len(ticked) == 2:
        with explained():
            _show_two(TwoTests(*(row.card for row in ticked)))
    else:
        st.caption(f"Tick two rows to compare them. A name opens its card. {HOW_RANKS_WORK}")
        if charts := cost_charts([row.card for row in rows]):
            for number, (column, chart) in enumerate(
                zip(st.columns(len(charts)), charts, strict=True)
            ):
                with column:
                    show(chart, key=f"cost {number}")
    about = "A static site, with the cards and the public tests' bundles. It needs no server."
    fresh_download(
        "Download as a site", partial(_site, store, version), "leaderboard.zip", help=about
    )


def _show_rows(rows: list[Standing]) -> list[Standing]:
    """Draw the table, and give the rows that are ticked."""
    ticked = []
    with st.container(gap=None, key="board"):
        for number, standing in enumerate(rows):
            cells, study = standing.row(), standing.card.study.id
            rank, name = cells.pop("Rank"), cells.pop("Player")
            if not number:
                with _line():
                    st.html("<b>Rank</b>", width=TICK_WIDTH)
                    st.html("<b>Player</b>", width=NAME_WIDTH)
                    st.html(_cells([f"<b>{heading}</b>" for heading in cells]))
            with _line():
                if st.checkbox(rank or "-", width=TICK_WIDTH, **kept(f"tick {study}")):
                    ticked.append(standing)
                with st.container(width=NAME_WIDTH):
                    st.page_link(
                        "pages/score.py", label=as_a_label(name), query_params={"study": study}
                    )
                st.html(_cells(list(map(escape, cells.values()))))
    return ticked


def _line() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall")


def _cells(cells: list[str]) -> str:
    return f'<div class="cells">{"".join(f"<span>{cell}</span>" for cell in cells)}</div>'


def _show_two(both: TwoTests) -> None:
    lead(both.headline)
    grid(both.rows())
    small(both.method)
    if both.disagreements_text:
        with st.expander(both.disagreements_text):
            grid(both.disagreement_rows())


def _site(store: Store, version: int) -> bytes:
    from bandit_core.bundle.site import site_files  # slow, and a first visit needs none of it

    with ZipFile(out := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in site_files(store, version):
            archive.writestr(name, content)
    return out.getvalue()
