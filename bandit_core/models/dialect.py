"""The form of request that a server accepts, and the search for it by trial."""

import json
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any

from bandit_core.settings import Json

# Each way of asking, from the best to the plainest.
LADDERS: dict[str, tuple[Any, ...]] = {
    "cap": (None, 16_000, 4_096, 1_024),
    "answer": ("schema", "plain schema", "json", "text"),
    "tool_choice": ("forced", "unforced", "unsaid"),
    "turns": ("as played", "alternating"),
}
SYSTEMS = ("own turn", "folded")  # the second puts the system prompt in the first message
CAP_NAMES = ("max_tokens", "max_completion_tokens")
HISTORIES = ("whole", "bare")  # the second has only the standard fields


@dataclass(frozen=True)
class Dialect:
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
        """How it differs from the usual request."""
        return {name: it for name, it in vars(self).items() if it != getattr(Dialect, name)}

    @property
    def text(self) -> str:
        return json.dumps(self.steps) if self.steps else ""

    @classmethod
    def read(cls, text: str) -> "Dialect":
        return cls(**json.loads(text or "{}"))


def is_dialect(text: str) -> bool:
    allowed = LADDERS | {"cap_name": CAP_NAMES, "history": HISTORIES}
    allowed |= {"system": SYSTEMS, "stream": ("off",)}
    try:
        return all(step in allowed[name] for name, step in Dialect.read(text).steps.items())
    except (ValueError, TypeError, RecursionError):
        return False


Search = Generator[Dialect, bool, Dialect | None]


def search(
    failed: Dialect, body_of: Callable[[Dialect], Json], surely: bool, answered: bool
) -> Search:
    """Yields a dialect to try, and is told if it worked. Gives the best that does, if any.

    It finds the plainest request that works, and climbs back one ladder at a time, so several
    habits at once take few more calls than one. No body is tried twice, except the one that
    `failed` if that was not `surely` its fault.
    """
    known = {json.dumps(body_of(failed)): False} if surely else {}

    def works(dialect: Dialect) -> Generator[Dialect, bool, bool]:
        if (body := json.dumps(body_of(dialect))) not in known:
            known[body] = yield dialect
        return known[body]

    plainest = replace(failed, **{name: steps[-1] for name, steps in LADDERS.items()})
    # A server wants one or the other of these, so neither is the plainer.
    # Few servers lack a system turn, so the others pay for no trial of folding it.
    starts = [
        replace(plainest, system=system, history=history, cap_name=name)
        for system in dict.fromkeys([failed.system, *SYSTEMS])
        for history in dict.fromkeys([failed.history, *HISTORIES])
        for name in dict.fromkeys([failed.cap_name, *CAP_NAMES])
    ]
    if answered:  # its token cap has worked, so that is seldom the cause
        starts.insert(0, replace(plainest, cap=failed.cap))
    for found in starts:
        if (yield from works(found)):
            break
    else:
        return None
    if (yield from works(failed)):
        return failed
    for name, steps in LADDERS.items():
        for step in steps[steps.index(getattr(failed, name)) :]:
            if (yield from works(better := replace(found, **{name: step}))):
                found = better
                break
    return found
