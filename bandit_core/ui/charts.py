"""Drawing one of `report`'s charts on a page."""

from typing import Any

import streamlit as st

from bandit_core.report.charts import Chart, styled


def show(chart: Chart, key: str | None = None, **more: Any) -> None:
    st.altair_chart(styled(chart), key=key, **more)
