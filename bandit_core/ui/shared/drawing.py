"""Drawing one of `report`'s charts on a page."""

from typing import Any

import streamlit as st

from bandit_core.report.charts.encodings import FONT, Chart, styled


def show(chart: Chart, key: str | None = None, font: int = FONT, **more: Any) -> None:
    """Draw a chart in the app's style. `more` goes to `st.altair_chart`."""
    st.altair_chart(styled(chart, font), key=key, **more)
