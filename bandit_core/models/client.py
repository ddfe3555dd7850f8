"""One call to a model. Everything that comes back passes through here, and loses the key."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from types import ModuleType

import httpx2

from bandit_core.models.faults import Fault, http_fault
from bandit_core.models.keys import VARIABLES, check_key, redact
from bandit_core.models.messages import Call, Json, Reply, Request, Usage
from bandit_core.models.player import Player, is_loopback, make_player
from bandit_core.models.prices import cost_usd

TIMEOUT = httpx2.Timeout(600, connect=10)  # a laptop may take minutes to load a model and think
MAX_REPLY_BYTES = 2_000_000
HIDDEN_TOKENS = 1_000  # a provider's own preamble for tools and schemas
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

_environment_lock = threading.Lock()


def provider_of(player: Player) -> ModuleType:
    with _without_sdk_variables():
        return import_module(f"bandit_core.models.providers.{player.provider}")


class Client:
    """The SDKs' own retries are off, so that every attempt is logged with its own latency."""

    def __init__(self, player: Player, key: str) -> None:
        check_key(player, key)
        self._player, self._key, self._provider = player, key, provider_of(player)
        self._http = _http_client(player.base_url, TIMEOUT)
        with _without_sdk_variables():
            self._send = self._provider.connect(player.base_url, key, self._http)

    def most_usd(self, request: Request) -> float | None:
        """The worst case: every byte a token written to the cache, and the longest answer."""
        sent = len(json.dumps(self._provider.write(self._player, request))) + HIDDEN_TOKENS
        return cost_usd(self._player, Usage(sent, self._player.max_tokens or 0, 0, sent))

    def call(self, request: Request, round_: int) -> tuple[Call, Fault | None]:
        """One attempt and its record, whose outcome is "failed" until the answer is judged."""
        sent, started = self._provider.write(self._player, request), time.perf_counter()
        body: Json = {}
        try:
            body = _exchange(lambda: self._send(sent), self._key)
            with _expecting_api_reply(body):
                reply: Reply = self._provider.read(body)
        except Fault as fault:
            call = self._metered(request, round_, started, body)
            cost = 0.0 if fault.unbilled else call.cost_usd
            return replace(call, error=str(fault), cost_usd=cost), fault
        call = self._metered(request, round_, started, body)
        if request.conversation:
            call = replace(call, native=json.dumps(reply.native), tool_uses=reply.tool_uses)
        return replace(
            call, answer=reply.text, ending=reply.ending, stop_reason=reply.stop_reason
        ), None

    def _metered(self, request: Request, round_: int, started: float, body: Json) -> Call:
        latency_s = time.perf_counter() - started
        try:
            usage = self._provider.usage(body["usage"])
        except UNREADABLE:  # the answer is paid for, and stands without it
            usage = None
        return Call(
            round_,
            request.prompt,
            "failed",
            latency_s,
            answered_by=str(body.get("model") or ""),
            cost_usd=cost_usd(self._player, usage),
            conversation=request.conversation,
            **(vars(usage) if usage else {}),
        )

    def close(self) -> None:
        self._key = ""
        del self._send
        self._http.close()


def list_models(base_url: str, key: str) -> list[str]:
    """The model ids that an OpenAI-compatible server offers."""
    check_key(make_player("local", "any", base_url), key)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with _http_client(base_url, httpx2.Timeout(3)) as http:
        body = _exchange(lambda: http.get(f"{base_url}/models", headers=headers), key)
    with _expecting_api_reply(body):
        return [str(model["id"]) for model in body["data"] or []]


def _exchange(send: Callable[[], httpx2.Response], key: str) -> Json:
    try:
        response = send()
    except (ConnectionError, httpx2.HTTPError) as error:
        cause = error.__cause__ or error
        advice = "The server did not answer. Check the network, the base URL, and that it runs."
        fault = Fault(advice, redact(str(cause), key), retry_after=0)
        fault.unbilled = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
        raise fault from None
    if len(response.content) > MAX_REPLY_BYTES:
        raise Fault("The reply is over 2 MB, more than any answer needs. Check the server.")
    text = response.text
    with suppress(ValueError, RecursionError):
        # Written out again, since JSON's escapes can hide the key or half a character.
        text = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace").decode()
    text = redact(text, key)
    if not response.is_success:
        fault = http_fault(response.status_code, text, response.headers.get("retry-after", ""))
        fault.unbilled = True
        raise fault
    with _expecting_api_reply(text or "an empty reply"):
        return {**json.loads(text)}


@contextmanager
def _expecting_api_reply(received: object) -> Iterator[None]:
    try:
        yield
    except UNREADABLE:
        advice = "The reply is not from a model's API. Check the base URL, and any wifi sign-in."
        raise Fault(advice, str(received), retry_after=0) from None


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
