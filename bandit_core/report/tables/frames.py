"""Data frames of outside text. Apart, so that a page's frame is drawn before pandas is imported."""

from collections.abc import Iterable

import pandas as pd

from bandit_core.report.tables.rows import Row, as_text


def frame(rows: Iterable[Row]) -> pd.DataFrame:
    """For `st.dataframe` and charts, whose own CSV button does not escape formulas."""
    return pd.DataFrame([{name: as_text(value) for name, value in row.items()} for row in rows])
