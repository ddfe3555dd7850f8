"""How a reply is read. A call records its judge's version, so a released judge never changes."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, ValidationError

MAX_REASON_WORDS = 12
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


def strictly(text: str, ending: str, arms: int) -> Judgement:
    """The whole reply must be the answer."""
    if ending != "finished":
        return Judgement(ending)
    try:
        answer = Answer.model_validate_json(text)
    except ValidationError:
        return Judgement("malformed")
    if not 0 <= answer.arm < arms:
        return Judgement("out_of_range", reason=answer.reason)
    return Judgement("valid", answer.arm, answer.reason)


JUDGES: dict[int, Callable[[str, str, int], Judgement]] = {1: strictly}
LATEST_JUDGE = max(JUDGES)


def is_long(reason: str) -> bool:
    return len(reason.split()) > MAX_REASON_WORDS
