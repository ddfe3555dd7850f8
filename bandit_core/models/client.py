"""One call to a model. Everything that comes back passes through here, and loses the key."""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TypeVar

import httpx2

from bandit_core.errors import InputError
from bandit_core.models.faults import Fault, http_fault
from bandit_core.models.keys import VARIABLES, check_key, redact
from bandit_core.models.messages import Json, Reply, Request
from bandit_core.models.player import Player, check_endpoint, is_loopback

TIMEOUT = httpx2.Timeout(600, connect=10)  # a laptop may take minutes to load a model and think
MAX_REPLY_BYTES = 2_000_000

T = TypeVar("T")
_environment_lock = threading.Lock()


class Client:
    """The SDKs' own retries are off, so that every attempt is logged with its own latency."""

    def __init__(self, player: Player, key: str) -> None:
        check_key(player, key)
        self._player, self._key = player, key
        self._http = _http_client(player.base_url, TIMEOUT)
        with _without_sdk_variables():
            self._provider = import_module(f"bandit_core.models.providers.{player.provider}")
            self._send = self._provider.connect(player.base_url, key, self._http)

    def ask(self, request: Request) -> Reply:
        """The model's reply, whatever it says, or a Fault."""
        body = self._provider.write(self._player, request)
        reply: Reply = _exchange(lambda: self._send(body), self._provider.read, self._key)
        return reply

    def close(self) -> None:
        self._key = ""
        del self._send
        self._http.close()


def list_models(base_url: str, key: str) -> list[str]:
    """The model ids that an OpenAI-compatible server offers."""
    try:
        check_endpoint("local", base_url)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    check_key(Player(provider="local", model="any", base_url=base_url), key)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with _http_client(base_url, httpx2.Timeout(3)) as http:
        return _exchange(
            lambda: http.get(f"{base_url}/models", headers=headers),
            lambda body: [str(model["id"]) for model in body["data"] or []],
            key,
        )


def _exchange(send: Callable[[], httpx2.Response], read: Callable[[Json], T], key: str) -> T:
    try:
        response = send()
    except (ConnectionError, httpx2.HTTPError) as error:
        advice = "The server did not answer. Check the network, the base URL, and that it runs."
        raise Fault(advice, redact(str(error), key), retry_after=0) from None
    if len(response.content) > MAX_REPLY_BYTES:
        raise Fault("The reply is over 2 MB, more than any answer needs. Check the server.")
    text = redact(response.text, key)
    if not response.is_success:
        raise http_fault(response.status_code, text, response.headers.get("retry-after", ""))
    try:
        # Written out again, since JSON's escapes can hide the key or half a character.
        plain = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace").decode()
        return read(json.loads(redact(plain, key)))
    except (ValueError, LookupError, TypeError, AttributeError):
        advice = "The reply is not from a model's API. Check the base URL, and any wifi sign-in."
        raise Fault(advice, text or "an empty reply", retry_after=0) from None


def _http_client(base_url: str, timeout: httpx2.Timeout) -> httpx2.Client:
    # A redirect, or a proxy in front of a loopback address, would take the key elsewhere.
    return httpx2.Client(
        timeout=timeout, follow_redirects=False, trust_env=not is_loopback(base_url)
    )


@contextmanager
def _without_sdk_variables() -> Iterator[None]:
    """The SDKs read headers, tokens and log levels from the environment; no argument stops it."""
    with _environment_lock:
        names = [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]
        hidden = {name: os.environ.pop(name) for name in names if name not in VARIABLES.values()}
        try:
            yield
        finally:
            os.environ.update(hidden)
