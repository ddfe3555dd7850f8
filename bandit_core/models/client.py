"""One call to a model, and its record."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from types import ModuleType

from bandit_core.errors import InputError
from bandit_core.models.exchange import UNREADABLE, exchange, expecting_api_reply, http_client
from bandit_core.models.faults import Fault
from bandit_core.models.keys import VARIABLES, check_key
from bandit_core.models.messages import Call, Json, Reply, Request, Usage
from bandit_core.models.player import PROVIDERS, Model
from bandit_core.models.prices import cost_usd
from bandit_core.models.sent import difference
from bandit_core.prompts.judges import LATEST_JUDGE

TIMEOUT_S = 600  # a laptop may take minutes to load a model and think
LISTING_TIMEOUT_S = 3
HIDDEN_TOKENS = 1_000  # a provider's own preamble for tools and schemas

_environment_lock = threading.Lock()


def provider_of(model: Model) -> ModuleType:
    if model.provider not in PROVIDERS:
        raise InputError(
            f"This installation lacks the provider {model.provider[:40]}. Use the one that had it."
        )
    with _without_sdk_variables():
        return import_module(f"bandit_core.models.providers.{model.provider}")


class Client:
    """The SDKs' own retries are off, so that every attempt is logged with its own latency."""

    def __init__(self, model: Model, key: str) -> None:
        check_key(model, key)
        self._model, self._key, self._provider = model, key, provider_of(model)
        self._http = http_client(model.base_url, TIMEOUT_S)
        self._last_body: Json = {}
        with _without_sdk_variables():
            self._send = self._provider.connect(model.base_url, key, self._http)

    def most_usd(self, request: Request) -> float | None:
        """The worst case: every byte a token written to the cache, and the longest answer."""
        sent = len(json.dumps(self._provider.write(self._model, request))) + HIDDEN_TOKENS
        return cost_usd(self._model, Usage(sent, self._model.max_tokens or 0, 0, sent))

    def call(
        self, request: Request, round_: int, abandoned: Callable[[], bool]
    ) -> tuple[Call, Fault | None]:
        """One attempt and its record, whose outcome is "failed" until the answer is judged."""
        sent, started = self._provider.write(self._model, request), time.perf_counter()
        record, self._last_body = difference(self._last_body, sent), sent
        body: Json = {}
        try:
            body = exchange(lambda: self._send(sent), self._key, TIMEOUT_S, abandoned)
            with expecting_api_reply(body):
                reply: Reply = self._provider.read(body)
        except Fault as fault:
            call = self._metered(request, round_, started, record, body)
            cost = 0.0 if fault.unbilled else call.cost_usd
            return replace(call, error=str(fault), cost_usd=cost), fault
        call = self._metered(request, round_, started, record, body)
        if request.conversation:
            call = replace(call, native=json.dumps(reply.native), tool_uses=reply.tool_uses)
        return replace(
            call, answer=reply.text, ending=reply.ending, stop_reason=reply.stop_reason
        ), None

    def _metered(
        self, request: Request, round_: int, started: float, sent: str, body: Json
    ) -> Call:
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
            cost_usd=cost_usd(self._model, usage),
            conversation=request.conversation,
            judge=LATEST_JUDGE,
            sent=sent,
            **(vars(usage) if usage else {}),
        )

    def close(self) -> None:
        self._key = ""
        del self._send
        self._http.close()


def list_models(base_url: str, key: str) -> list[str]:
    """The model ids that an OpenAI-compatible server offers."""
    check_key(Model(provider="local", model="any", base_url=base_url), key)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    with http_client(base_url, LISTING_TIMEOUT_S) as http:
        body = exchange(
            lambda: http.get(f"{base_url}/models", headers=headers), key, LISTING_TIMEOUT_S
        )
    with expecting_api_reply(body):
        return [str(model["id"]) for model in body["data"] or []]


@contextmanager
def _without_sdk_variables() -> Iterator[None]:
    """The SDKs read headers, tokens and log levels from the environment; no argument stops it."""
    prefixes = tuple(f"{id_.upper()}_" for id_ in VARIABLES)
    with _environment_lock:
        names = [name for name in os.environ if name.startswith(prefixes)]
        hidden = {name: os.environ.pop(name) for name in names if name not in VARIABLES.values()}
        try:
            yield
        finally:
            os.environ.update(hidden)
