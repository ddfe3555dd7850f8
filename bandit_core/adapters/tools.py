"""What the doors that play through tools have in common."""

from typing import Annotated, Any

from pydantic import WithJsonSchema

from bandit_core.play.outside import MAX_REASON

# Checked by the run and not by the door, so that every bad arm is counted.
Arm = Annotated[Any, WithJsonSchema({"type": "integer"})]

HOW_TO_PLAY = "Call the pull tool once a round, until the episode is over."
PULL = (
    "Pull one arm, and get what you can see afterwards. You may give a reason of up to "
    f"{MAX_REASON:,} characters. If you give the round's number, a repeated request plays once."
)
