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
    if call.conversation:
        return not any(use.outcome == "pulled" or use.ran_code for use in call.tool_uses)
    return call.outcome != "valid"


def likely_cause(wasted: Sequence[Call]) -> str:
    """With the last raw answer."""
    [(commonest, _)] = Counter(it.outcome for it in wasted if it.outcome in CAUSES).most_common(1)
    raw = " ".join((wasted[-1].answer or wasted[-1].native).split())
    shown = f"The last was: {raw[:SHOWN_CHARACTERS]}" if raw else "The last was empty."
    return f"{CAUSES[commonest]} {shown}"


class Streak:
    """Follows the runs' answers, until the first time that too many in a row are of no use."""

    def __init__(self, store: Store, *run_ids: int) -> None:
        self.warning = ""
        self._answers, self._wasted = 0, list[Call]()
        for _, call in store.calls(CallFilter(run_ids)):
            self.add(call)

    def add(self, call: Call) -> None:
        if self.warning or not call.scored:
            return
        self._answers += 1
        self._wasted = [*self._wasted, call] if is_wasted(call) else []
        if len(self._wasted) == STREAK:
            self._warn()

    def end(self) -> None:
        """An agent that calls no tool may end before it has that many answers."""
        if len(self._wasted) == self._answers > 0 and self._wasted[0].conversation:
            self._warn()

    def _warn(self) -> None:
        count = len(self._wasted)
        which = (
            f"The first {count} answers" if count == self._answers else f"{count} answers in a row"
        )
        self.warning = f"{which} were all invalid. {likely_cause(self._wasted)}"


def first_streak(store: Store, run_id: int) -> str:
    """A warning if the run has had such a streak, and otherwise nothing."""
    streak = Streak(store, run_id)
    if store.any_run(run_id).status == "complete":
        streak.end()
    return streak.warning
