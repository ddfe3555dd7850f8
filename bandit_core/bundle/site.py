"""The leaderboard as a static site: its page, each row's card, and each public test's bundle."""

import io
from collections.abc import Iterator

from bandit_core.bundle.contents import contents_of
from bandit_core.bundle.export import export
from bandit_core.bundle.private import SharedStore
from bandit_core.bundle.verify import PROVES
from bandit_core.errors import InputError
from bandit_core.report.card.card_files import card_page
from bandit_core.report.charts.encodings import as_svg
from bandit_core.report.leaderboard.cost_chart import cost_charts
from bandit_core.report.leaderboard.standing import HOW_RANKS_WORK
from bandit_core.report.templates import filled
from bandit_core.store import Store
from bandit_core.studies.testing.leaderboard import leaderboard
from bandit_core.studies.testing.standard_test import standard_tests
from bandit_core.tracked import tracked

INDEX, CHART_WIDTH = "index.html", 580


def site_files(live: Store, version: int | None = None) -> Iterator[tuple[str, bytes]]:
    """Each file of the leaderboard's site, by name. The index is last, so no link is dead."""
    with live.snapshot() as whole:
        shared = SharedStore(whole, contents_of(whole, tuple(standard_tests(whole))))
        version, standings = leaderboard(shared, version)
        if not standings:
            raise InputError("There is no row to publish. Finish the standard test first.")
        rows = []
        for standing in tracked(standings, "Writing the cards"):
            card = standing.card
            page = f"card-{card.study.id}.html"
            bundle = None if card.test.is_private else f"bundle-{card.study.id}.zip"
            yield page, card_page(card)
            if bundle:
                export(live, out := io.BytesIO(), (card.study.id,))
                yield bundle, out.getvalue()
            rows.append({"cells": standing.row(), "card": page, "bundle": bundle})
        charts = cost_charts([standing.card for standing in standings])
        drawn = list(filter(None, (as_svg(chart, CHART_WIDTH) for chart in charts)))
    words = {"how_ranks_work": HOW_RANKS_WORK, "proves": PROVES}
    index = filled("leaderboard/site.html", version=version, rows=rows, charts=drawn, **words)
    yield INDEX, index.encode()
