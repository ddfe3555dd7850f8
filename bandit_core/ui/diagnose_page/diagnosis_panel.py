"""What a run's own choices show."""

import streamlit as st

from bandit_core.analysis.behaviour.diagnose import Diagnosis
from bandit_core.analysis.grading.grades import Grade
from bandit_core.report.charts.run_charts import likeness_chart
from bandit_core.report.text.diagnosis_text import (
    candidate_about,
    candidate_name,
    delay_sentence,
    exploration_rows,
    likeness_rows,
    likeness_sentence,
    model_rows,
    segment_sentence,
)
from bandit_core.report.text.grade_text import kind_rows
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid, lead, notice


def show_diagnosis(found: Diagnosis, grade: Grade | None) -> None:
    """Draw which known policy a run behaves like, and what else its choices show."""
    like = found.likeness
    lead(likeness_sentence(like))
    fits = {candidate_name(fit.candidate): fit.held_out for fit in like.drawn}
    if max(fits.values(), default=0) >= 1:
        chart_side, words_side = st.columns([3, 2], gap="medium")
        with chart_side:
            show(
                likeness_chart(fits, [candidate_name(id_) for id_ in like.tied if id_ != "uniform"])
            )
    else:  # nothing beats chance, so there is no bar to draw
        words_side = st.container()
    with words_side:
        if like.behaves_like:
            notice(candidate_about(like.behaves_like), title=candidate_name(like.behaves_like))
        if found.model:
            notice(delay_sentence(found.delay), title="Does it allow for late feedback?")
        if found.segment:
            notice(segment_sentence(found.segment), title="Does it tell readers apart?")
    with st.expander("The figures behind this"):
        _show_tables(found, grade)


def _show_tables(found: Diagnosis, grade: Grade | None) -> None:
    like = found.likeness
    run_side, player_side = st.columns([2, 3], gap="medium")
    with run_side:
        named = [fit.candidate == like.behaves_like for fit in like.ranking]
        grid(likeness_rows(like), numbers=True, marked=named.index(True) if any(named) else None)
        st.caption(
            "Held-out fit is how much better than chance a candidate predicts choices that it was "
            "not fitted to, in log-likelihood. Lapses are the share of random choices that fits "
            "best."
        )
    with player_side:
        if grade:
            grid(kind_rows(grade), numbers=True)
        elif found.model:
            grid(model_rows(found.model))
            st.caption("One model of choice, fitted to all its seeds. A bonus adds to a rate.")
        if found.exploration:
            grid(exploration_rows(found.exploration), marked=0)
            st.caption(
                f"Over {found.seeds} of its complete seeds, accepted or not. Suffix failure: "
                "never plays the best arm in the second half. K·MinFrac: the least played arm's "
                "share, where 1 is uniform play. Greedy fraction: how often it pulls the "
                "best-looking arm."
            )
