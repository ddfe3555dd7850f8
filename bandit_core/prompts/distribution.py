"""An answer that gives each arm a probability. The arm is then drawn for the model."""

import json
import math
import re

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from bandit_core.prompts.judges import JUDGES, Judgement
from bandit_core.prompts.thinking import FLAT_OBJECT, split_thinking


class Distribution(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    probabilities: list[float]
    reason: str


def judge_distribution(text: str, ending: str, arms: int, draw: float) -> Judgement:
    """Read as judge 2 reads an arm. `draw` is uniform between 0 and 1."""
    if ending != "finished":
        return Judgement(ending)
    answers = _answers_in(text)
    if len({repr(answer.probabilities) for answer in answers}) != 1:
        return Judgement("malformed")
    weights, reason = answers[0].probabilities, answers[0].reason
    if (
        len(weights) != arms
        or not all(it >= 0 for it in weights)
        or not 0 < sum(weights) < math.inf
    ):
        return Judgement("out_of_range", reason=reason)
    bounds = np.cumsum(weights)
    arm = int(np.searchsorted(bounds / bounds[-1], draw, side="right"))
    shares = [round(weight / sum(weights), 9) for weight in weights]
    return Judgement("valid", arm, reason, json.dumps(shares))


def holds_an_answer(judge: int, text: str, ending: str) -> bool:
    """Of either kind, whether or not it is in range."""
    return JUDGES[judge](text, ending, 0).outcome != "malformed" or bool(_answers_in(text))


def _answers_in(text: str) -> list[Distribution]:
    answers = []
    for found in re.findall(FLAT_OBJECT, split_thinking(text)[1]):
        try:
            answers.append(Distribution.model_validate_json(found))
        except ValidationError:
            continue
    return answers
