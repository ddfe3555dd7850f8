"""OpenAI's Responses API."""

from collections.abc import Callable
from typing import Any

import httpx2
import openai

from bandit_core.models.faults import Fault
from bandit_core.models.messages import Ending, Json, Reply, Request, Usage
from bandit_core.models.player import Player


def make_sdk(base_url: str, key: str, http: httpx2.Client) -> openai.OpenAI:
    # The SDK insists on a key, and would take OPENAI_API_KEY for a missing one.
    return openai.OpenAI(
        api_key=key or "none",
        base_url=base_url,
        http_client=http,
        timeout=http.timeout,
        max_retries=0,
    )


def sender(create: Callable[..., Any]) -> Callable[[Json], httpx2.Response]:
    def send(body: Json) -> httpx2.Response:
        try:
            response: httpx2.Response = create(**body).http_response
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            raise ConnectionError(str(error.__cause__ or error)) from None
        return response

    return send


def connect(base_url: str, key: str, http: httpx2.Client) -> Callable[[Json], httpx2.Response]:
    return sender(make_sdk(base_url, key, http).responses.with_raw_response.create)


def write(player: Player, request: Request) -> Json:
    answer = {"type": "json_schema", "name": "answer", "strict": True, "schema": request.schema}
    body: Json = {
        "model": player.model,
        "max_output_tokens": player.max_tokens,
        "instructions": request.system,
        "input": [{"role": "user", "content": request.prompt}],
        "text": {"format": answer},
        "store": False,
    }
    if player.effort:
        body["reasoning"] = {"effort": player.effort}
    return body


def read(body: Json) -> Reply:
    status = body["status"]
    if status not in ("completed", "incomplete"):
        detail = f"{status} {body.get('error')}"
        raise Fault("The provider failed to answer. Give it some time.", detail, retry_after=0)
    messages = [item for item in body["output"] if item["type"] == "message"]
    parts = [part for message in messages for part in message["content"]]
    stop_reason = (body.get("incomplete_details") or {}).get("reason") or status
    ending: Ending = "finished" if status == "completed" else "cut_off"
    if stop_reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
        ending = "refused"
    return Reply(
        text="".join(part.get("text") or part.get("refusal") or "" for part in parts),
        ending=ending,
        stop_reason=str(stop_reason),
        answered_by=str(body.get("model") or ""),
        usage=_usage(body["usage"]) if body.get("usage") else None,
    )


def _usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details") or {}
    read, written = (details.get(name) or 0 for name in ("cached_tokens", "cache_write_tokens"))
    return Usage(usage["input_tokens"], usage["output_tokens"], read, written)
