"""Calls that brought no answer. A fault is the harness's, and never scored against a model."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from bandit_core.errors import BanditError
from bandit_core.models.player import Model

MAX_DETAIL = 400
REJECTED = "The server rejected the request. Check the model id and its settings."


class Fault(BanditError):
    def __init__(self, advice: str, detail: str = "", retry_after: float | None = None) -> None:
        """`retry_after` is the least wait in seconds, or None where trying again cannot help."""
        detail = " ".join(detail.split())[:MAX_DETAIL]
        super().__init__(f"{advice} Details: {detail}" if detail else advice)
        self.retry_after = retry_after
        self.detail = detail
        self.unbilled = False  # True only where the call surely cost nothing
        self.status: int | None = None  # HTTP's, where there was one
        self.refusal = False  # of the request's form, so that another form may work


def http_fault(status: int, body: str, retry_after: str = "") -> Fault:
    """What an error status means for the person, and whether another try can help."""
    detail, wait = f"HTTP {status} {body}", _seconds(retry_after)
    no_credit = ("insufficient_quota", "credit balance", "billing_error", "usage limits")
    if status in (401, 403):
        fault = Fault("The key was refused. Check the key and what it may use.", detail)
    elif status == 402 or any(sign in body for sign in no_credit):
        fault = Fault("The account is out of credit. Add credit, or raise its limit.", detail)
    elif status in (404, 405):
        fault = Fault("The model was not found. Check the model id and the base URL.", detail)
    elif status == 429:
        fault = Fault("The rate limit is used up. Wait a minute or so.", detail, wait)
    elif status in (408, 409, 424, 425, 498, 499) or status >= 500:
        fault = Fault("The server is failing or overloaded. Give it some time.", detail, wait)
    elif status < 400:
        fault = Fault("The server redirects, and a key never follows. Check the base URL.", detail)
    else:
        fault = Fault(REJECTED, detail)
        fault.refusal = True
    # A gateway that gives up may leave the model at work, and its work is billed.
    fault.status, fault.unbilled = status, status < 500 and status not in (408, 424, 499)
    return fault


def fault_within(error: object) -> Fault:
    """For an error that came with status 200. The answer was begun, so it may be billed."""
    code = error.get("code") if isinstance(error, dict) else None
    status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 502
    fault = http_fault(status, json.dumps(error, ensure_ascii=False))
    fault.unbilled = False
    return fault


def address_advice(model: Model) -> str:
    """For a run that has never had an answer, where its address looks mistyped."""
    address = model.base_url.partition("?")[0]
    mended = re.sub(r"/(chat/completions|completions|responses|messages|models)$", "", address)
    if model.provider == "anthropic":
        mended = mended.removesuffix("/v1")  # its SDK adds that
    elif urlsplit(mended).path in ("", "/api") and not (
        model.hosted and model.hosted.url == mended
    ):
        mended = mended.removesuffix("/api") + "/v1"
    if mended == address:
        return ""
    return f"The address is probably {mended}, not {address}. Start afresh with that one. "


def _seconds(retry_after: str) -> float:
    """The Retry-After header holds seconds or a date."""
    with suppress(ValueError):
        return max(0.0, float(retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0.0
