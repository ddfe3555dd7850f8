"""Any OpenAI-compatible server, by Chat Completions: there alone llama.cpp enforces a schema."""

from collections.abc import Callable
from copy import deepcopy

import httpx2

from bandit_core.models.faults import Fault
from bandit_core.models.messages import Ending, Json, Reply, Request, Usage
from bandit_core.models.player import Player
from bandit_core.models.providers.openai import make_sdk, sender

ENDINGS: dict[str, Ending] = {"content_filter": "refused", "length": "cut_off"}
MAX_REASON_CHARACTERS = 120  # keeps a small model from running on


def connect(base_url: str, key: str, http: httpx2.Client) -> Callable[[Json], httpx2.Response]:
    return sender(make_sdk(base_url, key, http).chat.completions.with_raw_response.create)


def write(player: Player, request: Request) -> Json:
    schema = deepcopy(request.schema)
    schema["properties"]["reason"]["maxLength"] = MAX_REASON_CHARACTERS
    body: Json = {
        "model": player.model,
        "max_tokens": player.max_tokens,
        "messages": [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": True, "schema": schema},
        },
    }
    if player.effort:
        body["reasoning_effort"] = player.effort
    return body


def read(body: Json) -> Reply:
    message, stop_reason = body["choices"][0]["message"], body["choices"][0].get("finish_reason")
    if stop_reason in ("error", "abort"):
        raise Fault("The server broke off its answer. Check its log.", stop_reason, retry_after=0)
    return Reply(
        text=message.get("refusal") or message.get("content") or "",
        ending="refused" if message.get("refusal") else ENDINGS.get(stop_reason, "finished"),
        stop_reason=str(stop_reason),
        answered_by=str(body.get("model") or ""),
        usage=_usage(body["usage"]) if body.get("usage") else None,
    )


def _usage(usage: Json) -> Usage:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(usage["prompt_tokens"], usage["completion_tokens"], cached)
