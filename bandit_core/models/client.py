"""One call to a model, and its record."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

from bandit_core.errors import InputError
from bandit_core.models.endpoint import PROVIDERS, Model
from bandit_core.models.exchange import (
    COST_HEADER,
    UNREADABLE,
    exchange,
    expecting_api_reply,
    http_client,
)
from bandit_core.models.faults import Fault, fault_within
from bandit_core.models.keys import VARIABLES, check_key
from bandit_core.models.messages import Call, Reply, Request, Usage
from bandit_core.models.prices import cost_usd, reported_usd
from bandit_core.models.sent import difference
from bandit_core.prompts.judges import LATEST_JUDGE
from bandit_core.prompts.thinking import split_thinking
from bandit_core.settings import Json

TIMEOUT_S = 3_600  # nothing is streamed, and a model may think for most of an hour

_environment_lock = threading.Lock()


def wire_of(model: Model) -> ModuleType:
    """Import the module that speaks the API of the model's provider."""
    if model.provider not in PROVIDERS:
        raise InputError(
            f"This installation lacks the provider {model.provider[:40]}. Use the one that had it."
        )
    with _without_sdk_variables():
        return import_module(f"bandit_core.models.wires.{PROVIDERS[model.provider].wire}")


@dataclass(frozen=True)
class Attempt:
    """The result of sending one request: the call's record, and its fault if it failed."""

    call: Call  # whose outcome is "failed" until its answer is judged
    fault: Fault | None = None
    listed_usd: float | None = None  # its cost by the price that we know
    doubtful: bool = False  # as in `Reply`
    no_output: bool = False  # the server counted the tokens that the model wrote, as 0


class Client:
    """Sends requests to one model, and makes a record of each.

    The SDKs' own retries are off, so that every attempt is logged with its own latency.
    """

    def __init__(self, model: Model, key: str, timeout_s: float | None = None) -> None:
        check_key(model, key)
        self._model = model
        self._key = key
        self._wire = wire_of(model)
        self._http = http_client(model.base_url, TIMEOUT_S)
        self._timeout_s = timeout_s
        self._last_body: Json = {}
        with _without_sdk_variables():
            self._send = self._wire.connect(model.base_url, key, self._http)
        if model.workspace_id:
            self._http.headers["anthropic-workspace-id"] = model.workspace_id

    def capped(self, request: Request) -> Model:
        """The model, with its token cap lowered to the dialect's if that is smaller."""
        cap, own = request.dialect.cap, self._model.max_tokens or 0
        return (
            self._model.model_copy(update={"max_tokens": cap}) if cap and cap < own else self._model
        )

    def body(self, request: Request) -> Json:
        """The JSON body to send for the request.

        The steps of a dialect that suit every provider are taken here, and the rest in its wire.
        """
        if request.dialect.answer == "text":
            request = replace(request, schema=None)
        body: Json = self._wire.write(self.capped(request), request)
        return body | {"stream": False} if request.dialect.stream == "off" else body

    def call(self, request: Request, round_: int, abandoned: Callable[[], bool]) -> Attempt:
        """Send the request once. A fault is returned in the attempt, and not raised.

        `abandoned` is polled during the wait, which ends if it returns True.
        """
        sent = self.body(request)
        started = time.perf_counter()
        record = difference(self._last_body, sent)
        self._last_body = sent
        body: Json = {}
        try:
            seconds = self._timeout_s or TIMEOUT_S
            body = exchange(lambda: self._send(sent), self._key, seconds, abandoned)
            outcome: Reply | Fault = self._read(body)
        except Fault as fault:
            outcome = fault
        usage = self._usage(body)
        reported = None
        with suppress(*UNREADABLE):
            reported = reported_usd(body["usage"])
        with suppress(*UNREADABLE):
            if reported is None:
                reported = reported_usd({"cost": float(body[COST_HEADER])})
        listed = cost_usd(self._model, usage)
        call = Call(
            round_,
            request.prompt,
            "failed",
            time.perf_counter() - started,
            answered_by=str(body.get("model") or ""),
            host=str(body.get("provider") or ""),
            cost_usd=listed if reported is None else reported,
            conversation=request.conversation,
            judge=LATEST_JUDGE,
            sent=record,
            dialect=request.dialect.text,
            **(vars(usage) if usage else {}),
        )
        if isinstance(outcome, Fault):
            cost = 0.0 if outcome.unbilled else call.cost_usd
            return Attempt(replace(call, error=str(outcome), cost_usd=cost), outcome, listed)
        return Attempt(_answered(call, outcome), None, listed, outcome.doubtful, _no_output(body))

    def _read(self, body: Json) -> Reply:
        """Parse a response's body. Raises a Fault if it holds an error, or cannot be read."""
        if body.get("error") and not body.get("status"):  # which the Responses API explains itself
            raise fault_within(body["error"])
        with expecting_api_reply(body):
            reply: Reply = self._wire.read(body)
        return reply

    def _usage(self, body: Json) -> Usage | None:
        """The reply's token counts, or None if they are unreadable or all zero.

        An answer is paid for, so it stands without them.
        """
        with suppress(*UNREADABLE):
            usage: Usage = self._wire.usage(body["usage"])
            return usage if usage.input_tokens or usage.output_tokens else None
        return None

    def close(self) -> None:
        self._key = ""
        del self._send
        self._http.close()


def _no_output(body: Json) -> bool:
    """Whether the server counted the output tokens as exactly 0."""
    with suppress(*UNREADABLE):
        counts = body["usage"]
        return bool(counts.get("completion_tokens", counts.get("output_tokens")) == 0)
    return False


def _answered(call: Call, reply: Reply) -> Call:
    """The call, filled in with the reply's answer, reasoning and ending."""
    answer = reply.text if call.conversation or reply.answer is None else reply.answer
    if call.conversation:
        call = replace(call, native=json.dumps(reply.native), tool_uses=reply.tool_uses)
    reasoning = "\n".join(filter(None, [reply.reasoning.strip(), split_thinking(answer)[0]]))
    return replace(
        call, answer=answer, reasoning=reasoning, ending=reply.ending, stop_reason=reply.stop_reason
    )


@contextmanager
def _without_sdk_variables() -> Iterator[None]:
    """Hide the SDKs' environment variables, other than the keys, for a moment.

    The SDKs read headers, tokens and log levels from the environment; no argument stops it.
    """
    with _environment_lock:
        names = [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]
        hidden = {name: os.environ.pop(name) for name in names if name not in VARIABLES.values()}
        try:
            yield
        finally:
            os.environ.update(hidden)
