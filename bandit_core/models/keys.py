"""Where keys are kept. A key belongs to one account: a hosted provider, or one server's URL."""

import os
import re
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import keyring
from keyring.backend import KeyringBackend
from keyring.errors import KeyringError

from bandit_core.errors import InputError
from bandit_core.models.endpoint import HOSTED, PROVIDERS, Model

SERVICE = "llm-bandit"
VARIABLES = {id_: provider.key_variable for id_, provider in HOSTED.items()}
# A key that an answer could also hold by chance, such as "1" or "test".
ORDINARY_WORD = re.compile(r"[A-Za-z]{1,7}|\d{1,7}|.{1,3}")
# Of a reply: its ending, and what the model passes to a tool, where a word may be a variable.
SPARED_FIELDS = ("finish_reason", "stop_reason", "status", "type", "role", "arguments", "input")
VARIABLE_HELP = "For a local server: the name of the environment variable that holds its key."
LOCKED = ""  # in place of an account, once the keyring has refused

# Each question to a locked keyring may open a dialog, so its answers and its refusal are kept.
_asked = WeakKeyDictionary[KeyringBackend, dict[str, str]]()


def account_of(model: Model) -> str:
    """The account that the model's key belongs to: its hosted provider, or its server's URL."""
    return model.provider if model.hosted else model.base_url


def find_key(account: str, variable: str = "") -> str:
    """The account's key from the environment, or else from the keyring, or else ""."""
    return from_environment(variable or VARIABLES.get(account, "")) or from_keyring(account)


def key_for(model: Model | None, named: str = "") -> str:
    """Find the model's key, or "". `named` is an environment variable that the user chose."""
    if named:
        check_variable(model, named)
        if not from_environment(named):  # not repeated, since it may be the key itself
            raise InputError(
                "api_key_env: that variable is not set. Give the name of an environment variable "
                "that holds the key, and not the key."
            )
    return find_key(account_of(model), named or model.key_variable) if model else ""


def check_variable(model: Model | None, name: object) -> None:
    """Raise unless `name` is an environment variable that may hold this local server's key."""
    if not model or model.hosted:
        raise InputError("api_key_env: only a local server takes it. A hosted one has its own.")
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_]\w{0,99}", name, re.ASCII)):
        raise InputError("api_key_env: give the name of an environment variable, and not a key.")
    owner = next(
        (provider for provider in PROVIDERS.values() if provider.key_variable == name.upper()), None
    )
    if owner and name != model.key_variable:
        raise InputError(
            f"api_key_env: {owner.key_variable} holds your {owner.name} key, which goes to no "
            "other server. Put this server's key in a variable of its own."
        )


def from_environment(variable: str) -> str:
    return os.environ.get(variable, "").strip() if variable else ""


def _answers() -> dict[str, str]:
    """The cache of what the current keyring has answered, by account."""
    return _asked.setdefault(keyring.get_keyring(), {})


def from_keyring(account: str) -> str:
    """The account's key in the system keyring, or "" if it has none or is locked. It is cached."""
    if account not in (answers := _answers()) and LOCKED not in answers:
        try:
            answers[account] = keyring.get_password(SERVICE, account) or ""
        except KeyringError:
            answers[LOCKED] = ""
    return answers.get(account, "")


def keyring_is_locked() -> bool:
    return has_keyring() and LOCKED in _answers()


def ask_the_keyring_again() -> None:
    """Clear the cache of the keyring's answers, so that the next look-up asks it afresh."""
    _answers().clear()


def has_keyring() -> bool:
    """Whether this system has a keyring that keeps keys safely."""
    # The keyring library recommends no backend below 1: those fail, or keep plain text.
    return bool(keyring.get_keyring().priority >= 1)


def remember(account: str, key: str) -> None:
    """Save the account's key in the system keyring."""
    try:
        keyring.set_password(SERVICE, account, key)
    except KeyringError:
        raise InputError("The system keyring did not take the key. Unlock it and retry.") from None
    ask_the_keyring_again()


def forget(account: str, key: str, variable: str = "") -> None:
    """Remove the key from this process's environment and from the keyring. Any other stays."""
    if from_environment(variable := variable or VARIABLES.get(account, "")) == key:
        os.environ.pop(variable, None)
    ask_the_keyring_again()
    if from_keyring(account) == key:
        with suppress(KeyringError):
            keyring.delete_password(SERVICE, account)
        ask_the_keyring_again()
    if from_keyring(account) == key:
        raise InputError(f"The system keyring kept the key. Delete its {SERVICE} entry there.")
    if keyring_is_locked():
        raise InputError(
            "The key is gone from the app, but the system keyring is locked and may still hold "
            "it. Unlock the keyring, and forget it again."
        )


def check_key(model: Model, key: str) -> None:
    """Raise if a hosted model has no key, or if the key holds a space or an unusual character."""
    if not key and model.provider in VARIABLES:
        raise InputError(
            f"There is no {HOSTED[model.provider].name} key. Type it in the app, "
            f"or set {VARIABLES[model.provider]}."
        )
    if not all("!" <= character <= "~" for character in key):
        raise InputError("The key holds a space or an unusual character. Copy it again.")


def redact(text: str, key: str) -> str:
    """Cut the key out of any text but an answer. One of a few letters goes only as a whole word."""
    return text.replace(key, "[key]") if len(key) > 3 else _without_the_word(text, key)


def redact_answer(reply: Any, key: str, request: str) -> Any:
    """Cut a key that is an ordinary word out of a parsed reply, without spoiling its answer.

    A placeholder such as "1" is left in, since it is no secret if the request has that word too.
    """

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                name: field if name in SPARED_FIELDS else cleaned(field)
                for name, field in value.items()
            }
        if isinstance(value, list):
            return list(map(cleaned, value))
        return _without_the_word(value, key) if isinstance(value, str) else value

    words = request.replace("\\n", " ")
    return cleaned(reply) if _without_the_word(words, key) == words else reply


def _without_the_word(text: str, word: str) -> str:
    """The text with "[key]" wherever `word` stands as a whole word."""
    alone = rf"(?<![^\W_])(?<!\d\.){re.escape(word)}(?![^\W_])"
    return re.sub(alone, "[key]", text) if word else text
