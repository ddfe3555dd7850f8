"""Anthropic's Messages API."""

from collections.abc import Callable

import anthropic
import httpx2

from bandit_core.models.messages import Ending, Json, Reply, Request, Usage
from bandit_core.models.player import Player

ENDINGS: dict[str, Ending] = {
    "refusal": "refused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
}


def connect(base_url: str, key: str, http: httpx2.Client) -> Callable[[Json], httpx2.Response]:
    sdk = anthropic.Anthropic(
        api_key=key,
        base_url=base_url,
        http_client=http,
        timeout=http.timeout,
        max_retries=0,
        open_telemetry=False,
    )

    def send(body: Json) -> httpx2.Response:
        try:
            return sdk.messages.with_raw_response.create(**body).http_response
        except anthropic.APIStatusError as error:
            return error.response
        except anthropic.APIConnectionError as error:
            raise ConnectionError(str(error.__cause__ or error)) from None

    return send


def write(player: Player, request: Request) -> Json:
    output: Json = {"format": {"type": "json_schema", "schema": request.schema}}
    if player.effort:
        output["effort"] = player.effort
    return {
        "model": player.model,
        "max_tokens": player.max_tokens,
        "system": request.system,
        "messages": [{"role": "user", "content": request.prompt}],
        "output_config": output,
    }


def read(body: Json) -> Reply:
    return Reply(
        text="".join(block["text"] for block in body["content"] if block["type"] == "text"),
        ending=ENDINGS.get(body["stop_reason"], "finished"),
        stop_reason=str(body["stop_reason"]),
        answered_by=str(body.get("model") or ""),
        usage=_usage(body["usage"]) if body.get("usage") else None,
    )


def _usage(usage: Json) -> Usage:
    # Anthropic counts cached tokens apart from input_tokens.
    read, written = (usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
    return Usage(usage["input_tokens"] + read + written, usage["output_tokens"], read, written)
