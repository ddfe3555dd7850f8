"""One round of a run: what the player saw, what it answered, and what came back."""

import streamlit as st

from bandit_core.models.answers import is_long
from bandit_core.models.prompts import MAX_REASON_WORDS, table
from bandit_core.runner.replay import Round
from bandit_core.store.records import Call, Run
from bandit_core.ui.text import grid, notice, verbatim

AI_LABEL = "AI-generated"
MAX_SHOWN = 300  # characters of a reason; the raw answer has the rest


def show_round(run: Run, shown: Round) -> None:
    move = shown.move
    st.caption(f"What the player saw in round {shown.before.round}, and the arm played")
    grid(table(shown.before), numbers=True, marked=move.arm if move else None)
    if move is None:
        return
    reason = shown.calls[-1].reason if shown.calls else ""
    if move.invalid:
        title = f"Invalid answer: {move.invalid.replace('_', ' ')}"
        notice(f"The fallback played a random arm, {move.arm}.", "warning", title)
    elif run.player.is_model:
        flag = f", reason over {MAX_REASON_WORDS} words" if is_long(reason) else ""
        brief = " ".join(reason.split())
        brief = brief if len(brief) <= MAX_SHOWN else f"{brief[:MAX_SHOWN]}…"
        notice(f"Arm {move.arm}: {brief}", title=f"{AI_LABEL} answer{flag}")
    else:
        notice(f"Arm {move.arm}", title="A comparator's choice (no AI)")
    st.text(f"Came back: {came_back(shown)}")


def came_back(shown: Round) -> str:
    reports = (shown.after.reported - shown.before.reported)[0]
    clicks = (shown.after.reward - shown.before.reward)[0]
    arrived = [
        f"arm {arm}, {clicks[arm]:.0f} of {reports[arm]:.0f} clicked"
        for arm in reports.nonzero()[0]
    ]
    return "; ".join(arrived) or "nothing this round"


def show_call(run: Run, call: Call) -> None:
    """Exactly what was sent, and exactly what came back."""
    sent, received = st.columns(2)
    with sent:
        st.caption("Message")
        verbatim(call.prompt)
        with st.expander("System prompt"):
            verbatim(run.system_prompt)
    with received:
        if call.error:
            notice(call.error, "error", "The call failed, and is not scored")
            return
        st.caption(f"Raw answer ({AI_LABEL})")
        verbatim(call.answer)
        st.text(
            f"Outcome: {call.outcome.replace('_', ' ')}\nStop reason: {call.stop_reason}\n"
            f"Answered by: {call.answered_by or 'not reported'}\nLatency: {call.latency_s:.2f} s"
        )
