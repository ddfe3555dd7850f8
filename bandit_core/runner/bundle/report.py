"""A bundle's report: one HTML file. `verify` makes it again, so its text is part of the format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from bandit_core.analysis.compare import Group
from bandit_core.analysis.curves import comparator_curves, cost_points, run_curves
from bandit_core.analysis.effects import conclusion, effect_rows
from bandit_core.analysis.names import numbered, player_name
from bandit_core.analysis.planned import numbered_pairs
from bandit_core.analysis.summary import (
    EXPLORATORY,
    fallback_text,
    measures_row,
    selection_text,
    versus_rows,
    warnings,
)
from bandit_core.policies.comparators import headline
from bandit_core.runner.bundle import svg
from bandit_core.runner.bundle.sections import Section
from bandit_core.runner.diagnose import probe_effects
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.episode import Setup

LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def report(store: Store, sections: Sequence[Section], batteries: Sequence[Run]) -> str:
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    jinja = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    parts = [(section, list(_setups(store, section))) for section in sections]
    found = [(run, probe_effects(store, run)) for run in batteries]
    probes = [(player_name(run.player), run, effect_rows(it), conclusion(it)) for run, it in found]
    return jinja.from_string(template).render(
        parts=parts,
        probes=probes,
        has_log=log_notice(group.setup for it in sections for group in it.groups),
        exploratory=EXPLORATORY,
    )


def log_notice(setups: Iterable[Setup]) -> str:
    if not any(setup.world == "log" for setup in setups):
        return ""
    return (
        "The bundle holds part of a click log: the arms' names, and their counts of clicks and "
        "delays. It holds no other column, and not the order of the rows."
    )


def _setups(store: Store, section: Section) -> Iterator[dict[str, object]]:
    numbers = numbered(section.names)
    for setup in dict.fromkeys(group.setup for group in section.groups):
        groups = {section.names[g.player]: g for g in section.groups if g.setup == setup}
        counted = {numbers[name]: group for name, group in groups.items() if group.runs}
        own = [found for found in section.comparisons if found.setup == setup]
        primary = [found.row() for found in own]
        pairs = numbered_pairs(own, numbers)
        measures = [
            measures_row(f"{numbers[name]}: {name}", group)
            for name, group in groups.items()
            if group.runs
        ]
        yield {
            "label": setup.label,
            "primary": primary,
            "measures": measures,
            "latex": _latex(primary or measures),
            "charts": _charts(store, section, setup, counted)
            + ([svg.differences(pairs)] if pairs else []),
            "players": [
                _player(store, name, group, bool(section.progress))
                for name, group in groups.items()
            ],
        }


def _charts(store: Store, section: Section, setup: Setup, groups: Mapping[str, Group]) -> list[str]:
    if not groups:
        return []
    primary = [section.progress.plan.fields.primary] if section.progress else []
    comparators = list(dict.fromkeys([*primary, *headline(setup), "greedy"]))
    seeds = tuple(sorted({seed for group in groups.values() for seed in group.seeds}))
    curves = {name: run_curves(store, group.runs) for name, group in groups.items()}
    curves |= comparator_curves(comparators, setup, seeds, setup.horizon)
    return [svg.regret_curves(curves), svg.regret_against_cost(cost_points(groups, comparators))]


def _player(store: Store, name: str, group: Group, planned: bool) -> dict[str, object]:
    notes = [
        *warnings(group),
        fallback_text(store, group),
    ]
    if not planned:
        notes.append(selection_text(group))
    if group.answered_by:
        notes.append(f"The server reported the model as {', '.join(group.answered_by)}.")
    prompt = group.runs[0].system_prompt if group.runs else ""
    return {"name": name, "versus": versus_rows(group), "notes": " ".join(notes), "prompt": prompt}


def _latex(rows: Sequence[Mapping[str, str]]) -> str:
    if not rows:
        return ""
    head, *body = (
        " & ".join(cell.translate(str.maketrans(LATEX)) for cell in row) + r" \\"
        for row in [list(rows[0]), *(row.values() for row in rows)]
    )
    opening = r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"])
