"""Writing text and tables as LaTeX, escaped so that no text acts as a command."""

import re
from collections.abc import Mapping, Sequence

from pylatexenc.latexencode import unicode_to_latex

# What LaTeX can set with no package, beyond ASCII.
READABLE = (
    "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœčšžłÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝŒČŠŽŁ"
    "\u2018\u2019\u201c\u201d\u2013\u2014\u2026"
)


def as_latex(text: str) -> str:
    """Escape text for LaTeX. A character that needs a package is written as its code point."""
    plain = "".join(
        char if " " <= char <= "~" or char in READABLE else f"[U+{ord(char):04X}]"
        for char in re.sub(r"\s+", " ", text)
    )
    return str(unicode_to_latex(plain)).replace("|", r"\textbar{}")


def latex_table(rows: Sequence[Mapping[str, str]]) -> str:
    """A `tabular` of the rows, headed by the first row's keys. Empty for no rows."""
    if not rows:
        return ""
    # The braces keep a row that starts with [ or * from being read as part of the line's end.
    head, *body = (
        "{}" + " & ".join(map(as_latex, row)) + r" \\"
        for row in [list(rows[0]), *(row.values() for row in rows)]
    )
    opening = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])
