"""LaTeX, in which text stays text."""

import re
from collections.abc import Mapping, Sequence

ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
}
# What LaTeX reads from UTF-8 with no package, beyond ASCII.
READABLE = (
    "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßœčšžłÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝŒČŠŽŁ"
    "\u2018\u2019\u201c\u201d\u2013\u2014\u2026"
)


def as_latex(text: str) -> str:
    """Any other character stands as its code point, so that the file always compiles."""
    return "".join(
        ESCAPES.get(it, it) if " " <= it <= "~" or it in READABLE else f"[U+{ord(it):04X}]"
        for it in re.sub(r"\s+", " ", text)
    )


def latex_table(rows: Sequence[Mapping[str, str]]) -> str:
    if not rows:
        return ""
    # The braces keep a row that starts with [ or * from being read as part of the line's end.
    head, *body = (
        "{}" + " & ".join(map(as_latex, row)) + r" \\"
        for row in [list(rows[0]), *(row.values() for row in rows)]
    )
    opening = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])
