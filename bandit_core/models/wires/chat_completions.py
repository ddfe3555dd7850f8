"""Any OpenAI-compatible server, by Chat Completions: there alone llama.cpp enforces a schema."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import httpx2
from pydantic_core import from_json

from bandit_core.models.dialect import Dialect
from bandit_core.models.endpoint import Model
from bandit_core.models.exchange import UNREADABLE
from bandit_core.models.faults import Fault, fault_within
from bandit_core.models.messages import Call, Ending, Reply, Request, ToolUse, Usage, user_message
from bandit_core.models.wires.openai_responses import function, make_sdk, sender
from bandit_core.prompts.prompt import object_schema, without_lengths
from bandit_core.settings import Json

MAX_REASON_CHARACTERS = 120  # keeps a small model from running on
NO_REPLY = "(no reply)"  # stands for the model, where a server wants a turn that it did not take
REASONING = ("reasoning", "reasoning_content", "thinking")
# How servers name the tokens that were read from their cache, and those written to it.
READS = ("cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens")
WRITES = ("cache_write_tokens", "cache_creation_input_tokens", "cache_creation_tokens")
# The fields of an answer that go back beside its text and tool calls. None is all of them.
HISTORY = {"whole": None, "bare": (), "unrecorded": ("reasoning", "reasoning_content")}

# Stop reasons, by how servers spell them. Any other is doubtful.
FINISHED = (
    r"(none|stop|stop_sequence|eos(_token)?|end(_turn)?|completed?|done|tool_calls?|function_call)?"
)
GARBLED = r".*(malformed|unparsed)_(function|tool)_call"
ENDINGS: dict[Ending, str] = {
    "finished": f"{FINISHED}|{GARBLED}",
    "cut_off": r".*(length|max_\w*tokens|token_limit).*",
    "refused": r".*(content_filter|safety|refusal|recitation|prohibited).*",
}
BROKEN_OFF = r".*(error|abort|cancel|resource|timeout|overload).*"
# How servers say that they could not parse the model's output, as against our request.
UNPARSED = re.compile(
    r"tool_use_failed|failed_generation|json_validate_failed|peg-\w+ format|"
    r"(generated|produced) an? (invalid|malformed) (tool|function)|"
    r"(failed to parse|error parsing|could not parse|unable to parse)(?![^.:\"]{0,30}("
    r"request|body|schema|grammar|template|messages|tools\b|tool_choice|parameter|upstream|auth))",
    re.I,
)
UNPARSED_STATUSES = (200, 400, 422, 500)


def connect(base_url: str, key: str, http: httpx2.Client) -> Callable[[Json], httpx2.Response]:
    """Make a function that posts a body to the API and returns the response, even an error."""
    post = sender(make_sdk(base_url, key, http), "/chat/completions")
    return lambda body: _with_the_models_failure_as_its_answer(post(body), "tools" in body)


def _with_the_models_failure_as_its_answer(
    response: httpx2.Response, tools: bool
) -> httpx2.Response:
    """Turn a server's error at parsing the model's output into a reply that holds that output.

    It is the model's turn, and no fault to try again. Any other response is left as it is.
    """
    answered = response.is_success and b'"choices"' in response.content
    if answered or response.status_code not in UNPARSED_STATUSES:
        return response
    if not (sign := UNPARSED.search(response.text)) or (sign.lastindex and not tools):
        return response
    written = ""
    with suppress(*UNREADABLE):
        written = str(response.json()["error"]["failed_generation"])
    choice = {"message": {"content": written}, "finish_reason": "unparsed_tool_call"}
    return httpx2.Response(200, content=json.dumps({"choices": [choice]}), request=response.request)


def write(model: Model, request: Request) -> Json:
    """The request as a JSON body for this API, in the request's dialect."""
    dialect = request.dialect
    past = [message for call in request.history for message in _messages(call, dialect)]
    messages = [{"role": "system", "content": request.system}, *past, *user_message(request.prompt)]
    if dialect.system == "folded":  # into the first of the user's turns, which always comes next
        messages[:2] = user_message(f"{request.system}\n\n{messages[1]['content']}")
    body: Json = {
        "model": model.model,
        dialect.cap_name: model.max_tokens,
        "messages": list(_alternating(messages)) if dialect.turns == "alternating" else messages,
    }
    if model.effort:
        body["reasoning_effort"] = model.effort
    if model.temperature is not None:
        body["temperature"] = model.temperature
    if request.schema:
        body["response_format"] = _response_format(request.schema, request.brief, dialect)
    if request.tools:
        body["tools"] = [{"type": "function", "function": function(t)} for t in request.tools]
        urged = "required" if dialect.tool_choice == "forced" else "auto"
        if dialect.tool_choice != "unsaid":
            body["tool_choice"] = urged if request.tool_choice == "urged" else request.tool_choice
    return body


def _response_format(schema: Json, brief: bool, dialect: Dialect) -> Json:
    """The `response_format` field, as strict as the dialect allows. `brief` limits the reason."""
    if dialect.answer == "json":
        return {"type": "json_object"}
    if dialect.answer != "schema":
        schema = without_lengths(schema)
    elif brief:
        reason = {"type": "string", "maxLength": MAX_REASON_CHARACTERS}
        schema = object_schema(schema["properties"] | {"reason": reason})
    answer = {"name": "answer", "strict": True, "schema": schema}
    return {"type": "json_schema", "json_schema": answer}


