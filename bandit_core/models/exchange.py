"""One HTTP exchange, bounded in time and size, with the key cut out of whatever comes back."""

import json
import math
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, cast

import httpx2

from bandit_core.errors import InputError
from bandit_core.models.endpoint import is_loopback
from bandit_core.models.faults import Fault, http_fault
from bandit_core.models.keys import ORDINARY_WORD, redact, redact_answer
from bandit_core.process import start_thread
from bandit_core.settings import Json

CONNECT_S, POLL_S = 10, 0.25
PROBE_S = 30
PROBE_TIMES = ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")  # the second is macOS's first
COST_HEADER = "x-litellm-response-cost"  # it joins the reply's body, under this name
MAX_DEPTH, MAX_DIGITS = 40, 100
MAX_REPLY_BYTES = 2_000_000
TOO_LARGE = "The reply is over 2 MB, more than any answer needs. Check the server."
STREAMS = "The server streams its reply, even when told not to. Turn streaming off in its settings."
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

Send = Callable[[], httpx2.Response]

_certificates = cache(httpx2.create_ssl_context)  # loading them takes longer than a local call


def http_client(base_url: str, seconds: float, most_bytes: int = MAX_REPLY_BYTES) -> httpx2.Client:
    """An HTTP client that bounds a reply's size, and follows no redirect."""
    # A redirect, or a proxy in front of a loopback address, would take the key elsewhere.
    trust_env = not is_loopback(base_url)
    hooks: dict[str, list[Any]] = {
        "request": [_keep_alive],
        "response": [partial(_Bounded, most_bytes)],
    }
    try:
        return httpx2.Client(
            timeout=httpx2.Timeout(seconds, connect=CONNECT_S),
            follow_redirects=False,
            trust_env=trust_env,
            verify=_certificates(trust_env=trust_env),
            event_hooks=hooks,
        )
    except (ImportError, ValueError, OSError, httpx2.InvalidURL):  # whose text may hold a password
        raise InputError(
            "The proxy or the certificates that your environment names cannot be used. Check "
            "ALL_PROXY, HTTPS_PROXY and SSL_CERT_FILE. A proxy starts with http://, https:// or "
            "socks5://."
        ) from None


def _keep_alive(request: httpx2.Request) -> None:
    """Have the system probe a silent connection, which a router drops while a model thinks.

    It is done as each connection opens, since a transport of our own would ignore the proxies.
    """

    def trace(event: str, details: Json) -> None:
        if event.endswith("connect_tcp.complete"):
            connection = details["return_value"].get_extra_info("socket")
            with suppress(OSError):
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
                for option in filter(None, (getattr(socket, name, 0) for name in PROBE_TIMES)):
                    connection.setsockopt(socket.IPPROTO_TCP, option, PROBE_S)

    request.extensions["trace"] = trace


class _Bounded(httpx2.SyncByteStream):
    """Takes the place of a response's stream, so that an endless one cannot fill the memory."""

    def __init__(self, most_bytes: int, response: httpx2.Response) -> None:
        self._most_bytes = most_bytes
        self._stream = cast(httpx2.SyncByteStream, response.stream)
        response.stream = self

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > self._most_bytes:
                raise Fault(TOO_LARGE)
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _awaited(send: Send, seconds: float, abandoned: Callable[[], bool]) -> httpx2.Response:
    """Send the request and wait for its response. Raises a Fault if late or abandoned.

    It uses a thread: a socket's timeout cannot be cut short, and each trickled byte restarts it.
    """
    outcomes = SimpleQueue[httpx2.Response | Exception]()

    def fetch() -> None:
        try:
            outcomes.put(send())
        except Exception as error:
            outcomes.put(error)

    start_thread(Thread(target=fetch, daemon=True))
    # Polls are counted, and not the clock, so that a laptop's sleep is no part of the wait.
    for _ in range(math.ceil(seconds / POLL_S)):
        with suppress(Empty):
            if isinstance(outcome := outcomes.get(timeout=POLL_S), Exception):
                raise outcome
            return outcome
        if abandoned() and outcomes.empty():
            raise Fault("The call in flight was abandoned on request. It may still be billed.")
    if outcomes.empty() or isinstance(outcome := outcomes.get(), Exception):
        advice = "The server did not answer in time. It may be busy, or slow with this model."
        fault = Fault(advice, f"no whole reply in {seconds:g} s", retry_after=0)
        fault.timed_out = True
        raise fault
    return outcome


def exchange(
    send: Send,
    key: str,
    seconds: float,
    abandoned: Callable[[], bool] = lambda: False,
    most_bytes: int = MAX_REPLY_BYTES,
) -> Json:
    """Send a request, and return the reply's JSON with the key cut out. A failure is a Fault."""
    try:
        response = _awaited(send, seconds, abandoned)
    except (ConnectionError, httpx2.HTTPError) as error:
        if isinstance(cause := error.__cause__ or error, Fault):  # ours, wrapped by an SDK
            raise cause from None
        advice = "The server did not answer. Check the network, the base URL, and that it runs."
        fault = Fault(advice, redact(str(cause), key), retry_after=0)
        fault.unbilled = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
        raise fault from None
    if len(response.content) > most_bytes:  # once unzipped
        raise Fault(TOO_LARGE)
    text = response.text
    with suppress(ValueError, RecursionError):
        # Written out again, since JSON's escapes can hide the key or half a character.
        parsed = json.loads(
            _shallow(text),
            parse_int=lambda digits: int(digits[:MAX_DIGITS]),
            parse_float=_finite,
            parse_constant=_finite,
        )
        if response.is_success and ORDINARY_WORD.fullmatch(key) and not _is_an_error(parsed):
            parsed = redact_answer(parsed, key, response.request.content.decode(errors="replace"))
            key = ""  # which is out of it now
        text = json.dumps(parsed, ensure_ascii=False).encode(errors="replace").decode()
    if not response.is_success:
        raise http_fault(response.status_code, text, response.headers, key)
    text = redact(text, key)
    if "event-stream" in response.headers.get("content-type", "") and text[:1] not in ("{", "["):
        fault = Fault(STREAMS, text)
        fault.streamed = True
        raise fault
    with expecting_api_reply(text or "an empty reply"):
        body = json.loads(text)
        if isinstance(body, list):  # some list their models so
            return {"data": body}
        return {**body, COST_HEADER: response.headers.get(COST_HEADER)}


def _is_an_error(parsed: object) -> bool:
    return isinstance(parsed, dict) and bool(parsed.get("error"))


def _finite(number: str) -> float | None:
    """Parse a JSON number, giving None for an infinity or NaN, which could never be sent back."""
    return float(number) if math.isfinite(float(number)) else None


def _shallow(text: str) -> str:
    """JSON with null for whatever is nested too deep for Python, as a model's arguments may be."""
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return text
    kept = []
    start = 0
    depth = 0
    for mark in re.finditer(r'"(?:[^"\\]|\\.)*+"?|([\[{])|([\]}])', text, re.S):
        if mark[1] and (depth := depth + 1) == MAX_DEPTH:
            kept.append(text[start : mark.start()] + "null")
        elif mark[2] and (depth := depth - 1) == MAX_DEPTH - 1:
            start = mark.end()
    return "".join(kept) + text[start:]


@contextmanager
def expecting_api_reply(received: object) -> Iterator[None]:
    """Turn an error in reading `received` into a Fault that says it is no model's reply."""
    try:
        yield
    except UNREADABLE:
        advice = "The reply is not from a model's API. Check the base URL, and any wifi sign-in."
        fault = Fault(advice, str(received), retry_after=0)
        fault.status = 200
        raise fault from None
