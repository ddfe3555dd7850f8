"""Keys, typed in the sidebar and held for the browser session."""

from collections import Counter

import streamlit as st

from bandit_core.models import keys
from bandit_core.models.player import HOSTED
from bandit_core.play.forget import forget_key
from bandit_core.players.player import Player
from bandit_core.store import Store
from bandit_core.ui.text import explained

# Part of each field's name, so that forgetting a key in one tab empties the field in all.
_times_forgotten: Counter[str] = Counter()


def provider_keys(store: Store) -> None:
    st.session_state["drawn keys"] = set()  # the local servers whose field this page has drawn
    st.sidebar.subheader("Keys")
    st.sidebar.caption("A comparator needs none, nor do most local servers.")
    for account, provider in HOSTED.items():
        _key_field(store, account, f"{provider.name} key")
    if not keys.has_keyring():
        st.sidebar.caption("This device has no system keyring, so a key cannot be remembered.")


def local_key(store: Store, base_url: str) -> str:
    """Draws the field for this one server's key."""
    if base_url not in st.session_state["drawn keys"]:
        st.session_state["drawn keys"].add(base_url)
        st.sidebar.text(base_url)
        _key_field(store, base_url, "This local server's key, if any")
    return key_of(base_url)


def player_key(store: Store, player: Player) -> str:
    if not player.server:
        return ""
    return key_of(player.account) if player.server.hosted else local_key(store, player.account)


def key_of(account: str) -> str:
    return _typed(account) or keys.find_key(account)


def _field_name(account: str, times: int | None = None) -> str:
    return f"key {account} {_times_forgotten[account] if times is None else times}"


def _typed(account: str) -> str:
    return str(st.session_state.get(_field_name(account), "")).strip()


def _key_field(store: Store, account: str, label: str) -> None:
    for times in range(_times_forgotten[account]):
        st.session_state.pop(_field_name(account, times), None)
    with st.sidebar, st.container(gap="xsmall"), explained():
        st.text_input(
            label,
            type="password",
            key=_field_name(account),
            persist_state="session",
            autocomplete="off",
        )
        typed, remembered = _typed(account), keys.from_keyring(account)
        if typed and typed != remembered:
            st.caption("Kept for this browser session only.")
            can = keys.has_keyring()
            if st.button("Remember on this device", key=f"remember {account}", disabled=not can):
                keys.remember(account, typed)
                st.rerun()
        elif not typed and keys.from_environment(account):
            st.caption(f"Using {keys.VARIABLES[account]}. A restart reads it again.")
        elif remembered:
            st.caption("Remembered in the system keyring.")
        in_use = any(run.player.account == account for run in store.active_runs())
        if (key_of(account) or in_use) and st.button("Forget key", key=f"forget {account}"):
            _times_forgotten[account] += 1
            forget_key(store, account)
            st.rerun()
