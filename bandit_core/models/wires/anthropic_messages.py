"""Anthropic's Messages API."""

import json
from collections.abc import Callable, Iterator

import anthropic
import httpx2

from bandit_core.models.endpoint import Model
from bandit_core.models.messages import Call, Ending, Reply, Request, ToolUse, Usage, user_message
from bandit_core.prompts.prompt import without_lengths
from bandit_core.settings import Json

ENDINGS: dict[str, Ending] = {
    "refusal": "refused",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
}


def connect(base_url: str, key: str, http: httpx2.Client) -> Callable[[Json], httpx2.Response]:
    """Make a function that posts a body to the API and returns the response, even an error."""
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
            # Not `create`, which is slower.
            return sdk.post("/v1/messages", body=body, cast_to=httpx2.Response)
        except anthropic.APIStatusError as error:
            return error.response
        except anthropic.APIConnectionError as error:
            raise ConnectionError from error.__cause__

    return send


def write(model: Model, request: Request) -> Json:
    """The request as a JSON body for this API."""
    past = [message for call in request.history for message in _messages(call)]
    body: Json = {
        "model": model.model,
        "max_tokens": model.max_tokens,
        "system": request.system,
        "messages": [*past, *user_message(request.prompt)],
    }
    if model.temperature is not None:
        body["temperature"] = model.temperature
    output: Json = {"effort": model.effort} if model.effort else {}
    if request.schema:
        output["format"] = {"type": "json_schema", "schema": without_lengths(request.schema)}
    if output:
        body["output_config"] = output
    if request.tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in request.tools
        ]
        if request.tool_choice == "none":  # the conversation's last call: nothing to cache for
            body["tool_choice"] = {"type": "none"}
        else:
            body["cache_control"] = {"type": "ephemeral"}
    return body


def _messages(call: Call) -> Iterator[Json]:
    """An earlier call as messages of the history: its prompt, answer and tool results."""
    yield from user_message(call.prompt)
    if call.answer.strip() or call.tool_uses:  # an empty turn, or an empty text, is refused
        blocks = [block for block in json.loads(call.native) if block.get("text", "-").strip()]
        while blocks[-1]["type"].endswith("thinking"):  # and so is thinking that led nowhere
            blocks.pop()
        for use in (block for block in blocks if block["type"] == "tool_use"):
            if not isinstance(use["input"], dict):  # and arguments that are no object
                use["input"] = {}
        yield {"role": "assistant", "content": blocks}
    if call.tool_uses:
        results = [
            {"type": "tool_result", "tool_use_id": use.id, "content": use.result}
            for use in call.tool_uses
        ]
        yield {"role": "user", "content": results}


def read(body: Json) -> Reply:
    """Parse a response's body into a Reply."""
    native = body["content"]
    stop_reason = str(body["stop_reason"])
    thought = [block["thinking"] for block in native if block["type"] == "thinking"]
    texts = [block["text"] for block in native if block["type"] == "text"]
    # Text before the last block that holds an object is thinking aloud.
    last = max((index for index, text in enumerate(texts) if "{" in text), default=0)
    return Reply(
        *unpack(native),
        native,
        ENDINGS.get(stop_reason, "finished"),
        stop_reason,
        reasoning="\n".join([*thought, *texts[:last]]),
        answer="".join(texts[last:]),
    )


def unpack(blocks: list[Json]) -> tuple[str, tuple[ToolUse, ...]]:
    """The text and the tool calls in an answer's content blocks."""
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    uses = [block for block in blocks if block["type"] == "tool_use"]
    return text, tuple(ToolUse(use["id"], use["name"], json.dumps(use["input"])) for use in uses)


def usage(counts: Json) -> Usage:
    """Read the reply's token counts."""
    # Anthropic counts cached tokens apart from input_tokens.
    read, written = (counts.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
    return Usage(counts["input_tokens"] + read + written, counts["output_tokens"], read, written)
