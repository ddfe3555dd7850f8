"""Calls that brought no answer. A fault is the harness's, and never scored against a model."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from bandit_core.errors import BanditError

MAX_DETAIL = 400


class Fault(BanditError):
    def __init__(self, advice: str, detail: str = "", retry_after: float | None = None) -> None:
        """`retry_after` is the least wait in seconds, or None where trying again cannot help."""
        detail = " ".join(detail.split())[:MAX_DETAIL]
        super().__init__(f"{advice} Details: {detail}" if detail else advice)
        self.retry_after = retry_after
        self.unbilled = False  # True only where the call surely cost nothing


def http_fault(status: int, body: str, retry_after: str) -> Fault:
    """What an error status means for the person, and whether another try can help."""
    detail, wait = f"HTTP {status} {body}", _seconds(retry_after)
    no_credit = ("insufficient_quota", "credit balance", "billing_error", "usage limits")
    if status in (401, 403):
        return Fault("The key was refused. Check the key and what it may use.", detail)
    if status == 402 or any(sign in body for sign in no_credit):
        return Fault("The account is out of credit. Add credit, or raise its limit.", detail)
    if status == 404:
        return Fault("The model was not found. Check the model id and the base URL.", detail)
    if status == 429:
        return Fault("The rate limit is used up. Wait a minute or so.", detail, wait)
    if status in (408, 409) or status >= 500:
        return Fault("The server is failing or overloaded. Give it some time.", detail, wait)
    if status < 400:
        return Fault("The server redirects, and a key never follows. Check the base URL.", detail)
    return Fault("The server rejected the request. Check the model id and its settings.", detail)


def _seconds(retry_after: str) -> float:
    """The Retry-After header holds seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0
