"""Prompt version 1 of the click worlds: a table each round, and one answer in JSON."""

from dataclasses import dataclass

from bandit_core.prompts.judges import JUDGES, MAX_REASON_WORDS, Judgement
from bandit_core.prompts.prompt import Instructions, Message, Prompt, object_schema
from bandit_core.settings import Json, setting
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.streams import Floats


class Variant(Instructions):
    """With nothing set, it is the standard prompt."""

    reason_first: bool = setting(
        False, "Reason before arm", "Ask for the reason first, so that it can inform the choice."
    )
    hide_pending: bool = setting(
        False, "No pending column", "Leave the pending pulls out of the table."
    )
    told_of_change: bool = setting(
        False,
        "Tell it that the rates may change",
        "Otherwise nothing tells the model of the drift.",
    )


@dataclass(frozen=True)
class RoundPrompt(Prompt):
    setup: Playable
    variant: Variant

    def system(self) -> str:
        return self.variant.system_prompt or _standard_system(self.setup, self.variant)

    def write(self, seen: Observation, system: str) -> Message:
        # An enum, since Anthropic takes no minimum or maximum.
        arm = {"arm": {"type": "integer", "enum": list(range(self.setup.arms))}}
        reason: Json = {"reason": {"type": "string"}}
        schema = object_schema(reason | arm if self.variant.reason_first else arm | reason)
        return Message(system, round_prompt(seen, self.variant.hide_pending), schema)

    def judge(self, version: int, text: str, ending: str) -> Judgement:
        return JUDGES[version](text, ending, self.setup.arms)

    def table(self, seen: Observation) -> list[dict[str, str]]:
        return table(seen, self.variant.hide_pending)

    def feedback(self, before: Observation, after: Observation) -> str:
        reports, clicks = (after.reported - before.reported)[0], (after.reward - before.reward)[0]
        arrived = [
            f"arm {arm}, {clicks[arm]:.0f} of {reports[arm]:.0f} clicked"
            for arm in reports.nonzero()[0]
        ]
        return "; ".join(arrived) or "nothing this round"


def _standard_system(setup: Playable, variant: Variant) -> str:
    rates, recent = "Each arm has a fixed, unknown click rate.", ""
    if setup.changes:
        rates = "The arms' click rates are unknown"
        rates += ", and may change during the episode." if variant.told_of_change else "."
        recent = f" The recent columns count what was reported in the last {setup.window} rounds."
    pending = "" if variant.hide_pending else " Both show as pending."
    fields = ['"arm": <arm number>', f'"reason": "<why, in at most {MAX_REASON_WORDS} words>"']
    return (
        f"You are the policy of a {setup.arms}-armed bandit, with arms numbered 0 to "
        f"{setup.arms - 1}. Each arm is a news story. A pull shows that story to one reader, and "
        f"pays 1 if the reader clicks and 0 if not. {rates}\n\n"
        "Your goal is the most clicks in total over the episode. Weigh exploring the arms that "
        "you know little about against pulling the arm that looks best.\n\n"
        f"Feedback on a pull may arrive late, or be lost and never arrive.{pending} "
        f"Clicks and click rates count reported pulls only.{recent}\n\n"
        "Each round you get a table of the episode so far, and choose one arm. Answer with only "
        f"this JSON: {{{', '.join(fields[::-1] if variant.reason_first else fields)}}}"
    )


def table(seen: Observation, hide_pending: bool = False) -> list[dict[str, str]]:
    """The table of a batch of one, a row an arm, as the model and the pages show it."""
    means = zip(seen.mean[0].tolist(), seen.reported[0].tolist(), strict=True)
    columns = {
        "arm": [str(arm) for arm in range(seen.pulls.shape[1])],
        "pulls": _whole(seen.pulls),
        "reported": _whole(seen.reported),
        "clicks": _whole(seen.reward),
        "click rate": [f"{mean:.2f}" if n else "-" for mean, n in means],
        "pending": _whole(seen.pending),
    }
    if hide_pending:
        del columns["pending"]
    if seen.recent:
        columns["recent reported"] = _whole(seen.recent.reported)
        columns["recent clicks"] = _whole(seen.recent.reward)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _whole(counts: Floats) -> list[str]:
    return [f"{n:.0f}" for n in counts[0].tolist()]


def round_prompt(seen: Observation, hide_pending: bool = False) -> str:
    rows = table(seen, hide_pending)
    return "\n".join(
        [
            f"Round {seen.round} of {seen.horizon} ({seen.rounds_left} left, counting this one).",
            " | ".join(rows[0]),
            *(" | ".join(row.values()) for row in rows),
            f"Last five choices: {', '.join(map(str, seen.last_choices[0])) or 'none'}",
        ]
    )
