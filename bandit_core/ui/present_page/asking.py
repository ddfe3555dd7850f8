"""Questions for the room, one at a time: its vote, the player's answer and the right one."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from bandit_core.analysis.player_names import short_names
from bandit_core.room.questions import RoomQuestion
from bandit_core.store import Store
from bandit_core.store.records import AnyRun
from bandit_core.ui.present_page.voting import REVEALED, ballot_of, put_to_the_room, show_turnout
from bandit_core.ui.run_pages.round_panel import show_answer
from bandit_core.ui.shared.browser import on_keys
from bandit_core.ui.shared.plain_text import grid, notice, small


def ask_the_room(store: Store, run: AnyRun, questions: Sequence[RoomQuestion]) -> None:
    """Draw the question that the address names by its round, with the keys that move on."""
    rounds = [str(question.move.round) for question in questions]
    revealed: set[tuple[str, str]] = st.session_state.setdefault(REVEALED, set())

    def place() -> int:
        asked = st.query_params.get("round", "")
        return rounds.index(asked) if asked in rounds else 0

    def step(by: int) -> None:
        st.query_params["round"] = rounds[min(max(place() + by, 0), len(rounds) - 1)]

    def reveal() -> None:
        revealed.add((run.uid, rounds[place()]))

    back, on = partial(step, -1), partial(step, 1)
    keys: dict[str, Callable[[], None]] = {"arrowleft": back, "arrowright": on}
    on_keys(f"questions {run.id}", keys | {" ": reveal, "t": reveal})
    at = place()
    question = questions[at]
    key = ("question", run.uid, rounds[at])
    ballot = ballot_of(store)
    is_shown = key[1:] in revealed or bool(ballot.result(key))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Reveal (space)", type="primary", on_click=reveal, disabled=is_shown)
        st.button("← Back", on_click=back, disabled=at == 0)
        st.button("Next →", on_click=on, disabled=at == len(rounds) - 1)
        small(f"Question {at + 1} of {len(rounds)}")

    position = question.position
    answer = f"{question.best_is}: arm {question.best}"
    put_to_the_room(store, key, position, f"{answer}." if is_shown else "", closed=is_shown)
    tally = ballot.result(key)
    table_side, answer_side = st.columns([3, 2], gap="large")
    with table_side, st.container(gap="xsmall", key="large"):
        st.header(position.heading)
        answers = (question.move.arm, question.best) if is_shown else (None, None)
        grid(position.rows, False, *answers)
        st.text("\n".join(position.facts), width="stretch")
    with answer_side, st.container(gap="xsmall", key="answers"):
        if not is_shown:
            show_turnout(store, key)
            return
        if tally and tally.winner is not None:
            notice(tally.text, title="The room's vote")
        small(short_names(store, [run.answerer])[run.answerer])
        show_answer(run, question.move, store.calls_for_round(run.id, question.move.round))
        notice(question.why, "good", answer)
