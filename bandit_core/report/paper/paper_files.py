"""The files of a paper: figures that fit one column, tables, methods, and a draft that has all."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import pandas as pd

from bandit_core.report.charts.encodings import as_svg
from bandit_core.report.charts.renderer import render
from bandit_core.report.paper.figures import Figure, look_figures, setup_figures, sweep_figures
from bandit_core.report.paper.latex import as_latex, latex_table
from bandit_core.report.paper.methods import REFERENCES, methods, methods_latex, methods_text
from bandit_core.report.paper.section import Section
from bandit_core.report.paper.side_by_side import SIDE_BY_SIDE, side_by_side_rows
from bandit_core.report.study.look_text import look_rows
from bandit_core.report.study.study_text import comparison_rows, measures_rows
from bandit_core.report.study.trend_text import slope_title, sweep_rows, trend_rows
from bandit_core.report.tables.rows import Row, csv_lines
from bandit_core.report.text.baseline_text import log_rows
from bandit_core.report.text.group_text import versus_rows
from bandit_core.store import Store
from bandit_core.tracked import tracked

SIDE_BY_SIDE_PATH = "tables/side-by-side"
COLUMN_PX = 440  # at a column's 3.3 inches, the 13 px labels are then 7 points high
OF_THE_DRAWING = (
    "label",
    "label_at",
    "top",
    "width",
    "row",
    "offset",
)  # columns of a chart that are no data
EMOJI = re.compile("[\u200d\u20e3\u2300-\u2bff\u3030\u3297\u3299\ufe0f\U0001f000-\U000e007f]")
DRAFT = r"""\documentclass[twocolumn]{article}
\usepackage{graphicx}
\begin{document}
%s
\end{document}
"""

File = tuple[str, bytes]


@dataclass(frozen=True)
class Part:
    """One sweep's or one set-up's share of the paper."""

    name: str  # begins its files' names
    title: str
    figures: Iterable[Figure]
    tables: dict[str, list[dict[str, str]]]


def tables(store: Store, sections: Sequence[Section]) -> Iterator[File]:
    """Yield the path and bytes of each table, as LaTeX and as CSV."""
    if rows := side_by_side_rows(sections):
        yield from _table_files(SIDE_BY_SIDE_PATH, rows)
    for section in sections:
        for part in _parts(store, section, _prefix(section, sections)):
            for name, rows in part.tables.items():
                yield from _table_files(f"tables/{part.name}-{name}", rows) if rows else ()


def _prefix(section: Section, sections: Sequence[Section]) -> str:
    """What the names of a section's files begin with, to tell them from another's."""
    return f"{section.study.record.id if section.study else 'by-hand'}-" if sections[1:] else ""


def paper(store: Store, sections: Sequence[Section]) -> Iterator[File]:
    """Yield the path and bytes of each file of a paper, ending with the draft `paper.tex`."""
    yield from tables(store, sections)
    draft = [_wide_table(SIDE_BY_SIDE_PATH, SIDE_BY_SIDE)] if side_by_side_rows(sections) else []
    for section in sections:
        study = section.study
        prefix = _prefix(section, sections)
        if study:
            parts = methods(section, study)
            yield f"{prefix}methods.txt", methods_text(parts).encode()
            yield f"{prefix}methods.tex", methods_latex(parts).encode()
            draft.append(rf"\section*{{{as_latex(study.name)}}} \input{{{prefix}methods}}")
        for part in tracked(list(_parts(store, section, prefix)), "Drawing the figures"):
            for figure in part.figures:
                path = f"figures/{part.name}-{figure.name}"
                caption = f"{part.title}. {figure.caption}"
                yield from (files := dict(_figure_files(path, figure))).items()
                drawn = rf"\includegraphics[width=\columnwidth]{{{path}.pdf}}"
                drawn = drawn if f"{path}.pdf" in files else "This figure could not be drawn."
                draft.append(_floating("figure", drawn, caption))
            for name in (name for name, rows in part.tables.items() if rows):
                draft.append(_wide_table(f"tables/{part.name}-{name}", f"{part.title}: {name}."))
            draft.append(r"\clearpage")
    if any(section.study for section in sections):
        yield "references.bib", REFERENCES.read_bytes()  # of which BibTeX lists those cited
        draft.append(r"\bibliographystyle{plain} \bibliography{references}")
    yield "paper.tex", (DRAFT % "\n".join(draft)).encode()


def _parts(store: Store, section: Section, prefix: str) -> Iterator[Part]:
    """Yield a section's figures and tables: for its looks, each sweep and each set-up."""
    result = section.result
    if result.looks:
        tables = {"settled": look_rows(result)}
        yield Part(f"{prefix}looks", "Planned looks", look_figures(section), tables)
    for n, sweep in enumerate(result.sweeps, start=1):
        title = f"{sweep.name}, {slope_title(result, sweep)}"
        tables = {"regret": sweep_rows(result, sweep), "slopes": trend_rows(result, sweep)}
        yield Part(f"{prefix}sweep{n}", title, sweep_figures(section, sweep), tables)
    for n, setup in enumerate(result.setups, start=1):
        own = [group for group in result.groups if group.setup == setup and not section.study]
        exploratory = [
            {"Player": result.names[group.player], **row}
            for group in own
            for row in versus_rows(group)
        ]
        columns = dict.fromkeys((name for row in exploratory for name in row), "")
        tables = {
            "comparisons": comparison_rows(result, setup),
            "exploratory": [columns | row for row in exploratory],
            "arms": log_rows(setup.log) if setup.log else [],
            "measures": measures_rows(result, setup),
        }
        figures = setup_figures(store, section, setup)
        yield Part(f"{prefix}setup{n}", result.title_of(setup), figures, tables)


