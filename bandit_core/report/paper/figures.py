"""A result's figures, which the page, the report and a paper all show."""

from collections.abc import Iterator
from dataclasses import dataclass

from bandit_core.analysis.curves import (
    comparator_curves,
    cost_points,
    exploration_curves,
    group_curves,
)
from bandit_core.analysis.verdicts.archive_results import strengths_of
from bandit_core.analysis.verdicts.design import Sweep
from bandit_core.report.charts.boundary_chart import boundary_chart
from bandit_core.report.charts.encodings import Chart
from bandit_core.report.charts.interval_charts import differences_chart
from bandit_core.report.charts.line_charts import (
    STRENGTH_CAPTION,
    by_round_chart,
    strength_chart,
    sweep_chart,
)
from bandit_core.report.charts.regret_charts import regret_against_cost, regret_curves
from bandit_core.report.paper.section import Section
from bandit_core.report.study.study_text import counted_groups, named_differences
from bandit_core.store import Store
from bandit_core.worlds.setup import Setup

MEASURES = {
    "suffix_failure": (
        "Suffix failure",
        "The share of runs that never pull the best arm from this round on.",
    ),
    "k_min_frac": (
        "K·MinFrac",
        "The least pulled arm's share so far, times the number of arms: 1 is uniform play.",
    ),
}


@dataclass(frozen=True)
class Figure:
    """A chart with its caption, and a name for its files."""

    name: str  # part of a file's name
    caption: str
    chart: Chart


def look_figures(section: Section) -> Iterator[Figure]:
    """Yield the figure of a study's interim analyses, if it has had any."""
    if section.study and section.result.looks:
        caption = (
            "Each contrast's test statistic at each look. One beyond a dashed boundary is settled, "
            "and is ringed."
        )
        chart = boundary_chart(section.result.looks, section.study.design.looks)
        yield Figure("boundaries", caption, chart)


def sweep_figures(section: Section, sweep: Sweep) -> Iterator[Figure]:
    """Yield the figure of mean regret along the sweep, if there is enough to draw."""
    if chart := sweep_chart(section.result, sweep):
        quantity = section.result.estimator.quantity.lower()
        caption = f"Mean {quantity} at each value, with its 95% interval over the seeds."
        yield Figure("regret", caption, chart)


def setup_figures(store: Store, section: Section, setup: Setup) -> Iterator[Figure]:
    """Yield the figures that fit a set-up: regret, differences, cost, priors and exploration."""
    if not (groups := counted_groups(section.result, setup)):
        return
    playing = {group.player.comparator for group in groups.values()}
    comparators = [id_ for id_ in section.result.drawn_comparators(setup) if id_ not in playing]
    setup = setup.joined(group.setup for group in groups.values())
    seeds = tuple(sorted({seed for group in groups.values() for seed in group.seeds}))
    curves = {name: group_curves(store, group) for name, group in groups.items()}
    curves |= comparator_curves(comparators, setup, seeds, setup.horizon)
    caption = "Mean regret as played, with any 95% t-intervals over the seeds."
    yield Figure("regret", caption, regret_curves(curves, setup.horizon))
    if pairs := named_differences(section.result, setup):
        caption = "Each seed's difference, their mean and its 95% interval. Below 0 is better."
        yield Figure(
            "differences", caption, differences_chart(pairs, {name: name for name in pairs})
        )
    points = cost_points(groups, comparators)
    if any(cost for cost, _ in points.values()):
        caption = "Each player's mean over its own seeds, so judge by the differences."
        yield Figure("cost", caption, regret_against_cost(points))
    asked_once = (group for group in groups.values() if group.control)
    for at, group in enumerate(asked_once):
        chart = strength_chart(strengths_of(store, group), group.setup)
        name = section.result.short_names[group.player]
        yield Figure(f"strengths{at + 1}", f"{name}. {STRENGTH_CAPTION}", chart)
    if not setup.fits_exploration_curves:
        return
    explored = exploration_curves(store, groups, comparators)
    for measure, (title, caption) in MEASURES.items():
        lines = {name: by_measure[measure] for name, by_measure in explored.items()}
        yield Figure(measure.replace("_", "-"), caption, by_round_chart(lines, measure, title))