def _messages(call: Call, dialect: Dialect) -> Iterator[Json]:
    """An earlier call as messages of the history: its prompt, answer and tool results."""
    yield from user_message(call.prompt)
    native = json.loads(call.native or "{}")
    kept = HISTORY[dialect.history]
    # A server may refuse its own nulls and empty lists.
    message = {
        name: value for name, value in native.items() if value and (kept is None or name in kept)
    }
    message |= {"role": "assistant", "content": message.get("content", call.answer)}
    if call.tool_uses:
        written = native["tool_calls"] if kept is None else [{}] * len(call.tool_uses)
        message["tool_calls"] = list(map(_tool_call, call.tool_uses, written))
    yield message
    for use in call.tool_uses:
        yield {"role": "tool", "tool_call_id": use.id, "content": use.result}


def _tool_call(use: ToolUse, written: Any) -> Json:
    """An earlier tool call as it is sent back, with "{}" in place of broken arguments.

    Servers refuse a history with broken arguments, which would let a model stop its run.
    """
    try:
        whole = isinstance(from_json(use.arguments, allow_inf_nan=False), dict)
    except ValueError:
        whole = False
    called = {"name": use.name, "arguments": use.arguments if whole else "{}"}
    own = _as_object(written)
    return own | {
        "type": "function",
        "id": use.id,
        "function": _as_object(own.get("function")) | called,
    }


def _alternating(messages: Sequence[Json]) -> Iterator[Json]:
    """The messages, with a stand-in for each turn of the model's that is empty or missing.

    One is missing where a user's turn comes straight after a tool's.
    """
    before = ""
    for message in messages:
        if (before, message["role"]) == ("tool", "user"):
            yield {"role": "assistant", "content": NO_REPLY}
        said = message.get("tool_calls") or str(message["content"]).strip()
        yield message if said or message["role"] != "assistant" else message | {"content": NO_REPLY}
        before = message["role"]


def read(body: Json) -> Reply:
    """Parse a response's body into a Reply. Raises a Fault if the server failed or broke off."""
    choice = body["choices"][0]
    message = _as_object(choice.get("message"))
    stop_reason = str(choice.get("finish_reason"))
    ending = next(
        (kind for kind in ENDINGS if re.fullmatch(ENDINGS[kind], stop_reason, re.I)), None
    )
    if choice.get("error"):
        raise fault_within(choice["error"])
    if not ending and re.fullmatch(BROKEN_OFF, stop_reason, re.I):
        raise Fault("The server broke off its answer. Give it some time.", stop_reason, 0)
    if not message and stop_reason == "None":
        raise LookupError("a choice with neither a message nor an ending")
    thought = [_text(message[name]) for name in REASONING if message.get(name)]
    thought += [_text(part) for part in _parts(message) if _is_thinking(part)]
    text, uses = unpack(message)
    return Reply(
        text,
        uses,
        message,
        "refused" if message.get("refusal") else ending or "finished",
        stop_reason,
        reasoning="\n".join(dict.fromkeys(thought)) or _text(message.get("reasoning_details")),
        doubtful=not ending or (stop_reason == "None" and not (text or uses or thought)),
    )


def unpack(message: Json) -> tuple[str, tuple[ToolUse, ...]]:
    """The text, without its thinking parts, and the tool calls in an answer's message."""
    uses = []
    for index, use in enumerate(map(_as_object, _as_list(message.get("tool_calls")))):
        name, arguments = map(_as_object(use.get("function")).get, ("name", "arguments"))
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        uses.append(ToolUse(str(use.get("id") or f"call_{index}"), str(name or ""), written))
    said = "".join(_text(part) for part in _parts(message) if not _is_thinking(part))
    return _text(message.get("refusal")) or said, tuple(uses)


def _parts(message: Json) -> list[Any]:
    """The message's content, always as a list."""
    content = message.get("content")
    return content if isinstance(content, list) else [content]


def _is_thinking(part: Any) -> bool:
    part = _as_object(part)
    return bool(part.get("thought") or re.search("think|reason", str(part.get("type"))))


def _text(part: Any) -> str:
    """The words in a part, however deep a server has put them."""
    if isinstance(part, list):
        return "".join(map(_text, part))
    if isinstance(part, dict):
        inner = [part[name] for name in ("text", "summary", *REASONING) if name in part]
        return _text(inner) if inner or "type" in part else json.dumps(part)
    return "" if part is None else str(part)


def _as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def usage(counts: Json) -> Usage:
    """Read the reply's token counts, with thinking as output. Raises if one is missing.

    Some servers count thinking only in the total, or only in the details. It is billed.
    """
    sent, said, total = (counts.get(f"{kind}_tokens") for kind in ("prompt", "completion", "total"))
    thought = _as_object(counts.get("completion_tokens_details")).get("reasoning_tokens") or 0
    details = counts | _as_object(counts.get("prompt_tokens_details"))
    read, written = (next(filter(None, map(details.get, names)), 0) for names in (READS, WRITES))
    if not sent:
        raise ValueError("with no count of the input, the rest cannot be told apart")
    if total:
        said = max(said or 0, total - sent)
    if not said:
        raise ValueError("nothing counts the output")
    if read + written > sent:  # a gateway to Anthropic may count them apart, as Anthropic does
        sent += read + written
    return Usage(sent, said + thought if thought > said else said, read, written)
