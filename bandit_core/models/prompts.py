"""What a model is told. Other programs parse this text: a change is a new prompt version."""

from bandit_core.models.player import Player
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats

MAX_REASON_WORDS = 12


def system_prompt(setup: Setup, player: Player) -> str:
    rates, recent = "Each arm has a fixed, unknown click rate.", ""
    if setup.changes:
        rates = "The arms' click rates are unknown"
        rates += ", and may change during the episode." if player.told_of_change else "."
        recent = f" The recent columns count what was reported in the last {setup.window} rounds."
    pending = "" if player.hide_pending else " Both show as pending."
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
        f"this JSON: {{{', '.join(fields[::-1] if player.reason_first else fields)}}}"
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
