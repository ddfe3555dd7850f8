"""The reward for a model's answer to a row of the data set."""

from collections.abc import Mapping, Sequence, Sized

from bandit_core.errors import InputError
from bandit_core.prompts.judges import JUDGES, LATEST_JUDGE

INVALID_PENALTY = 1.0  # clicks, beyond the cost of the worst arm

Completion = str | Sequence[Mapping[str, object]]


def reward(
    completions: Sequence[Completion], costs: Sequence[Sequence[float]], **ignored: object
) -> list[float]:
    """Score each completion: minus the cost of the arm that it chooses, in expected clicks.

    A completion is a text, or a list of messages that ends with the answer. `costs` has each
    one's row of the data set. An invalid answer gets less than any arm.
    """
    if len(costs) != len(completions) or not all(isinstance(row, Sized) for row in costs):
        raise InputError("costs: give one list of the arms' costs for each completion.")
    rewards = []
    for completion, by_arm in zip(completions, costs, strict=True):
        arm = JUDGES[LATEST_JUDGE](_text_of(completion), "finished", len(by_arm)).arm
        cost = max(by_arm) + INVALID_PENALTY if arm is None else by_arm[arm]
        rewards.append(0.0 - cost)
    return rewards


def _text_of(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    content = completion[-1].get("content") if completion else None
    return content if isinstance(content, str) else ""
