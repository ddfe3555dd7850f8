"""A request and its reply, in terms that every provider shares. Checked as they are built."""

from typing import Any, Literal

from pydantic import NonNegativeInt
from pydantic.dataclasses import dataclass

Json = dict[str, Any]
Ending = Literal["finished", "refused", "cut_off"]


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str
    schema: Json


@dataclass(frozen=True)
class Usage:
    input_tokens: NonNegativeInt  # cached ones included
    output_tokens: NonNegativeInt  # thinking included
    cache_read_tokens: NonNegativeInt = 0
    cache_write_tokens: NonNegativeInt = 0


@dataclass(frozen=True)
class Reply:
    text: str
    ending: Ending
    stop_reason: str  # the provider's own word for the ending
    answered_by: str  # the model id that the provider reports
    usage: Usage | None  # some servers report none
