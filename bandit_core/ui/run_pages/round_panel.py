"""One round of a run: what the player saw, what it answered, and what came back."""

import json
from collections.abc import Container, Sequence

import streamlit as st

from bandit_core.models.messages import OUTSIDE_OUTCOMES, Call, Request
from bandit_core.play.replay import Round
from bandit_core.play.sent_requests import request_body
from bandit_core.prompts.history_text import reader_text
from bandit_core.prompts.judges import MAX_REASON_WORDS
from bandit_core.room.shown_position import MARKS, rows_for_a_room
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.ui.shared.plain_text import AI_LABEL, brief, grid, notice, small, verbatim
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move

MAX_ROWS = 11  # of more arms, those around the one played
NARROW = (
    "arm",
    "name",
    MARKS,
    "pulls",
    "click rate",
    "mean sample",
    "pending",
    "silent",
    "truth",
)
NAMINGS = {
    "hidden": "The player did not see the names.",
    "shuffled": "These are the names as it saw them, which were dealt to the arms at random.",
}


def show_table(
    run: Run,
    shown: Round,
    revealed: bool = False,
    narrow: bool = False,
    in_a_race: bool = False,
    for_a_room: bool = False,
) -> None:
    """Draw the table of arms that the player saw in a round, with its choice marked.

    `revealed` adds the true means, and `narrow` keeps only the main columns. In a race the arms are
    in the world's own order, so that both sides have one truth. `for_a_room` draws each pull of a
    short game as a mark.
    """
    prompt = run.player.prompt(run.setup)
    rows = (
        rows_for_a_room(run.setup, prompt, shown.before)
        if for_a_room
        else prompt.table(shown.before)
    )
    if in_a_race:  # which has room for the names only once, in `show_names`
        rows = [{name: cell for name, cell in row.items() if name != "name"} for row in rows]
    elif run.setup.names:
        rows = named_rows(rows, _names_by_label(run, shown))
    columns: tuple[str, ...] = NARROW
    if (segment := shown.before.segment) is not None:
        columns = (*NARROW, f"segment {segment[0]}")
        if revealed:  # the truth is this segment's, so the pooled rate must not stand beside it
            columns = ("arm", "name", "pulls", columns[-1], "truth")
            narrow = True
    if revealed:
        means = shown.means / run.setup.readers_per_pull
        rows = [row | {"truth": f"{mean:.3g}"} for row, mean in zip(rows, means, strict=True)]
    marked = shown.move.arm if shown.move else None
    if narrow:
        rows = _only(rows, columns)
    if in_a_race:
        rows = _for_a_race(rows, run)
        marked = None if marked is None else run.arms_by_label[marked]
    first = max(0, min((marked or 0) - MAX_ROWS // 2, len(rows) - MAX_ROWS))
    show_rows(
        rows[first : first + MAX_ROWS], shown.before, None if marked is None else marked - first
    )
    if len(rows) > MAX_ROWS:
        st.caption(f"Arms {first} to {first + MAX_ROWS - 1} of {len(rows)} are shown.")
    if run.setup.names and not in_a_race and (about := NAMINGS.get(run.player.naming)):
        st.caption(about)
    if reader := reader_text(shown.before):
        if revealed:
            reader += " Its clicks/reports and truth are shown, and all readers' pulls."
        st.text(reader)


def _names_by_label(run: Run, shown: Round) -> Sequence[str]:
    """The arms' names as the player saw them, or their real names if it saw none."""
    return shown.before.names or [run.name_of(arm) or "" for arm in range(run.setup.arms)]


def show_names(run: Run, shown: Round) -> None:
    """List the arms' names once for both sides of a race, in the world's own order."""
    by_arm = sorted(zip(run.arms_by_label, _names_by_label(run, shown), strict=True))
    small("\n".join(f"{arm}: {brief(name)}" for arm, name in by_arm[:MAX_ROWS]))
    if about := NAMINGS.get(run.player.naming):
        st.caption(about)


def show_rows(rows: list[dict[str, str]], seen: Observation, marked: int | None = None) -> None:
    """Draw a table of arms. Segments other than this round's would not fit, and are folded."""
    own = None if seen.segment is None else f"segment {seen.segment[0]}"
    if (
        not rows
        or own not in rows[0]
        or sum(column.startswith("segment") for column in rows[0]) == 1
    ):
        grid(rows, True, marked)
        return
    grid(_only(rows, (*NARROW, own)), True, marked)
    with st.expander("The whole table, with every segment"):
        grid(rows, True, marked)


def _only(rows: list[dict[str, str]], columns: Container[str]) -> list[dict[str, str]]:
    """The rows, with only these columns."""
    return [{name: cell for name, cell in row.items() if name in columns} for row in rows]


def _for_a_race(rows: list[dict[str, str]], run: Run) -> list[dict[str, str]]:
    """The rows in the world's own order, with the player's label for each arm if shuffled."""
    by_arm = sorted(zip(run.arms_by_label, rows, strict=True), key=lambda pair: pair[0])
    return [
        {"arm": str(arm)}
        | ({"its label": row["arm"]} if run.player.shuffled else {})
        | {name: cell for name, cell in row.items() if name != "arm"}
        for arm, row in by_arm
    ]


def named_rows(rows: list[dict[str, str]], names: Sequence[str]) -> list[dict[str, str]]:
    """Put each arm's name in its row as it was written, without the quotes that a prompt adds."""
    pairs = zip(rows, names, strict=False)
    return [{"arm": "", "name": ""} | row | {"name": brief(name)} for row, name in pairs] or rows


def show_round(run: Run, shown: Round) -> None:
    """Draw one round: what the player saw, what it answered, and what came back."""
    move = shown.move
    st.caption(f"What it saw before it chose in round {shown.before.round}")
    show_table(run, shown)
    if move is None:
        if run.status == "running":
            notice("Waiting for the first answer.")
        return
    show_answer(run, move, shown.calls)
    if shown.calls and (thought := shown.calls[-1].reasoning):
        st.text(f"It thought ({AI_LABEL}): {brief(thought)}")
    st.text(f"Came back: {run.player.prompt(run.setup).feedback(shown.before, shown.after)}")


def show_answer(run: AnyRun, move: Move | None, calls: list[Call], in_a_race: bool = False) -> None:
    """Draw the arm that was played, with the player's reason if it gave one."""
    if move is None:
        return
    arm = str(move.arm)
    if in_a_race and run.player.shuffled:
        arm = f"{run.arms_by_label[move.arm]} (its label {move.arm})"
    if run.player.asks_once:
        _show_guesses(move, calls)
    elif move.fallback:
        title = f"Invalid answer: {move.fallback.replace('_', ' ')}"
        notice(f"The fallback played a random arm, {arm}.", "warning", title)
    elif calls and calls[-1].outcome == "pulled":
        reason = f": {brief(calls[-1].reason)}" if calls[-1].reason else ""
        notice(f"Arm {arm}{reason}", title="An outside agent's choice")
    elif calls:
        reason = calls[-1].reason
        flag = (
            f", reason over {MAX_REASON_WORDS} words"
            if run.player.prompt(run.setup).is_too_long(reason)
            else ""
        )
        drawn = ""
        if shares := json.loads(calls[-1].probabilities or "[]"):
            drawn = f", drawn with a chance of {shares[move.arm]:.0%}"
        notice(f"Arm {arm}{drawn}: {brief(reason)}", title=f"{AI_LABEL} answer{flag}")
    else:
        notice(f"Arm {move.arm}", title=f"A {run.player.provider}'s choice (no AI)")


def _show_guesses(move: Move, calls: list[Call]) -> None:
    """Draw a move that Thompson sampling made from a model's initial ratings of the arms."""
    said = "Its answer was invalid, so every headline started level."
    if calls and calls[-1].outcome == "valid":
        said = f"The model had rated arm {calls[-1].arm} highest ({AI_LABEL}): "
        said += brief(calls[-1].reason)
    notice(said, title=f"Thompson sampling played arm {move.arm}")


def show_request(request: Request) -> None:
    """Draw a request's system prompt, message and tools."""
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


def show_call(store: Store, run: AnyRun, call: Call) -> None:
    """Draw exactly what one call sent, and exactly what came back."""
    if call.outcome in OUTSIDE_OUTCOMES:
        _show_outside_request(call)
        return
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
            if not call.sent:
                whole.caption("It is from before requests were recorded, so it is written again.")
            whole.json(request_body(store, run, call.number))
    with received:
        if call.outcome == "trial":
            notice(
                "This call only tested which form of request the server takes. It is not scored."
            )
        if call.error and call.outcome == "trial":
            verbatim(call.error)
            return
        if call.error:
            notice(call.error, "error", "The call failed, and is not scored")
            return
        if call.reasoning:
            with st.expander(f"Its reasoning ({AI_LABEL})"):
                verbatim(call.reasoning)
        st.caption(f"Raw answer ({AI_LABEL})")
        verbatim(call.native or call.answer)
        st.text(
            f"Outcome: {call.outcome.replace('_', ' ')}\nStop reason: {call.stop_reason}\n"
            f"Answered by: {call.answered_by or 'not reported'}\nLatency: {call.latency_s:.2f} s"
        )


def _show_outside_request(call: Call) -> None:
    """Draw what an outside agent sent: code, a model's own text, or an arm."""
    if call.tool_uses:
        verbatim(call.tool_uses[0].code, "python")
        verbatim(call.tool_uses[0].result)
    elif call.ending:
        verbatim(f"The outside agent answered:\n{call.answer}")
    else:
        asked = f"arm {call.arm}" if call.outcome == "pulled" else f"the bad arm {call.answer}"
        verbatim(f"The outside agent asked for {asked}.\n{call.reason}".strip())
