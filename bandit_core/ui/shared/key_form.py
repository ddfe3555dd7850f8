"""API keys, asked for where a player needs one, and held for the browser session."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bandit_core.errors import BanditError
from bandit_core.models import keys
from bandit_core.models.endpoint import HOSTED, Model
from bandit_core.play.forget import HeldKey, forget_key
from bandit_core.players.player import Player
from bandit_core.store import Store
from bandit_core.ui.shared.plain_text import explained
from bandit_core.ui.shared.widgets import action


def start_page() -> None:
    """Forget which key fields were drawn. Call it before each page is drawn."""
    st.session_state["drawn keys"] = {}  # by account, for the fields that this page has drawn


def has_key(provider: str) -> bool:
    """Whether a key for this hosted provider is at hand. It draws no field."""
    with suppress(BanditError):
        server = Model(provider=provider, model="any", base_url=HOSTED[provider].url)
        return bool(st.session_state.get(_field_name(provider)) or keys.key_for(server))
    return False


def player_key(store: Store, player: Player, variable: str = "") -> str:
    """Draw the key field of the player's server, and return the key. With no server, return ""."""
    return server_key(store, player.server, variable) if player.server else ""


def server_key(store: Store, server: Model, variable: str = "") -> str:
    """Draw the field for a server's API key, once a page, and return the key.

    `variable` is an environment variable that the user named for it.
    """
    drawn: dict[str, str] = st.session_state["drawn keys"]
    if (account := keys.account_of(server)) not in drawn:
        drawn[account] = ""
        with _fold(server, account), st.container(gap="xsmall"), explained():
            typed = _key_field(store, server, account)
            drawn[account] = typed  # which stands, whatever is wrong with the variable
            variable = variable if server.hosted else _variable_field(account, variable)
            drawn[account] = typed or keys.key_for(server, variable)
            _source_and_buttons(store, account, typed, variable or server.key_variable)
    return drawn[account]


def _fold(server: Model, account: str) -> DeltaGenerator:
    """The expander for a key's field. It is open only if a hosted key was missing at first."""
    if not server.hosted:
        return st.expander("A key, if this server needs one", icon=":material/key:")
    missing = st.session_state.setdefault(f"asked {_field_name(account)}", not has_key(account))
    return st.expander(f"Your key for {server.hosted.name}", missing, icon=":material/key:")


def _times_emptied(account: str) -> int:
    return int(st.session_state.get(f"emptied {account}", 0))


def _field_name(account: str) -> str:
    """The widget key of an account's key field.

    It changes when the field is emptied, so that what the browser still holds is dropped.
    """
    return f"key {account} {_times_emptied(account)}"


def _empty_the_fields(account: str) -> None:
    for name in (_field_name(account), f"held {account}"):
        st.session_state.pop(name, None)
    st.session_state[f"emptied {account}"] = _times_emptied(account) + 1


def _key_field(store: Store, server: Model, account: str) -> str:
    held: HeldKey | None = st.session_state.get(f"held {account}")
    if held and held.is_forgotten():  # in another tab
        _empty_the_fields(account)
    if not server.hosted:
        st.text(account)
    typed = st.text_input(
        f"{server.hosted.name} key" if server.hosted else "This local server's key, if any",
        type="password",
        key=_field_name(account),
        persist_state="session",
        autocomplete="off",
    ).strip()
    st.session_state[f"held {account}"] = HeldKey(store, typed)
    return typed


def _variable_field(account: str, variable: str) -> str:
    return st.text_input(
        "Or the variable that holds it",
        "" if _times_emptied(account) else variable,
        help=keys.VARIABLE_HELP,
        key=f"variable of {_field_name(account)}",
        persist_state="session",
    ).strip()


def _source_and_buttons(store: Store, account: str, typed: str, variable: str) -> None:
    """Say where the key comes from, and offer to remember or forget it."""
    remembered = keys.from_keyring(account)
    in_environment = keys.from_environment(variable)
    if typed and typed != remembered:
        st.caption("Kept for this browser session only.")
        can = keys.has_keyring()
        if st.button("Remember on this device", key=f"remember {account}", disabled=not can):
            with explained():  # so that a refusal leaves the Forget button
                keys.remember(account, typed)
                st.rerun()
    elif not typed and in_environment:
        st.caption(f"Using `{variable}`. A restart reads it again.")
    elif remembered:
        st.caption("Remembered in the system keyring.")
    if typed and not keys.has_keyring():
        st.caption("This device has no system keyring, so a key cannot be remembered.")
    elif keys.has_keyring() and keys.keyring_is_locked():
        st.caption("The system keyring is locked, so no remembered key can be read.")
        st.button("Try the keyring again", f"unlock {account}", on_click=keys.ask_the_keyring_again)
    if key := typed or in_environment or remembered:
        action("Forget key", _forget, store, account, key, variable, key=f"forget {account}")


def _forget(store: Store, account: str, key: str, variable: str) -> None:
    _empty_the_fields(account)
    forget_key(store, account, key, variable)
