"""OpenAI's Responses API."""

import json
from collections.abc import Callable, Iterator
from urllib.parse import parse_qsl

import httpx2
import openai

from bandit_core.models.endpoint import Model
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Call, Ending, Reply, Request, ToolUse, Usage, user_message
from bandit_core.prompts.prompt import Tool
from bandit_core.settings import Json


def make_sdk(base_url: str, key: str, http: httpx2.Client) -> openai.OpenAI:
    """An OpenAI client for this address, which makes no retries of its own."""
    # The SDK insists on a key, and would take OPENAI_API_KEY for a missing one.
    address, _, query = base_url.partition("?")
    return openai.OpenAI(
        api_key=key or "none",
        base_url=address,
        default_query=dict(parse_qsl(query)),
        default_headers={"api-key": key} if query and key else {},  # as Azure wants it
        http_client=http,
        timeout=http.timeout,
        max_retries=0,
    )


def sender(sdk: openai.OpenAI, route: str) -> Callable[[Json], httpx2.Response]:
    """Make a function that posts a body to `route` and returns the response, even an error."""

    def send(body: Json) -> httpx2.Response:
        try:
            # As `create` does, without its walk over a body that is already plain JSON.
            options: openai.RequestOptions = {"security": {"bearer_auth": True}}
            return sdk.post(route, body=body, cast_to=httpx2.Response, options=options)
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            raise ConnectionError from error.__cause__

    return send


def connect(base_url: str, key: str, http: httpx2.Client) -> Callable[[Json], httpx2.Response]:
    """Make a function that posts a body to the API and returns the response, even an error."""
    return sender(make_sdk(base_url, key, http), "/responses")


def write(model: Model, request: Request) -> Json:
    """The request as a JSON body for this API."""
    past = [item for call in request.history for item in _items(call)]
    body: Json = {
        "model": model.model,
        "max_output_tokens": model.max_tokens,
        "instructions": request.system,
        "input": [*past, *user_message(request.prompt)],
        "store": False,
    }
    if model.effort:
        body["reasoning"] = {"effort": model.effort}
    if model.temperature is not None:
        body["temperature"] = model.temperature
    if request.schema:
        answer = {"type": "json_schema", "name": "answer", "strict": True, "schema": request.schema}
        body["text"] = {"format": answer}
    if request.tools:
        body["tools"] = [
            {"type": "function", "strict": True, **function(tool)} for tool in request.tools
        ]
        body["tool_choice"] = "none" if request.tool_choice == "none" else "auto"
        body["include"] = ["reasoning.encrypted_content"]  # nothing is stored, so we carry it
    return body


def function(tool: Tool) -> Json:
    """The tool's name, description and parameters, as both of OpenAI's APIs take them."""
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema}


def _items(call: Call) -> Iterator[Json]:
    """An earlier call as items of the history: its prompt, answer and tool results."""
    yield from user_message(call.prompt)
    items = json.loads(call.native or "[]")
    while items and items[-1]["type"] == "reasoning":  # refused without the item that it led to
        items.pop()
    yield from items
    for use in call.tool_uses:
        yield {"type": "function_call_output", "call_id": use.id, "output": use.result}


def read(body: Json) -> Reply:
    """Parse a response's body into a Reply. Raises a Fault if the provider failed to answer."""
    status = body["status"]
    if status not in ("completed", "incomplete"):
        detail = f"{status} {body.get('error')}"
        raise Fault("The provider failed to answer. Give it some time.", detail, retry_after=0)
    native = body["output"]
    stop_reason = (body.get("incomplete_details") or {}).get("reason") or status
    ending: Ending = "finished" if status == "completed" else "cut_off"
    if stop_reason == "content_filter" or any(part["type"] == "refusal" for part in _parts(native)):
        ending = "refused"
    commentary = [item for item in native if item.get("phase") == "commentary"]
    thought = [
        str(part.get("text") or "")
        for item in native
        if item["type"] == "reasoning"
        for part in [*(item.get("summary") or []), *(item.get("content") or [])]
    ]
    return Reply(
        *unpack(native),
        native,
        ending,
        str(stop_reason),
        reasoning="\n".join([*thought, unpack(commentary)[0]]),
        answer=unpack([item for item in native if item not in commentary])[0],
    )


def unpack(items: list[Json]) -> tuple[str, tuple[ToolUse, ...]]:
    """The text and the tool calls in an answer's output items."""
    text = "".join(part.get("text") or part.get("refusal") or "" for part in _parts(items))
    uses = [item for item in items if item["type"] == "function_call"]
    return text, tuple(ToolUse(use["call_id"], use["name"], use["arguments"]) for use in uses)


def _parts(items: list[Json]) -> list[Json]:
    """The content parts of those items that are messages."""
    return [part for item in items if item["type"] == "message" for part in item["content"]]


def usage(counts: Json) -> Usage:
    """Read the reply's token counts."""
    details = counts.get("input_tokens_details") or {}
    read, written = (details.get(name) or 0 for name in ("cached_tokens", "cache_write_tokens"))
    return Usage(counts["input_tokens"], counts["output_tokens"], read, written)
