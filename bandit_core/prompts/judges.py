"""How a reply is read. A call records its judge's version, so a released judge never changes."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, ValidationError

from bandit_core.prompts.thinking import FLAT_OBJECT, split_thinking

MAX_REASON_WORDS = 12
INVALID_KINDS = ("malformed", "out_of_range", "refused", "cut_off")


class Answer(BaseModel):
    """A model's answer that chooses one arm."""

    model_config = ConfigDict(strict=True, extra="forbid")

    arm: int
    reason: str


@dataclass(frozen=True)
class Judgement:
    """The result of reading a reply: its arm and reason, or why it is invalid."""

    outcome: str  # "valid", or one of INVALID_KINDS
    arm: int | None = None
    reason: str = ""
    probabilities: str = ""  # as JSON, where the arm was drawn from them


def strictly(text: str, ending: str, arms: int) -> Judgement:
    """Judge 1: read a reply that must be the JSON answer and nothing else.

    Any `ending` but "finished", such as "cut_off", becomes the outcome.
    """
    if ending != "finished":
        return Judgement(ending)
    try:
        answer = Answer.model_validate_json(text)
    except ValidationError:
        return Judgement("malformed")
    if not 0 <= answer.arm < arms:
        return Judgement("out_of_range", reason=answer.reason)
    return Judgement("valid", answer.arm, answer.reason)


def as_a_person_would(text: str, ending: str, arms: int) -> Judgement:
    """Judge 2: find the one answer in a reply, ignoring thinking, fences and other words."""
    if ending != "finished":
        return Judgement(ending)
    _, said = split_thinking(text)
    objects = {
        written: strictly(written, ending, arms) for written in re.findall(FLAT_OBJECT, said)
    }
    answers = {written: found for written, found in objects.items() if found.outcome != "malformed"}
    # An arm named outside an answer's reason is a second answer, however loosely it is written.
    rest = re.sub(FLAT_OBJECT, lambda match: "" if match[0] in answers else match[0], said)
    named = re.findall(r'"arm"\s*+:\s*+(-?\d+)', " ".join(answers))
    named += re.findall(r"""(?:["']arm["']|\{\s*+arm)\s*+:\s*+["']?(-?\d+)""", rest)
    if answers and len(set(named)) == 1:
        return next(iter(answers.values()))
    return Judgement("malformed")


JUDGES: dict[int, Callable[[str, str, int], Judgement]] = {1: strictly, 2: as_a_person_would}
LATEST_JUDGE = max(JUDGES)


def said_by(judge: int, text: str) -> str:
    """A reply without the thinking that this judge sets aside."""
    return text.strip() if judge == 1 else split_thinking(text)[1]


def is_long(reason: str) -> bool:
    """Whether a reason has more words than the prompt allows."""
    return len(reason.split()) > MAX_REASON_WORDS
