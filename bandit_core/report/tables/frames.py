"""Data frames that are safe for text which others wrote.

This is a module of its own so that a page starts to draw before pandas is imported.
"""

from collections.abc import Iterable

import pandas as pd

from bandit_core.report.tables.rows import Row, as_text


def frame(rows: Iterable[Row]) -> pd.DataFrame:
    """Make a data frame of the rows, with spreadsheet formulas escaped.

    It is for `st.dataframe` and charts, whose own CSV button does not escape them.
    """
    return pd.DataFrame([{name: as_text(value) for name, value in row.items()} for row in rows])
