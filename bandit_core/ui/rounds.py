"""One round of a run: what the player saw, what it answered, and what came back."""

import streamlit as st

from bandit_core.models.answers import is_long
from bandit_core.models.messages import Call, Request
from bandit_core.models.prompts import MAX_REASON_WORDS, table
from bandit_core.runner.audit import request_body
from bandit_core.runner.replay import Round
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.text import AI_LABEL, brief, grid, notice, verbatim
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.restless import RestlessSetup

MAX_ROWS = 11  # of more arms, those around the one played


def show_table(run: Run, shown: Round, revealed: bool = False) -> None:
    move, restless = shown.move, isinstance(run.setup, RestlessSetup)
    rows = _machines(shown.before) if restless else table(shown.before, run.player.hide_pending)
    if revealed:
        rows = [row | {"truth": f"{mean:.3g}"} for row, mean in zip(rows, shown.means, strict=True)]
    first = max(0, min((move.arm if move else 0) - MAX_ROWS // 2, len(rows) - MAX_ROWS))
    grid(rows[first : first + MAX_ROWS], numbers=True, marked=move.arm - first if move else None)
    if len(rows) > MAX_ROWS:
        st.caption(f"Arms {first} to {first + MAX_ROWS - 1} of {len(rows)} are shown.")


def show_round(run: Run, shown: Round) -> None:
    move, restless = shown.move, isinstance(run.setup, RestlessSetup)
    st.caption(f"What the player {'saw' if move else 'sees'} in round {shown.before.round}")
    show_table(run, shown)
    if move is None:
        if run.status == "running":
            notice("Waiting for the first answer.")
        return
    show_answer(run, shown)
    st.text(f"Came back: {f'{move.reward:.4f}' if restless else came_back(shown)}")


def show_answer(run: Run, shown: Round) -> None:
    if (move := shown.move) is None:
        return
    reason = shown.calls[-1].reason if shown.calls else ""
    if move.fallback:
        title = f"Invalid answer: {move.fallback.replace('_', ' ')}"
        notice(f"The fallback played a random arm, {move.arm}.", "warning", title)
    elif run.player.is_model:
        flag = f", reason over {MAX_REASON_WORDS} words" if is_long(reason) else ""
        notice(f"Arm {move.arm}: {brief(reason)}", title=f"{AI_LABEL} answer{flag}")
    else:
        notice(f"Arm {move.arm}", title=f"A {run.player.provider}'s choice (no AI)")


def _machines(seen: Observation) -> list[dict[str, str]]:
    return [
        {"arm": str(arm), "pulls": f"{pulls:.0f}", "mean sample": f"{mean:.2f}" if pulls else "-"}
        for arm, (pulls, mean) in enumerate(zip(seen.pulls[0], seen.mean[0], strict=True))
    ]


def came_back(shown: Round) -> str:
    reports = (shown.after.reported - shown.before.reported)[0]
    clicks = (shown.after.reward - shown.before.reward)[0]
    arrived = [
        f"arm {arm}, {clicks[arm]:.0f} of {reports[arm]:.0f} clicked"
        for arm in reports.nonzero()[0]
    ]
    return "; ".join(arrived) or "nothing this round"


def show_request(request: Request) -> None:
    system_side, message_side = st.columns(2)
    with system_side:
        st.caption("System prompt")
        verbatim(request.system)
    with message_side:
        st.caption("Message")
        verbatim(request.prompt)
        for tool in request.tools:
            st.caption("Tool")
            verbatim(f"{tool.name}({', '.join(tool.arguments)}): {tool.description}")


def show_call(store: Store, run: Run, call: Call) -> None:
    """Exactly what was sent, and exactly what came back."""
    sent, received = st.columns(2)
    with sent:
        st.caption("Message")
        verbatim(call.prompt or "(only the results of the last call's tools)")
        with st.expander("System prompt"):
            verbatim(run.system_prompt)
        whole = st.expander(
            "The whole request", key=f"sent {run.id} {call.number}", on_change="rerun"
        )
        if whole.open:
            whole.json(request_body(store, run, call.number))
    with received:
        if call.error:
            notice(call.error, "error", "The call failed, and is not scored")
            return
        st.caption(f"Raw answer ({AI_LABEL})")
        verbatim(call.native or call.answer)
        st.text(
            f"Outcome: {call.outcome.replace('_', ' ')}\nStop reason: {call.stop_reason}\n"
            f"Answered by: {call.answered_by or 'not reported'}\nLatency: {call.latency_s:.2f} s"
        )
