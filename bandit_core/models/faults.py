"""Calls that brought no answer. A fault is the harness's, and never scored against a model."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from bandit_core.errors import BanditError
from bandit_core.models.endpoint import Model
from bandit_core.models.keys import redact
from bandit_core.wording import duration

MAX_DETAIL = 400
REJECTED = "The server rejected the request. Check the model id and its settings."
FILTER_ADVICE = (
    "The provider's content filter refused the prompt, so the model never saw it. Loosen the "
    "filter for this deployment, or change any names or prompt of your own, and try again."
)
LITTLE_CREDIT = (
    "The account's credit covers only {tokens} tokens of an answer, which is less than the token "
    "cap. Add credit and resume, or start a new run with a far lower token cap (--max-tokens)."
)
FILTERED = re.compile(
    r"content_filter|content_policy|ResponsibleAIPolicy|content management policy|"
    r"data_inspection_failed|PROHIBITED_CONTENT|(was|been) flagged|Content Exists Risk",
    re.I,
)
BAD_REGION = re.compile(r"location is not supported|unsupported_country", re.I)
BAD_KEY = re.compile(
    r"(invalid|incorrect|valid|missing)[ _-]api[ _-]?key|"
    r"api[ _-]?key[ _](not valid|invalid|expired)",
    re.I,
)
AFFORDABLE = re.compile(r"afford ([1-9][\d,]*\d)", re.I)
STRAY_REFUSAL = "invalid_prompt"  # which OpenAI now and then says of a prompt that it then takes
IN_FLIGHT = "in_flight_budget"  # OpenRouter's credit is only held for the calls under way
DAILY_QUOTA = "The account's daily quota is used up. Resume tomorrow, or raise the quota."
DAILY = re.compile(r"per[ _-]?day|\bdaily\b", re.I)
MINUTE_FIRST = re.compile(r"(?!.*PerDay)(?i:(?:(?!per[ _-]?day).)*?per[ _-]?min)", re.S)
DAILY_CALLS = re.compile(
    r"(?:requests?\w*?[ _-]?|models-)per[ _-]?day.{0,400}?"
    r"(?:quotaValue|\blimit)\W{1,8}([1-9][\d,]{0,9})",
    re.I | re.S,
)
TOKENS_A_MINUTE = re.compile(r"tokens per min.{0,40}?limit\W{1,3}([1-9][\d,]{0,9})", re.I | re.S)
TOKEN_LIMIT = (
    "The account may use only {tokens:,} tokens a minute, and a request counts with its whole "
    "token cap. Raise the account's limit, or start afresh with a lower token cap (--max-tokens)."
)
NEEDS_WORKSPACE = (
    "This key must be told which workspace to use. Start afresh with its id, from Anthropic's "
    "console, as --workspace-id."
)
NO_CREDIT = re.compile("insufficient_quota|credit balance|billing_error|usage limits")

WAIT_HEADERS = {"retry-after-ms": 0.001, "x-ms-retry-after-ms": 0.001, "retry-after": 1}
SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600}
WAIT_PART = r"(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h)"
# As in "retryDelay": "8s", "try again in 1m2.5s" and "retry after 8 seconds".
WAIT_IN_WORDS = re.compile(
    rf"(?:retry_?delay\W+|(?:try again|retry) (?:in|after) )((?:{WAIT_PART})+)", re.I
)


class Fault(BanditError):
    """A call that brought no answer, with advice for the user and whether to try again."""

    def __init__(self, advice: str, detail: str = "", retry_after: float | None = None) -> None:
        """`retry_after` is the least wait in seconds, or None where trying again cannot help."""
        detail = " ".join(detail.split())[:MAX_DETAIL]
        super().__init__(f"{advice} Details: {detail}" if detail else advice)
        self.retry_after = retry_after
        self.detail = detail
        self.unbilled = False  # True only where the call surely cost nothing
        self.status: int | None = None  # HTTP's, where there was one
        self.refusal = False  # of the request's form, so that another form may work
        self.streamed = False  # the reply came in pieces, which were not asked for
        self.empty = False  # the reply was well formed, but the model wrote none of it
        self.timed_out = False
        self.daily_calls: int | None = None  # of a daily quota that is used up; 0 is unknown
        self.tokens_a_minute = 0  # of an account whose limit this one request passes


def http_fault(
    status: int, body: str, headers: Mapping[str, str] | None = None, key: str = ""
) -> Fault:
    """Turn an HTTP error into a Fault, with advice and whether another try can help.

    Servers disagree on which status a cause gets, so its words are read first.
    """
    detail = f"HTTP {status} {redact(body, key)}"
    wait = _asked_wait(headers or {}, body)
    its_own = status < 500 and status != 429  # and not a passing trouble, whatever it quotes
    too_large = status == 413 or "too large" in body.lower()
    if its_own and STRAY_REFUSAL in body:
        fault = Fault(FILTER_ADVICE, detail, retry_after=0)
    elif its_own and "anthropic-workspace-id" in body:
        fault = Fault(NEEDS_WORKSPACE, detail)
    elif too_large and (limit := TOKENS_A_MINUTE.search(body)):
        tokens = _whole_number(limit)
        fault = Fault(TOKEN_LIMIT.format(tokens=tokens), detail)
        fault.tokens_a_minute = tokens
        fault.refusal = True
    elif status == 429 and DAILY.search(body) and not (wait and MINUTE_FIRST.match(body)):
        fault = Fault(DAILY_QUOTA, detail)
        fault.daily_calls = _whole_number(DAILY_CALLS.search(body))
    elif status == 402 and (wait or IN_FLIGHT in body):
        fault = Fault("The account's credit is held for the calls in flight.", detail, wait)
    elif its_own and FILTERED.search(body):
        fault = Fault(FILTER_ADVICE, detail)
    elif its_own and BAD_REGION.search(body):
        fault = Fault("The provider does not serve your region. Choose another provider.", detail)
    elif status in (401, 403) or (its_own and BAD_KEY.search(body)):
        fault = Fault("The key was refused. Check the key and what it may use.", detail)
    elif affordable := AFFORDABLE.search(body):
        fault = Fault(LITTLE_CREDIT.format(tokens=affordable[1]), detail)
    elif status == 402 or NO_CREDIT.search(body):
        fault = Fault("The account is out of credit. Add credit, or raise its limit.", detail)
    elif status in (404, 405):
        fault = Fault("The model was not found. Check the model id and the base URL.", detail)
    elif status == 429:
        advice = (
            f"The server asks for a wait of {duration(wait)}." if wait else "Give it some time."
        )
        fault = Fault(f"The rate limit is used up. {advice}", detail, wait)
    elif status in (408, 409, 424, 425, 498, 499) or status >= 500:
        fault = Fault("The server is failing or overloaded. Give it some time.", detail, wait)
    elif status < 400:
        fault = Fault("The server redirects, and a key never follows. Check the base URL.", detail)
    else:
        fault = Fault(REJECTED, detail)
        fault.refusal = True
    # A gateway that gives up may leave the model at work, and its work is billed.
    fault.status = status
    fault.unbilled = status < 500 and status not in (408, 424, 499)
    return fault


def _whole_number(found: re.Match[str] | None) -> int:
    """The match's first group as a number, or 0 if there is no match."""
    return int(found[1].replace(",", "")) if found else 0


def fault_within(error: object) -> Fault:
    """The Fault for an error in a reply of status 200. The answer was begun, so may be billed."""
    code = error.get("code") if isinstance(error, dict) else None
    status = int(str(code)) if re.fullmatch(r"[45]\d\d", str(code)) else 502
    fault = http_fault(status, json.dumps(error, ensure_ascii=False))
    fault.unbilled = False
    return fault


def address_advice(model: Model) -> str:
    """Suggest a corrected base URL if the model's looks mistyped, or else return "".

    It is meant for a run that has never had an answer.
    """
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


def _asked_wait(headers: Mapping[str, str], body: str) -> float:
    """The wait that the server asks for, in seconds, or 0. The most exact source comes first."""
    for name, unit in WAIT_HEADERS.items():
        with suppress(ValueError):
            if 0 <= (seconds := float(headers.get(name, "")) * unit) < math.inf:
                return seconds
    with suppress(ValueError):
        date = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, date.timestamp() - time.time())
    said = WAIT_IN_WORDS.search(body)
    parts = re.findall(WAIT_PART, said[1].lower()) if said else []
    return sum(float(number) * SECONDS_IN[unit] for number, unit in parts)
