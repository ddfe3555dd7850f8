"""Letting the room join by phone, and the count of its votes."""

from collections.abc import Hashable
from pathlib import Path
from threading import Lock

import segno
import streamlit as st

from bandit_core.room.ballot import MAX_VOTERS, TIE_RULE, Ballot
from bandit_core.room.listener import Listener, own_addresses
from bandit_core.room.shown_position import Position
from bandit_core.store import Store
from bandit_core.ui.shared.plain_text import explained, lead, small
from bandit_core.ui.shared.widgets import action
from bandit_core.wording import counted

REVEALED = "revealed questions"  # in the session's state

_listeners: dict[Path, Listener] = {}  # by the store's folder; every tab shares one
_turn = Lock()


def ballot_of(store: Store) -> Ballot:
    """The room's ballot. With no room, it is one that no phone can reach."""
    return listener.ballot if (listener := _listeners.get(store.home)) else Ballot()


def put_to_the_room(
    store: Store, key: Hashable, position: Position, news: str, closed: bool = False
) -> None:
    """Put a question on the phones, as this tab's."""
    ballot_of(store).ask(key, position, news, closed)
    st.session_state["asking the room"] = True


def stop_asking(store: Store) -> None:
    """Take this tab's question off the phones. One that another tab is asking stays."""
    if st.session_state.pop("asking the room", False):
        ballot_of(store).rest()


def has_joined(store: Store) -> bool:
    return store.home in _listeners


def let_in(store: Store) -> None:
    """Open the listener, unless it is open."""
    with _turn:
        if store.home not in _listeners:
            _listeners[store.home] = Listener()
            st.session_state.pop(REVEALED, None)  # in a rehearsal


def end_voting(store: Store) -> None:
    with _turn:
        if listener := _listeners.pop(store.home, None):
            listener.close()


def show_invitation(store: Store) -> None:
    """Draw the QR code and the address at full size, with the lecturer's controls."""
    if not (listener := _listeners.get(store.home)):
        lead("No phone can reach this computer now. A show of hands works as well.")
        return
    code_side, words_side = st.columns([2, 3], gap="large")
    with words_side:
        st.header("Scan the code, or open")
        shown = st.container(key="address")
        _show_count(listener.ballot, None)
        small(f"One vote a phone, for up to {MAX_VOTERS} phones. {TIE_RULE}")
        own = [f"http://{address}:{listener.port}" for address in own_addresses()]
        field = f"address of {listener.code}"
        st.selectbox(
            f"If phones cannot reach it, type another address, such as a tunnel's to port "
            f"{listener.port}",
            own,
            index=None,
            placeholder="Another address",
            accept_new_options=True,
            key=field,
            on_change=explained()(lambda: listener.reach_at(st.session_state[field] or own[0])),
        )
        action("End the voting", end_voting, store, help="Nothing listens for phones after this.")
    with shown:
        lead(listener.address.removeprefix("http://"))
    with code_side:
        _show_code(listener)


def show_turnout(store: Store, question: Hashable) -> None:
    """Draw how many have voted so far, beside a small invitation for latecomers."""
    if not (listener := _listeners.get(store.home)):
        return
    code_side, words_side = st.columns([1, 2], vertical_alignment="center")
    with code_side:
        _show_code(listener)
    with words_side:
        _show_count(listener.ballot, question)
    small(listener.address.removeprefix("http://"))


def _show_code(listener: Listener) -> None:
    picture = segno.make_qr(listener.address).png_data_uri(scale=12, border=3)
    st.html(f'<img class="code" src="{picture}" alt="A QR code of the address">')


@st.fragment(run_every=1)
def _show_count(ballot: Ballot, question: Hashable) -> None:
    if question is None:
        lead(f"{counted(ballot.phones, 'phone')} in the room")
    else:
        votes = ballot.votes_on(question)
        lead(f"{votes} of {max(votes, ballot.phones)} voted")
