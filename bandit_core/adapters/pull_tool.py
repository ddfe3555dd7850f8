"""The pull tool's description and arguments, shared by the adapters that play through tools."""

import re
from typing import Annotated, Any

from pydantic import WithJsonSchema

from bandit_core.errors import InputError
from bandit_core.play.outside_run import MAX_REASON, OutsideRun
from bandit_core.prompts.tool_prompt import about_python

# Each schema has one plain type, since a client drops `anyOf` from Google's format. A number is
# checked by `pull_as_sent` and not by the door, so that every bad arm is counted.
Number = Annotated[Any, WithJsonSchema({"type": "integer"})]
Reason = Annotated[str | None, WithJsonSchema({"type": "string"})]

HOW_TO_PLAY = "Call the pull tool once a round, until the episode is over."
PULL = (
    "Pull one arm, and get what you can see afterwards. You may give a reason of up to "
    f"{MAX_REASON:,} characters. If you give the round's number, a repeated request plays once."
)


def opening(run: OutsideRun) -> str:
    """Write a run's first message: the rules, how to use the tools, and the first prompt.

    It is for an adapter whose tools are described before the run is known.
    """
    python = f"The python tool: {about_python(run.sandbox)}" if run.sandbox else ""
    return "\n\n".join(filter(None, [run.rules, HOW_TO_PLAY, python, run.prompt]))


def pull_as_sent(run: OutsideRun, arm: object, reason: str | None, round_: object) -> float:
    """Pull an arm from a tool call's raw arguments, and return the reward.

    Models write 3 as "3" or 3.0, and send null or "" for what they mean to leave out.
    """
    number = _whole(round_)
    if number is None and round_ not in (None, ""):
        raise InputError("round: give a whole number, or leave it out. Nothing was played.")
    chosen = _whole(arm)
    return run.pull(arm if chosen is None else chosen, reason or "", round=number)


def _whole(sent: object) -> int | None:
    """Read a value such as 3, "3" or 3.0 as an integer. Anything else gives None."""
    found = re.fullmatch(r"([+-]?[0-9]{1,18})(\.0*)?", str(sent).strip())
    return int(found[1]) if found else None