def _floating(kind: str, body: str, caption: str) -> str:
    """Wrap `body` in a LaTeX float of this kind, such as "figure", with a caption."""
    return rf"\begin{{{kind}}} \centering {body} \caption{{{as_latex(caption)}}} \end{{{kind}}}"


def _wide_table(path: str, caption: str) -> str:
    """LaTeX that sets the table at `path` across both columns."""
    return _floating("table*", rf"\resizebox{{\textwidth}}{{!}}{{\input{{{path}}}}}", caption)


def _figure_files(path: str, figure: Figure) -> Iterator[File]:
    """Yield the figure as SVG, PDF and PNG, where each can be drawn, and its data as CSV."""
    if svg := as_svg(figure.chart, COLUMN_PX):
        yield f"{path}.svg", svg.encode()
        # A colour font cannot be put in a PDF, so a name goes without its emoji there.
        if pdf := render("svg_to_pdf", svg) or render("svg_to_pdf", EMOJI.sub("", svg)):
            yield f"{path}.pdf", pdf
        if png := render("svg_to_png", svg, scale=3):
            yield f"{path}.png", png
    data = cast(pd.DataFrame, figure.chart.data).drop(columns=list(OF_THE_DRAWING), errors="ignore")
    cells = data.astype(object).where(data.notna(), None)
    yield (
        f"{path}.csv",
        _csv(dict(zip(map(str, cells), row, strict=True)) for row in cells.to_numpy()),
    )


def _table_files(path: str, rows: list[dict[str, str]]) -> Iterator[File]:
    """Yield the table as LaTeX and as CSV."""

    def typed(cell: str) -> float | str:
        """Turn a signed figure into a number, or its sign would be escaped as a formula's start."""
        return float(cell) if re.fullmatch(r"[+-]\d+(\.\d+)?", cell) else cell

    yield f"{path}.tex", f"{latex_table(rows)}\n".encode()
    yield f"{path}.csv", _csv({name: typed(cell) for name, cell in row.items()} for row in rows)


def _csv(rows: Iterable[Row]) -> bytes:
    return "".join(csv_lines(rows)).encode()
