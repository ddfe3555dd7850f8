"""An answer that gives each arm a number: a probability, or a guessed click rate."""

import json
import math
import re
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bandit_core.prompts.judges import JUDGES, Judgement
from bandit_core.prompts.thinking import FLAT_OBJECT, split_thinking


class Distribution(BaseModel):
    """A model's answer that gives each arm a probability."""

    model_config = ConfigDict(strict=True, extra="forbid")

    probabilities: list[float]
    reason: str


class Guesses(Distribution):
    """A model's answer that gives each arm a guessed click rate, under the key `rates`."""

    probabilities: list[float] = Field(alias="rates")


def judge_guesses(text: str, ending: str, arms: int) -> Judgement:
    """Read a reply that guesses each arm's rate. The judgement's arm is the highest guess.

    Only the guesses' proportions are used, so percentages will do.
    """
    found = judge_distribution(text, ending, arms, 0, Guesses)
    if found.outcome != "valid":
        return found
    return replace(found, arm=int(np.argmax(json.loads(found.probabilities))))


def judge_distribution(
    text: str, ending: str, arms: int, draw: float, kind: type[Distribution] = Distribution
) -> Judgement:
    """Read a reply that gives each arm a probability, and pick an arm by those.

    `draw`, uniform between 0 and 1, makes the pick. As with judge 2, thinking and words around the
    answer are set aside.
    """
    if ending != "finished":
        return Judgement(ending)
    answers = _answers_in(text, kind)
    if len({repr(answer.probabilities) for answer in answers}) != 1:
        return Judgement("malformed")
    weights, reason = answers[0].probabilities, answers[0].reason
    if (
        len(weights) != arms
        or not all(weight >= 0 for weight in weights)
        or not 0 < sum(weights) < math.inf
    ):
        return Judgement("out_of_range", reason=reason)
    bounds = np.cumsum(weights)
    arm = int(np.searchsorted(bounds / bounds[-1], draw, side="right"))
    shares = [round(weight / sum(weights), 9) for weight in weights]
    return Judgement("valid", arm, reason, json.dumps(shares))


def holds_an_answer(judge: int, text: str, ending: str) -> bool:
    """Whether a reply holds an answer of any kind, in range or not."""
    numbers = any(_answers_in(text, kind) for kind in (Distribution, Guesses))
    return JUDGES[judge](text, ending, 0).outcome != "malformed" or numbers


def _answers_in(text: str, kind: type[Distribution]) -> list[Distribution]:
    """Parse every JSON object of this kind in a reply, outside its thinking."""
    answers = []
    for found in re.findall(FLAT_OBJECT, split_thinking(text)[1]):
        try:
            answers.append(kind.model_validate_json(found))
        except ValidationError:
            continue
    return answers
