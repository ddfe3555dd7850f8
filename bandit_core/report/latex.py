"""A table in LaTeX, in which text stays text."""

from collections.abc import Mapping, Sequence

LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def latex_table(rows: Sequence[Mapping[str, str]]) -> str:
    if not rows:
        return ""
    head, *body = (
        " & ".join(cell.translate(str.maketrans(LATEX)) for cell in row) + r" \\"
        for row in [list(rows[0]), *(row.values() for row in rows)]
    )
    opening = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])
