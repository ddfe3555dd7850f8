"""One HTTP exchange, bounded in time and size. What comes back passes here, and loses the key."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Thread
from typing import cast

import httpx2

from bandit_core.models.faults import Fault, http_fault
from bandit_core.models.keys import redact
from bandit_core.models.messages import Json
from bandit_core.models.player import is_loopback

CONNECT_S = 10
MAX_REPLY_BYTES = 2_000_000
TOO_LARGE = "The reply is over 2 MB, more than any answer needs. Check the server."
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)

Send = Callable[[], httpx2.Response]

_certificates = cache(httpx2.create_ssl_context)  # loading them takes longer than a local call


def http_client(base_url: str, seconds: float) -> httpx2.Client:
    # A redirect, or a proxy in front of a loopback address, would take the key elsewhere.
    trust_env = not is_loopback(base_url)
    return httpx2.Client(
        timeout=httpx2.Timeout(seconds, connect=CONNECT_S),
        follow_redirects=False,
        trust_env=trust_env,
        verify=_certificates(trust_env=trust_env),
        event_hooks={"response": [_Bounded]},
    )


class _Bounded(httpx2.SyncByteStream):
    """Takes the place of a response's stream, so that an endless one cannot fill the memory."""

    def __init__(self, response: httpx2.Response) -> None:
        self._stream, response.stream = cast(httpx2.SyncByteStream, response.stream), self

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise Fault(TOO_LARGE)
            yield chunk

    def close(self) -> None:
        self._stream.close()


def _awaited(send: Send, seconds: float, abandoned: Callable[[], bool]) -> httpx2.Response:
    """In a thread: a socket's timeout cannot be cut short, and each trickled byte restarts it."""
    outcomes, until = SimpleQueue[httpx2.Response | Exception](), time.monotonic() + seconds

    def fetch() -> None:
        try:
            outcomes.put(send())
        except Exception as error:
            outcomes.put(error)

    Thread(target=fetch, daemon=True).start()
    while time.monotonic() < until:
        with suppress(Empty):
            if isinstance(outcome := outcomes.get(timeout=0.25), Exception):
                raise outcome
            return outcome
        if abandoned():
            raise Fault("The call in flight was abandoned on request. It may still be billed.")
    raise ConnectionError(f"no whole reply in {seconds:g} s")


def exchange(
    send: Send, key: str, seconds: float, abandoned: Callable[[], bool] = lambda: False
) -> Json:
    try:
        response = _awaited(send, seconds, abandoned)
    except (ConnectionError, httpx2.HTTPError) as error:
        if isinstance(cause := error.__cause__ or error, Fault):  # ours, wrapped by an SDK
            raise cause from None
        advice = "The server did not answer. Check the network, the base URL, and that it runs."
        fault = Fault(advice, redact(str(cause), key), retry_after=0)
        fault.unbilled = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
        raise fault from None
    if len(response.content) > MAX_REPLY_BYTES:  # once unzipped
        raise Fault(TOO_LARGE)
    text = response.text
    with suppress(ValueError, RecursionError):
        # Written out again, since JSON's escapes can hide the key or half a character.
        text = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace").decode()
    text = redact(text, key)
    if not response.is_success:
        fault = http_fault(response.status_code, text, response.headers.get("retry-after", ""))
        fault.unbilled = True
        raise fault
    with expecting_api_reply(text or "an empty reply"):
        return {**json.loads(text)}


@contextmanager
def expecting_api_reply(received: object) -> Iterator[None]:
    try:
        yield
    except UNREADABLE:
        advice = "The reply is not from a model's API. Check the base URL, and any wifi sign-in."
        raise Fault(advice, str(received), retry_after=0) from None
