"""Noticing a model that is paid to give no usable answer."""

from collections import Counter
from collections.abc import Sequence

from bandit_core.models.messages import Call
from bandit_core.store import CallFilter, Store

STREAK = 10  # answers of no use in a row, after which a run is paused
SHOWN_CHARACTERS = 300
CAUSES = {
    "cut_off": "They were cut off. Start afresh with a larger token cap (--max-tokens).",
    "refused": "The model, or a filter, refused. Loosen any filter, or try another model.",
    "out_of_range": "They name arms that do not exist, or give probabilities that cannot be used, "
    "so the model may be too small.",
    "malformed": "They do not hold one answer in the JSON that was asked for. Check any system "
    "prompt of your own, or try a larger model.",
    "no_tool_use": "They call no tool. Check that the model and its server support tools.",
    "valid": "Their tool calls are garbled, so the model may be too small.",
}


def is_wasted(call: Call) -> bool:
    """Whether the answer was of no use: invalid or, in a conversation, with no pull or code run."""
    if call.conversation:
        return not any(use.outcome == "pulled" or use.ran_code for use in call.tool_uses)
    return call.outcome != "valid"


def likely_cause(wasted: Sequence[Call]) -> str:
    """Advice on the commonest failure among these answers, quoting the last of them."""
    [(commonest, _)] = Counter(
        call.outcome for call in wasted if call.outcome in CAUSES
    ).most_common(1)
    raw = " ".join((wasted[-1].answer or wasted[-1].native).split())
    shown = f"The last was: {raw[:SHOWN_CHARACTERS]}" if raw else "The last was empty."
    return f"{CAUSES[commonest]} {shown}"


class Streak:
    """Follows the runs' answers, until the first time that too many in a row are of no use."""

    def __init__(self, store: Store, *run_ids: int) -> None:
        self.warning = ""
        self._answers = 0
        self._wasted = list[Call]()
        for _, call in store.calls(CallFilter(run_ids)):
            self.add(call)

    def add(self, call: Call) -> None:
        """Count a call's answer, and set `warning` if it completes a streak."""
        if self.warning or not call.is_an_answer:
            return
        self._answers += 1
        self._wasted = [*self._wasted, call] if is_wasted(call) else []
        if len(self._wasted) == STREAK:
            self._warn()

    def end(self) -> None:
        """At a run's end, warn if it was a conversation and every answer was of no use.

        An agent that calls no tool may end before it has enough answers for a streak.
        """
        if len(self._wasted) == self._answers > 0 and self._wasted[0].conversation:
            self._warn()

    def _warn(self) -> None:
        count = len(self._wasted)
        which = (
            f"The first {count} answers" if count == self._answers else f"{count} answers in a row"
        )
        self.warning = f"{which} were all invalid. {likely_cause(self._wasted)}"


def first_streak(store: Store, run_id: int) -> str:
    """The warning about the run's first streak of useless answers, or "" if it had none."""
    streak = Streak(store, run_id)
    if store.any_run(run_id).status == "complete":
        streak.end()
    return streak.warning
