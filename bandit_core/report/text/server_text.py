"""Sentences about a model's server: adapted requests, checks, waits and changes of a cap."""

import time
from collections.abc import Iterable

from bandit_core.models.dialect import Dialect
from bandit_core.models.prices import cap_dollars, dollars
from bandit_core.play.caps import NO_CAP
from bandit_core.play.check import Checked
from bandit_core.settings import Json
from bandit_core.store.records import AnyRun, Cap
from bandit_core.wording import counted, duration

ADAPTATIONS = {
    "plain schema": "The schema sets no limit on the reason's length.",
    "json": "It is asked in JSON mode, with no schema.",
    "text": "It is asked in plain text, with no schema or JSON mode.",
    "max_completion_tokens": "The token cap is sent as max_completion_tokens.",
    "unforced": "It is never forced to call a tool.",
    "unsaid": "No tool choice is sent.",
    "alternating": 'A turn that the model did not take goes back as "(no reply)".',
    "folded": "The system prompt is sent as the start of the first message.",
    "off": "It is told not to stream.",
    "bare": "Earlier turns go back with only their text and tool calls.",
}


def adaptations(dialects: Iterable[Dialect]) -> list[str]:
    """A sentence for each distinct way in which requests were changed to suit a server."""
    steps = dict.fromkeys(step for dialect in dialects for step in dialect.steps.values())
    return [ADAPTATIONS.get(step) or f"The token cap is lowered to {step:,}." for step in steps]


def dialect_warning(runs: Iterable[AnyRun]) -> str:
    """Warn that the runs' requests were not all adapted alike. Empty if they were."""
    dialects = [dialect for run in runs if run.calls for dialect in _compared(run)]
    if len(set(dialects)) < 2:
        return ""
    each = [adaptations([dialect]) for dialect in set(dialects)]
    some = " ".join(
        sentence for sentence in adaptations(dialects) if not all(sentence in own for own in each)
    )
    return f"The server was not asked in the same way in all these calls. In some only: {some}"


def _compared(run: AnyRun) -> tuple[Dialect, ...]:
    """The run's dialects to compare with those of other runs."""
    return run.dialects_that_count or (Dialect(),)  # an older run has none, and had the usual one


def checked_text(found: Checked, rounds: int) -> str:
    """Say whether a model passed its check, and the time and cost of a run of `rounds` rounds."""
    lines = ["It works." if found.ok else "It will not work as it is.", *found.problems]
    if found.dialect.steps:
        lines.append(f"Adapted to its server: {' '.join(adaptations([found.dialect]))}")
    if found.ok and found.tokens_a_minute:
        lines.append(f"The account may use only {found.tokens_a_minute:,} tokens a minute.")
    if found.ok and found.dialect.answer == "text" and found.calls[0].reasoning:
        lines.append("Asked that way, the model thinks before it answers.")
    if found.ok and any(isinstance(step, int) for step in found.dialect.steps.values()):
        lines.append("That token cap may leave a thinking model too little room.")
    if found.ok and (seconds := found.seconds_a_round):
        usd = found.usd_a_round
        cost = "at an unknown cost" if usd is None else f"and costs {dollars(usd)}"
        whole = "" if usd is None else f" and {dollars(usd * rounds)}"
        lines.append(
            f"A first round takes {seconds:.2f} s {cost}. If all {rounds:,} were like it: "
            f"{duration(seconds * rounds)}{whole}."
        )
    if found.ok and found.calls and found.calls[-1].conversation:
        lines.append("A conversation's later rounds cost more.")
    if found.calls:
        calls = counted(len(found.calls), "call")
        lines.append(f"The test made {calls}. Its cost: {dollars(found.spent_usd)}.")
    return "\n".join(lines)


def waiting_text(run: AnyRun) -> str:
    """Say what a running run is waiting for now. Empty if it is not waiting."""
    if run.status != "running" or not (waiting := run.waiting):
        return ""
    if waiting.until is None:
        took = duration(time.time() - waiting.since)
        return f"Round {run.rounds + 1}, attempt {waiting.attempt}: no answer after {took}."
    left = duration(max(0, waiting.until - time.time()))
    return f"Round {run.rounds + 1}: attempt {waiting.attempt} failed, and the next is in {left}."


def cap_change_text(old: float | None, new: float | None, calls: bool = False) -> str:
    """Word a cap's change as "from X to Y", in dollars or, with `calls`, in calls."""
    one, other = (
        "none"
        if cap is None or cap == NO_CAP
        else f"{cap:,.0f} calls"
        if calls
        else cap_dollars(cap)
        for cap in (old, new)
    )
    return f"from {one} to {other}"


def cap_changes(old: Cap | None, budget_usd: float | None, max_calls: int | None) -> list[str]:
    """A "from X to Y" for each of a study's caps, on dollars and on calls, that would change."""
    if old is None:
        return []
    pairs = ((old.budget_usd, budget_usd, False), (old.max_calls, max_calls, True))
    return [cap_change_text(*pair) for pair in pairs if pair[0] != pair[1]]


def check_rows(checks: Iterable[Json]) -> list[dict[str, str]]:
    """A row for each call in the stored checks of models: its outcome, cost and answer."""
    return [
        {
            "At (UTC)": check["at"][:19].replace("T", " "),
            "Player": check["player"],
            "Outcome": call["outcome"].replace("_", " "),
            "Cost": dollars(call["cost_usd"]),
            "Error, or AI-generated answer": call["error"] or call["answer"],
        }
        for check in checks
        for call in check["calls"]
    ]
