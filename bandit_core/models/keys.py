"""Where keys are kept. A key belongs to one account: a provider, or one local server's URL."""

import os
from contextlib import suppress

import keyring
from keyring.errors import KeyringError

from bandit_core.errors import InputError
from bandit_core.models.player import HOSTED, Model

SERVICE = "llm-bandit"
VARIABLES = {id_: provider.key_variable for id_, provider in HOSTED.items()}
# Anything shorter is a placeholder such as "1", and cutting that out would spoil answers.
SHORTEST_SECRET = 8


def account_of(model: Model) -> str:
    return model.provider if model.hosted else model.base_url


def find_key(account: str) -> str:
    return from_environment(account) or from_keyring(account)


def from_environment(account: str) -> str:
    return os.environ.get(VARIABLES[account], "").strip() if account in VARIABLES else ""


def from_keyring(account: str) -> str:
    try:
        return keyring.get_password(SERVICE, account) or ""
    except KeyringError:
        return ""


def has_keyring() -> bool:
    # The keyring library recommends no backend below 1: those fail, or keep plain text.
    return bool(keyring.get_keyring().priority >= 1)


def remember(account: str, key: str) -> None:
    try:
        keyring.set_password(SERVICE, account, key)
    except KeyringError:
        raise InputError("The system keyring did not take the key. Unlock it and retry.") from None


def forget(account: str) -> None:
    """Remove the key from this process's environment and from the keyring."""
    if account in VARIABLES:
        os.environ.pop(VARIABLES[account], None)
    with suppress(KeyringError):
        keyring.delete_password(SERVICE, account)
    if from_keyring(account):
        raise InputError(f"The system keyring kept the key. Delete its {SERVICE} entry there.")


def check_key(model: Model, key: str) -> None:
    if not key and model.provider in VARIABLES:
        raise InputError(
            f"There is no {HOSTED[model.provider].name} key. Type it in the app's sidebar, "
            f"or set {VARIABLES[model.provider]}."
        )
    if not all("!" <= character <= "~" for character in key):
        raise InputError("The key holds a space or an unusual character. Copy it again.")


def redact(text: str, key: str) -> str:
    return text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text
