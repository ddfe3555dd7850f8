"""A report: one HTML file, from the charts, tables and sentences that the pages show."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from bandit_core.analysis.compare import Group
from bandit_core.analysis.curves import comparator_curves, cost_points, run_curves
from bandit_core.analysis.diagnose import probe_effects
from bandit_core.report import charts
from bandit_core.report.diagnosis import conclusion, effect_rows
from bandit_core.report.latex import latex_table
from bandit_core.report.luck import luck_chart, luck_sentence
from bandit_core.report.runs import log_notice
from bandit_core.report.section import Section
from bandit_core.report.servers import adaptations
from bandit_core.report.study import (
    cap_text,
    comparison_rows,
    counted_groups,
    numbered_measures,
    numbered_pairs,
    paired_comparison_rows,
)
from bandit_core.report.summary import (
    EXPLORATORY,
    fallback_text,
    paired_rows,
    selection_text,
    versus_rows,
    warnings,
)
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun
from bandit_core.worlds.setup import Setup

TEMPLATE = Path(__file__).with_name("document.html")


def document(store: Store, sections: Sequence[Section], batteries: Sequence[BatteryRun]) -> str:
    jinja = Environment(autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    found = [(run, probe_effects(store, run)) for run in batteries]
    counted = (run for it in sections for group in it.result.groups for run in group.runs)
    return jinja.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        parts=[(section, list(_setups(store, section))) for section in sections],
        probes=[(run, effect_rows(effects), conclusion(effects)) for run, effects in found],
        has_log=log_notice(counted),
        exploratory=EXPLORATORY,
        cap_text=cap_text,
    )


def _setups(store: Store, section: Section) -> Iterator[dict[str, object]]:
    result = section.result
    for setup in result.setups:
        counted, primary = counted_groups(result, setup), comparison_rows(result, setup)
        measures = numbered_measures(result, setup)
        yield {
            "label": setup.label,
            "primary": primary,
            "paired": paired_comparison_rows(result, setup),
            "measures": measures,
            "latex": latex_table(primary or measures),
            "charts": map(
                charts.as_svg, _charts(store, section, setup, counted) if counted else []
            ),
            "players": [_player(store, section, it) for it in result.groups if it.setup == setup],
        }


def _charts(
    store: Store, section: Section, setup: Setup, groups: Mapping[str, Group]
) -> Iterator[charts.Chart]:
    primary = [section.study.primary] if section.study else []
    comparators = list(dict.fromkeys([*primary, *setup.headline, "greedy"]))
    seeds = tuple(sorted({seed for group in groups.values() for seed in group.seeds}))
    curves = {name: run_curves(store, group.runs) for name, group in groups.items()}
    curves |= comparator_curves(comparators, setup, seeds, setup.horizon)
    yield charts.regret_curves(curves, setup.horizon)
    yield charts.regret_against_cost(cost_points(groups, comparators))
    if pairs := numbered_pairs(section.result, setup):
        yield charts.differences_chart(pairs, {name: name for name in pairs})


def _player(store: Store, section: Section, group: Group) -> dict[str, object]:
    notes = [*warnings(group), fallback_text(store, group)]
    if not section.study:
        notes.append(selection_text(group))
    notes += adaptations(dialect for run in group.runs for dialect in run.dialects)
    if group.answered_by:
        notes.append(f"The server reported the model as {', '.join(group.answered_by)}.")
    stand_in = section.study.primary if section.study else group.setup.headline[0]
    return {
        "luck": group.luck and luck_sentence(group.luck, stand_in),
        "luck_chart": group.luck and charts.as_svg(luck_chart(group.luck, stand_in)),
        "paired": paired_rows(group) if group.luck else [],
        "name": section.result.names[group.player],
        "versus": versus_rows(group),
        "notes": " ".join(notes),
        "prompt": group.runs[0].system_prompt if group.runs else "",
    }
