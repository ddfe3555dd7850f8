"""A model's conversation with its tools."""

from collections.abc import Sequence
from itertools import takewhile
from math import ceil

import streamlit as st

from bandit_core.analysis.capabilities.tracking import conversation_counts
from bandit_core.models.messages import Call
from bandit_core.prompts.judges import said_by
from bandit_core.report.paper.transcript import pull_text
from bandit_core.ui.shared.plain_text import AI_LABEL, brief, metrics, notice, verbatim

PAGE_SIZE = 10
MAX_USES = 20  # shown for one turn


def show_counts(calls: Sequence[Call]) -> None:
    """Draw a conversation's totals, such as how often its context filled."""
    counts = conversation_counts(calls)
    metrics(
        {name.replace("_", " ").capitalize(): f"{round(n, 1):g}" for name, n in counts.items()},
        {
            "Notes missed": "Compactions in which it wrote none, and kept its old notes.",
            "Compactions": "Times that the context filled, and a new conversation began.",
        },
    )


def browse(calls: Sequence[Call], key: str) -> None:
    """Draw a conversation a page at a time, with a filter for code or notes."""
    kinds = {
        "Every call": calls,
        "Code": [call for call in calls if any(use.name == "python" for use in call.tool_uses)],
        "Notes": [call for call in calls if call.outcome == "notes"],
    }
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = st.segmented_control(
            "Show", list(kinds), default="Every call", required=True, label_visibility="collapsed"
        )
        shown = kinds[kind]
        page = st.pagination(max(1, ceil(len(shown) / PAGE_SIZE)), key=f"{key} {kind}")
    show_turns(shown[(page - 1) * PAGE_SIZE : page * PAGE_SIZE], whole=True)


def show_turns(calls: Sequence[Call], whole: bool = False) -> None:
    """Draw each call of a conversation. Long text is cut short, unless `whole`."""
    with st.container(gap="xsmall"):
        if not calls:
            st.caption("Nothing here so far.")
        for call in calls:
            _show_turn(call, whole)


def _show_turn(call: Call, whole: bool) -> None:
    cut = str if whole else brief
    if call.outcome == "trial":
        st.caption(f"Call {call.number} only tested the server, and is not scored.")
        return
    if call.error:
        notice(call.error, "warning", f"Call {call.number} failed, and is not scored")
        return
    if call.prompt:
        st.text(f"Sent: {cut(call.prompt)}")
    if call.reasoning:
        st.text(f"It thought ({AI_LABEL}): {cut(call.reasoning)}")
    uses = call.tool_uses[:MAX_USES]
    first_pulls = list(takewhile(lambda use: use.name != "python", uses))
    lines = [cut(said_by(call.judge, call.answer)), *(brief(pull_text(use)) for use in first_pulls)]
    outcome = "" if call.outcome == "valid" else f", {call.outcome.replace('_', ' ')}"
    if call.outcome == "notes" and call.ending != "finished":
        outcome += f", {call.ending.replace('_', ' ')}"
    title = f"Call {call.number}{outcome} ({AI_LABEL})"
    notice("\n".join(filter(None, lines)), "good" if call.outcome == "notes" else "info", title)
    for use in uses[len(first_pulls) :]:  # in the order that they ran
        if use.name == "python":
            verbatim(use.code, "python")
            verbatim(use.result)
        else:
            st.text(brief(pull_text(use)))
    if more := len(call.tool_uses) - len(uses):
        st.caption(f"And {more} more.")
