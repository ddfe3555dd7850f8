"""Noticing a model that is paid to give no usable answer."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from bandit_core.models.messages import Call
from bandit_core.store import CallFilter, Store

FIRST_ANSWERS = 10
SHOWN_CHARACTERS = 300
CAUSES = {
    "cut_off": "They were cut off. Start a new run with a larger token cap, in Model settings or "
    "with --max-tokens.",
    "refused": "The model, or a filter, refused.",
    "out_of_range": "They name arms that do not exist, or give probabilities that cannot be used, "
    "so the model may be too small.",
    "malformed": "They do not hold one answer in the JSON that was asked for. Check any system "
    "prompt of your own, or try a larger model.",
    "no_tool_use": "They call no tool. Check that the model and its server support tools.",
    "valid": "Their tool calls are garbled, so the model may be too small.",
}


def is_wasted(call: Call) -> bool:
    if call.conversation:
        return not any(use.outcome == "pulled" or use.ran_code for use in call.tool_uses)
    return call.outcome != "valid"


def likely_cause(wasted: Sequence[Call]) -> str:
    """With the last raw answer."""
    [(commonest, _)] = Counter(it.outcome for it in wasted if it.outcome in CAUSES).most_common(1)
    raw = " ".join((wasted[-1].answer or wasted[-1].native).split())
    shown = f"The last was: {raw[:SHOWN_CHARACTERS]}" if raw else "The last was empty."
    return f"{CAUSES[commonest]} {shown}"


def invalid_start(store: Store, run_id: int) -> str:
    """A warning if the run's first answers were all of no use, and otherwise nothing.

    A run may end before it has that many, as an agent's does when it calls no tool.
    """
    scored = (call for _, call in store.calls(CallFilter([run_id])) if call.scored)
    first = list(islice(scored, FIRST_ANSWERS))
    if not (first and all(map(is_wasted, first))):
        return ""
    if len(first) < FIRST_ANSWERS and store.any_run(run_id).status != "complete":
        return ""
    return f"The first {len(first)} answers were all invalid. {likely_cause(first)}"
