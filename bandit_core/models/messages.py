"""A request, its reply, and the record of the two, in terms that every provider shares."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import pydantic
from pydantic import Field

from bandit_core.models.dialect import Dialect
from bandit_core.prompts.prompt import Message
from bandit_core.settings import Json

Ending = Literal["finished", "refused", "cut_off"]
CODE_OUTCOMES = ("code_ran", "code_failed")
OUTSIDE_OUTCOMES = ("pulled", "bad_arm", "bad_answer", *CODE_OUTCOMES)
MOST_TOKENS = 10**9
Tokens = Annotated[int, Field(ge=0, le=MOST_TOKENS)]


def now() -> str:
    """The time in UTC, as ISO text to the millisecond."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


# What is built from a server's reply is checked as it is built.
@pydantic.dataclasses.dataclass(frozen=True)
class ToolUse:
    """A model's call of one tool and, once that is answered, its outcome and result."""

    id: str
    name: str
    arguments: str  # JSON, if the model wrote it well
    outcome: str = ""  # pulled, bad_machine, code_ran, code_failed or not_run
    result: str = ""

    @property
    def ran_code(self) -> bool:
        return self.outcome in CODE_OUTCOMES

    @property
    def code(self) -> str:
        """The code that it ran, or its raw arguments if it ran none."""
        return str(json.loads(self.arguments)["code"]) if self.ran_code else self.arguments


@pydantic.dataclasses.dataclass(frozen=True)
class Usage:
    """The token counts of a call, or of several together."""

    input_tokens: Tokens  # cached ones included
    output_tokens: Tokens  # thinking included
    cache_read_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0


@pydantic.dataclasses.dataclass(frozen=True)
class Reply:
    """A model's reply, read from its provider's own format."""

    text: str
    tool_uses: tuple[ToolUse, ...]
    native: Any  # the provider's own form of the answer, to send back in a later turn
    ending: Ending
    stop_reason: str  # the provider's own word for the ending
    reasoning: str = ""  # from fields and parts of its own
    answer: str | None = None  # where only this much of the text is the answer
    doubtful: bool = False  # the stop reason is unknown, and may mean that the server failed


@dataclass(frozen=True)
class Call:
    """The record of one attempt to get an answer.

    In a conversation it holds only what is new, so the store grows linearly.
    """

    round: int  # the next to be played when it was made
    prompt: str
    outcome: str  # "failed" where no answer came, and "trial" where it only tested the server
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
    judge: int = 1  # the version that read the answer
    sent: str = ""  # the request, as `models.sent` writes it; empty where none was recorded
    reasoning: str = ""  # what the model thought before it answered, as far as it is shown
    dialect: str = ""  # how the request was adapted to its server, as `Dialect.text`
    probabilities: str = ""  # by label, as JSON, where `arm` was drawn from the model's own
    host: str = ""  # who served it, where a router says

    @property
    def is_an_answer(self) -> bool:
        """Whether it counts as the player's answer, being neither a failure nor a trial."""
        return self.outcome not in ("failed", "trial")

    @property
    def ai_generated(self) -> bool:
        """Whether its answer, reason and reasoning are known to be a model's.

        Of an outside agent's, nothing is known.
        """
        return self.outcome not in ("failed", *OUTSIDE_OUTCOMES) and not self.error


@dataclass(frozen=True)
class Request(Message):
    """What is sent to a model: the message, any conversation so far, and the dialect to use."""

    # A local server is made to use a tool when urged; some hosted models reject that.
    tool_choice: Literal["auto", "urged", "none"] = "auto"
    history: tuple[Call, ...] = ()
    conversation: int | None = None
    dialect: Dialect = field(default_factory=Dialect)


def user_message(text: str) -> list[Json]:
    """A list of one user message, in the form that every provider takes; empty for no text."""
    return [{"role": "user", "content": text}] if text else []
