"""A study's result on the page."""

from collections.abc import Hashable, Iterable
from functools import partial

import streamlit as st

from bandit_core.analysis.capabilities.by_run import has_capabilities
from bandit_core.analysis.estimators.estimator import PAIRED
from bandit_core.report.card.capability_card import capability_cards
from bandit_core.report.paper.figures import Figure, look_figures, setup_figures, sweep_figures
from bandit_core.report.paper.section import Section
from bandit_core.report.study.look_text import adoption_text, look_rows, looks_text
from bandit_core.report.study.study_text import (
    cautions,
    comparison_rows,
    control_sentences,
    counted_groups,
    measures_rows,
    paired_comparison_rows,
)
from bandit_core.report.study.trend_text import slope_title, sweep_rows, trend_rows
from bandit_core.report.study.worth_of_names import worth_text
from bandit_core.report.text.archive_text import played_an_archive
from bandit_core.studies.progress import Progress
from bandit_core.ui.compare_page.archive_panel import show_archive
from bandit_core.ui.compare_page.capability_panel import show_capabilities
from bandit_core.ui.compare_page.estimating import show_luck
from bandit_core.ui.setup_page.log_form import show_arms
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid, lead, notice, small
from bandit_core.worlds.setup import Setup

MAX_CAUTIONS = 8


def _inputs(progress: Progress) -> Hashable:
    """All that decides a study's result, as a key for the cache."""
    # A review changes only the cautions, but those are part of the result.
    runs = tuple((run.id, run.rounds, run.decision, run.decision_reason) for run in progress.runs)
    names = tuple(progress.store.nicknames.all().items())
    return progress.store, progress.study.id, progress.study.message, runs, names


def show_result(progress: Progress) -> None:
    """Draw a study's verdicts, cautions and figures, once they are worked out."""
    so_far = f"{progress.complete:,} of {progress.planned:,} runs are in. The verdicts are to come."
    if not (
        section := worked_out("Working out the result", _inputs(progress), progress.section, so_far)
    ):
        return
    result = section.result
    st.header("Interim result" if result.missing else "Result")
    if any(map(has_capabilities, result.setups)):
        read = partial(capability_cards, progress.store, result)
        for card in worked_out("Reading the agents' pulls", _inputs(progress), read) or []:
            small(card.title)
            show_capabilities(card)
    st.caption(
        "Every planned run that is complete counts, whatever review says. A difference below zero "
        "is less regret. Holm p is its p-value, corrected across the study's comparisons. An open "
        "verdict is no evidence either way."
    )
    for sweep in result.sweeps:
        st.text(f"{sweep.name}: {slope_title(result, sweep)}")
        _show_figures(sweep_figures(section, sweep), f"sweep {sweep.name}", across=1)
        grid(sweep_rows(result, sweep))
        grid(trend_rows(result, sweep))
    for setup in result.setups:
        st.text(result.title_of(setup))
        if worth := worth_text(result, setup):
            notice(worth, title="What reading the names is worth")
        for sentence in control_sentences(result, setup):
            lead(sentence)
        grid(comparison_rows(result, setup))
    if adopted := adoption_text(result, progress.adoptions):
        small(adopted)
    if found := cautions(result):
        notice("\n".join(found[:MAX_CAUTIONS]), "warning")
        if found[MAX_CAUTIONS:]:
            st.expander("More").text("\n".join(found[MAX_CAUTIONS:]))
    if looks := looks_text(result, progress.plan.design.looks):
        _show_looks(section, looks)
    for setup in (planned for planned in result.setups if counted_groups(result, planned)):
        if len(result.setups) > 1:
            st.text(f"In detail: {result.title_of(setup)}")
        show_arms(setup)
        _show_details(progress, section, setup)


def _show_looks(section: Section, about: str) -> None:
    """Draw what each interim look at the study found."""
    if not section.result.looks:
        small(about)
        return
    drawn, told = st.columns(2, gap="medium")
    with drawn:
        _show_figures(look_figures(section), "looks", across=1)
    with told:
        grid(look_rows(section.result))
        small(about)


def _show_details(progress: Progress, section: Section, setup: Setup) -> None:
    result = section.result
    key = f"of {progress.study.id} {section.result.setups.index(setup)}"
    for name, group in counted_groups(result, setup).items():
        if played_an_archive(group):
            st.text(name)
            show_archive(progress.store, group, f"{key} {name}")
    grid(measures_rows(result, setup))
    few = len(result.setups) <= 2
    if (folded := st.expander("Figures", few, key=f"figures {key}", on_change="rerun")).open:
        with folded:
            figures = setup_figures(progress.store, section, setup)
            drawn = worked_out("Drawing", (_inputs(progress), setup), lambda: list(figures))
            _show_figures(drawn or [], key, across=2)
    if not (paired := paired_comparison_rows(result, setup)):
        return
    if (folded := st.expander(PAIRED.title, key=f"luck {key}", on_change="rerun")).open:
        with folded:
            grid(paired)
            for name, group in counted_groups(result, setup).items():
                st.text(name)
                show_luck(group, progress.plan.design.stand_in, f"luck {key} {name}")


def _show_figures(figures: Iterable[Figure], key: str, across: int) -> None:
    sides = st.columns(across, gap="medium")
    for at, figure in enumerate(figures):
        with sides[at % across]:
            show(figure.chart, key=f"{figure.name} {key}")
            small(figure.caption)
