"""A report: one HTML file, from the charts, tables and sentences that the pages show."""

from collections.abc import Iterable, Iterator, Sequence

from bandit_core.analysis.estimators.estimator import PAIRED
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.probe_effects import probe_effects
from bandit_core.report.card.capability_card import HOW_TO_READ, capability_cards
from bandit_core.report.card.report_card import Card
from bandit_core.report.charts.encodings import (
    Chart,
    as_svg,
)
from bandit_core.report.charts.luck_chart import luck_chart
from bandit_core.report.charts.renderer import NOT_DRAWN
from bandit_core.report.paper.figures import Figure, look_figures, setup_figures, sweep_figures
from bandit_core.report.paper.latex import latex_table
from bandit_core.report.paper.section import Section
from bandit_core.report.paper.side_by_side import SIDE_BY_SIDE, side_by_side_rows
from bandit_core.report.study.look_text import (
    adoption_text,
    look_rows,
    looks_text,
    second_look_text,
)
from bandit_core.report.study.study_text import (
    cap_text,
    comparison_rows,
    control_sentences,
    measures_rows,
    paired_comparison_rows,
)
from bandit_core.report.study.trend_text import slope_title, sweep_rows, trend_rows
from bandit_core.report.study.worth_of_names import worth_text
from bandit_core.report.templates import filled
from bandit_core.report.text.archive_text import archive_result, noise_text
from bandit_core.report.text.baseline_text import log_rows
from bandit_core.report.text.diagnosis_text import conclusion, effect_rows
from bandit_core.report.text.group_text import (
    EXPLORATORY,
    fallback_text,
    most_pending_text,
    paired_rows,
    selection_text,
    versus_rows,
    warnings,
)
from bandit_core.report.text.run_text import log_notice
from bandit_core.report.text.server_text import adaptations
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun


def document(
    store: Store,
    sections: Sequence[Section],
    batteries: Sequence[BatteryRun],
    cards: Sequence[Card],
) -> str:
    """Render the report as HTML, from its sections, runs of probes and report cards."""
    found = [(run, probe_effects(store, run)) for run in batteries]
    counted = (run for section in sections for group in section.result.groups for run in group.runs)
    return filled(
        "paper/document.html",
        parts=[
            (
                section,
                _looks(section),
                capability_cards(store, section.result),
                _sweeps(section),
                _setups(store, section),
            )
            for section in sections
        ],
        players=dict.fromkeys(
            f"{section.result.short_names[group.player]} is {group.player.label}."
            for section in sections
            for group in section.result.groups
            if group.player.server
        ),
        side_by_side=side_by_side_rows(sections),
        side_by_side_text=SIDE_BY_SIDE,
        probes=[
            (run, effect_rows(run.setup, effects), conclusion(run.setup, effects))
            for run, effects in found
        ],
        cards=cards,
        how_to_read_agents=HOW_TO_READ,
        has_log=log_notice(counted),
        exploratory=EXPLORATORY,
        paired_title=PAIRED.title,
        cap_text=cap_text,
    )


def _drawn(figures: Iterable[Figure]) -> Iterator[tuple[str, str]]:
    """Each figure's picture, as markup, with its caption."""
    return ((_picture(figure.chart), figure.caption) for figure in figures)


def _picture(chart: Chart) -> str:
    """The chart as SVG, or a warning in HTML if it cannot be drawn."""
    return as_svg(chart) or f'<p class="warning">{NOT_DRAWN}</p>'


def _looks(section: Section) -> dict[str, object]:
    """The template's values for a section's interim analyses and adopted runs."""
    result = section.result
    study = section.study
    return {
        "adopted": study and adoption_text(result, study.adoptions),
        "second": second_look_text(result),
        "planned": study and looks_text(result, study.design.looks),
        "rows": look_rows(result),
        "figures": _drawn(look_figures(section)),
    }


def _sweeps(section: Section) -> Iterator[dict[str, object]]:
    """The template's values for each sweep of a section."""
    for sweep in section.result.sweeps:
        yield {
            "label": f"{sweep.name}: {slope_title(section.result, sweep)}",
            "means": sweep_rows(section.result, sweep),
            "trends": trend_rows(section.result, sweep),
            "figures": _drawn(sweep_figures(section, sweep)),
        }


def _setups(store: Store, section: Section) -> Iterator[dict[str, object]]:
    """The template's values for each set-up of a section."""
    result = section.result
    for setup in result.setups:
        primary = comparison_rows(result, setup)
        measures = measures_rows(result, setup)
        yield {
            "label": result.title_of(setup),
            "settings": "" if result.title_of(setup) == setup.label else setup.label,
            "arms": log_rows(setup.log) if setup.log else [],
            "worth": "\n".join(
                filter(
                    None,
                    [
                        *control_sentences(result, setup),
                        worth_text(result, setup),
                        noise_text(setup),
                    ],
                )
            ),
            "primary": primary,
            "paired": paired_comparison_rows(result, setup),
            "measures": measures,
            "latex": latex_table(primary or measures),
            "figures": _drawn(setup_figures(store, section, setup)),
            "players": [
                _player(store, section, group) for group in result.groups if group.setup == setup
            ],
        }


def _player(store: Store, section: Section, group: Group) -> dict[str, object]:
    """The template's values for one player on one set-up."""
    notes = [most_pending_text(group), *warnings(group), fallback_text(store, group)]
    if not section.study:
        notes.append(selection_text(group))
    notes += adaptations(dialect for run in group.runs for dialect in run.dialects)
    if group.answered_by:
        notes.append(f"The server reported the model as {', '.join(group.answered_by)}.")
    primary = section.result.primary or group.setup.headline[0]
    example = group.estimates[primary].example if group.runs else ""
    return {
        "archive": archive_result(store, group),
        "luck": example,
        "luck_chart": example and _picture(luck_chart(group, primary)),
        "paired": paired_rows(group),
        "name": section.result.short_names[group.player],
        "versus": versus_rows(group),
        "notes": " ".join(notes),
        "prompt": group.runs[0].system_prompt if group.runs else "",
    }
