"""A request, its reply, and the record of the two, in terms that every provider shares."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

Json = dict[str, Any]
Ending = Literal["finished", "refused", "cut_off"]
Tokens = Annotated[int, Field(ge=0, le=10**9)]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: Json  # each one's schema, by name

    @property
    def schema(self) -> Json:
        return object_schema(self.arguments)


def object_schema(properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


# What is built from a server's reply is checked as it is built.
@pydantic.dataclasses.dataclass(frozen=True)
class ToolUse:
    id: str
    name: str
    arguments: str  # JSON, if the model wrote it well
    outcome: str = ""  # pulled, bad_machine, code_ran, code_failed or not_run
    result: str = ""

    @property
    def ran_code(self) -> bool:
        return self.outcome in ("code_ran", "code_failed")


@pydantic.dataclasses.dataclass(frozen=True)
class Usage:
    input_tokens: Tokens  # cached ones included
    output_tokens: Tokens  # thinking included
    cache_read_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0


@pydantic.dataclasses.dataclass(frozen=True)
class Reply:
    text: str
    tool_uses: tuple[ToolUse, ...]
    native: Any  # the provider's own form of the answer, to send back in a later turn
    ending: Ending
    stop_reason: str  # the provider's own word for the ending


@dataclass(frozen=True)
class Call:
    """One attempt. In a conversation it holds only what is new, so the store grows linearly."""

    round: int  # the next to be played when it was made
    prompt: str
    outcome: str  # "failed" where no answer came
    latency_s: float
    answer: str = ""
    ending: str = ""
    stop_reason: str = ""
    arm: int | None = None  # the model's own choice, where it was valid
    reason: str = ""
    error: str = ""
    answered_by: str = ""  # the model id that the provider reports
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost_usd: float | None = None
    conversation: int | None = None  # from 1; None for a stateless call
    native: str = ""  # as JSON; only in a conversation
    tool_uses: tuple[ToolUse, ...] = ()
    at: str = field(default_factory=now)
    number: int = 0  # within its run, from 1; the store gives it


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str  # empty where the tools' results are all that is new
    schema: Json | None = None
    tools: tuple[Tool, ...] = ()
    # A local server is made to use a tool when urged; some hosted models reject that.
    tool_choice: Literal["auto", "urged", "none"] = "auto"
    history: tuple[Call, ...] = ()
    conversation: int | None = None


def user_message(text: str) -> list[Json]:
    """The same for every provider; none for an empty text."""
    return [{"role": "user", "content": text}] if text else []
