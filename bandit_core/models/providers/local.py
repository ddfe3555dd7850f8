"""Any OpenAI-compatible server, by Chat Completions: there alone llama.cpp enforces a schema."""

import json
from collections.abc import Callable, Iterator

import httpx2

from bandit_core.models.faults import Fault
from bandit_core.models.messages import (
    Call,
    Ending,
    Json,
    Reply,
    Request,
    ToolUse,
    Usage,
    object_schema,
    user_message,
)
from bandit_core.models.player import Model
from bandit_core.models.providers.openai import function, make_sdk, sender

ENDINGS: dict[str, Ending] = {"content_filter": "refused", "length": "cut_off"}
# How llama.cpp and Ollama fail on a garbled tool call. That is the model's turn, and no fault.
UNPARSED = ("Failed to parse input at pos", "error parsing tool call")
TOOL_CHOICES = {"auto": "auto", "urged": "required", "none": "none"}
MAX_REASON_CHARACTERS = 120  # keeps a small model from running on


def connect(base_url: str, key: str, http: httpx2.Client) -> Callable[[Json], httpx2.Response]:
    post = sender(make_sdk(base_url, key, http), "/chat/completions")

    def send(body: Json) -> httpx2.Response:
        response = post(body)
        if (
            "tools" in body
            and response.is_server_error
            and any(sign in response.text for sign in UNPARSED)
        ):
            choice = {"message": {"content": ""}, "finish_reason": "unparsed_tool_call"}
            return httpx2.Response(200, json={"choices": [choice]})
        return response

    return send


def write(model: Model, request: Request) -> Json:
    system = {"role": "system", "content": request.system}
    past = [message for call in request.history for message in _messages(call)]
    body: Json = {
        "model": model.model,
        "max_tokens": model.max_tokens,
        "messages": [system, *past, *user_message(request.prompt)],
    }
    if model.effort:
        body["reasoning_effort"] = model.effort
    if request.schema:
        reason = {"type": "string", "maxLength": MAX_REASON_CHARACTERS}
        schema = object_schema(request.schema["properties"] | {"reason": reason})
        answer = {"name": "answer", "strict": True, "schema": schema}
        body["response_format"] = {"type": "json_schema", "json_schema": answer}
    if request.tools:
        body["tools"] = [{"type": "function", "function": function(t)} for t in request.tools]
        body["tool_choice"] = TOOL_CHOICES[request.tool_choice]
    return body


def _messages(call: Call) -> Iterator[Json]:
    yield from user_message(call.prompt)
    native = json.loads(call.native or "{}")
    message = {
        name: native[name] for name in ("reasoning", "reasoning_content") if native.get(name)
    }
    if call.tool_uses:
        message["tool_calls"] = [
            {
                "type": "function",
                "id": use.id,
                "function": {"name": use.name, "arguments": _object_or_empty(use.arguments)},
            }
            for use in call.tool_uses
        ]
    yield {"role": "assistant", "content": call.answer, **message}
    for use in call.tool_uses:
        yield {"role": "tool", "tool_call_id": use.id, "content": use.result}


def _object_or_empty(arguments: str) -> str:
    """Servers refuse a history with broken arguments, which would let a model stop its run."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except ValueError:
        return "{}"


def read(body: Json) -> Reply:
    message, stop_reason = body["choices"][0]["message"], body["choices"][0].get("finish_reason")
    if stop_reason in ("error", "abort"):
        raise Fault("The server broke off its answer. Check its log.", stop_reason, retry_after=0)
    ending = "refused" if message.get("refusal") else ENDINGS.get(stop_reason, "finished")
    return Reply(*unpack(message), message, ending, str(stop_reason))


def unpack(message: Json) -> tuple[str, tuple[ToolUse, ...]]:
    uses = []
    for index, use in enumerate(message.get("tool_calls") or []):
        name, arguments = use["function"].get("name"), use["function"].get("arguments")
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        uses.append(ToolUse(use.get("id") or f"call_{index}", name or "", written))
    return message.get("refusal") or message.get("content") or "", tuple(uses)


def usage(counts: Json) -> Usage:
    cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(counts["prompt_tokens"], counts["completion_tokens"], cached)
