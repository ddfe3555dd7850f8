"""The form of request that a server accepts, and the search for it by trial."""

import json
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from bandit_core.settings import Json

# Each way of asking, from the best to the plainest.
LADDERS: dict[str, tuple[Any, ...]] = {
    "cap": (None, 16_000, 4_096, 1_024),
    "answer": ("schema", "plain schema", "json", "text"),
    "tool_choice": ("forced", "unforced", "unsaid"),
    "turns": ("as played", "alternating"),
}
GLIMPSE = 64  # the token cap of a trial that only shows whether the model begins by thinking
# A server wants one or the other of each of these, so neither is the plainer.
EITHER: dict[str, tuple[Any, ...]] = {
    "system": ("own turn", "folded"),  # the second is at the start of the first message
    "history": ("whole", "bare"),  # the second has only the standard fields
    "cap_name": ("max_tokens", "max_completion_tokens"),
}


@dataclass(frozen=True)
class Dialect:
    """The form of request that one server accepts. The defaults are the usual request."""

    cap: int | None = None  # on an answer's tokens, where the player's own is too high
    answer: str = "schema"
    tool_choice: str = "forced"
    turns: str = "as played"
    cap_name: str = "max_tokens"
    history: str = "whole"
    system: str = "own turn"
    stream: str = "unsaid"  # or "off", for a server that streams unless it is told not to

    @property
    def steps(self) -> Json:
        """The fields in which it differs from the usual request."""
        return {name: step for name, step in vars(self).items() if step != getattr(Dialect, name)}

    @property
    def text(self) -> str:
        """Its `steps` as JSON, for storing, or "" if there are none."""
        return json.dumps(self.steps) if self.steps else ""

    @classmethod
    def read(cls, text: str) -> "Dialect":
        """Parse what `text` wrote."""
        return cls(**json.loads(text or "{}"))


def is_dialect(text: str) -> bool:
    """Whether the text is a stored dialect with only known fields and values."""
    allowed = LADDERS | EITHER | {"stream": ("off",), "cap": (*LADDERS["cap"], GLIMPSE)}
    try:
        return all(step in allowed[name] for name, step in Dialect.read(text).steps.items())
    except (ValueError, TypeError, RecursionError):
        return False


Search = Generator[Dialect, bool, Dialect | None]


def search(
    failed: Dialect, body_of: Callable[[Dialect], Json], surely: bool, answered: bool
) -> Search:
    """Search for the best dialect that works, and return it, or None.

    It yields each dialect to try, and is sent whether that worked. It finds the plainest request
    that works, and climbs back one ladder at a time, so several habits at once take few more calls
    than one. No body is tried twice, except the one that `failed` if that was not `surely` its
    fault.
    """
    known = {json.dumps(body_of(failed)): False} if surely else {}

    def works(dialect: Dialect) -> Generator[Dialect, bool, bool]:
        if (body := json.dumps(body_of(dialect))) not in known:
            known[body] = yield dialect
        return known[body]

    plainest = replace(failed, **{name: steps[-1] for name, steps in LADDERS.items()})
    forms = (dict(zip(EITHER, choices, strict=True)) for choices in product(*EITHER.values()))
    starts = [replace(plainest, **form) for form in forms]
    starts.sort(
        key=lambda start: sum(getattr(start, name) != getattr(failed, name) for name in EITHER)
    )
    if answered:  # its token cap has worked, so that is seldom the cause
        starts.insert(0, replace(plainest, cap=failed.cap))
    for found in starts:
        if (yield from works(found)):
            break
    else:
        return None
    # The failure may have been a passing one, unless the server has no system turn.
    if found.system == failed.system and (yield from works(failed)):
        return failed
    for name, steps in LADDERS.items():
        for step in steps[steps.index(getattr(failed, name)) :]:
            if (yield from works(better := replace(found, **{name: step}))):
                found = better
                break
    return found
