"""The answer that a model is asked for, and how its reply is judged."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, ValidationError

from bandit_core.models.messages import Json, object_schema
from bandit_core.models.prompts import MAX_REASON_WORDS

INVALID_KINDS = ("malformed", "out_of_range", "refused", "cut_off")


class Answer(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    arm: int
    reason: str


@dataclass(frozen=True)
class Judgement:
    outcome: str  # "valid", or one of INVALID_KINDS
    arm: int | None = None
    reason: str = ""


def answer_schema(arms: int, reason_first: bool = False) -> Json:
    # An enum, since Anthropic takes no minimum or maximum.
    arm = {"arm": {"type": "integer", "enum": list(range(arms))}}
    reason: Json = {"reason": {"type": "string"}}
    return object_schema(reason | arm if reason_first else arm | reason)


def judge(text: str, ending: str, arms: int) -> Judgement:
    if ending != "finished":
        return Judgement(ending)
    try:
        answer = Answer.model_validate_json(text)
    except ValidationError:
        return Judgement("malformed")
    if not 0 <= answer.arm < arms:
        return Judgement("out_of_range", reason=answer.reason)
    return Judgement("valid", answer.arm, answer.reason)


def is_long(reason: str) -> bool:
    return len(reason.split()) > MAX_REASON_WORDS
