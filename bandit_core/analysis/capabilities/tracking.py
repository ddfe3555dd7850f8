"""How well a player kept up with a world that changes, and how it used its conversation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bandit_core.models.messages import Call
from bandit_core.prompts.judges import said_by
from bandit_core.worlds.playable import Move
from bandit_core.worlds.streams import Floats

STREAK = 3  # one pull of the new best arm may be chance; this many in a row is following it


@dataclass(frozen=True)
class Change:
    """A change of the best arm, and how the player followed it."""

    round: int  # the first in which `arm` is the best
    arm: int
    lasted: int  # rounds, as far as they were played
    lag: int | None  # rounds until the player's streak began; None if it never did
    already_there: bool  # it was on this arm before the change, so the lag shows nothing
    chance: float  # that the same choices would have followed a change to an arm taken at random


def changes(means: Floats, choices: Sequence[int | None]) -> list[Change]:
    """Each change of best arm, with the rounds until the player pulled it three times in a row.

    `means` has shape (rounds, arms). A choice of None is the fallback's.
    """
    best = means[: len(choices)].argmax(axis=1)
    starts = (np.flatnonzero(np.diff(best)) + 1).tolist()
    found = []
    for start, end in pairwise([*starts, len(choices)]):
        arm = int(best[start])
        need = min(STREAK, end - start)
        lags: dict[int, int] = {}  # by arm, until its first streak
        for t in range(start, end - need + 1):
            if (chosen := choices[t]) is not None and set(choices[t : t + need]) == {chosen}:
                lags.setdefault(chosen, t - start)
        lag = lags.get(arm)
        there = lag == 0 and choices[start - 1] == arm
        found.append(Change(start + 1, arm, end - start, lag, there, len(lags) / means.shape[1]))
    return found


def own_choices(moves: Sequence[Move]) -> list[int | None]:
    """The arm of each move, with None where the fallback played."""
    return [None if move.fallback else move.arm for move in moves]


def compactions(calls: Sequence[Call]) -> list[int]:
    """The round in which each conversation after the first began."""
    turns = (call for call in calls if call.is_an_answer)
    return [turn.round for last, turn in pairwise(turns) if turn.conversation != last.conversation]


def conversation_counts(calls: Sequence[Call]) -> dict[str, float]:
    """An agent's turns, pulls a turn, sandbox calls, compactions and mistakes."""
    answered = Counter(call.outcome for call in calls if call.is_an_answer)
    uses = Counter(use.outcome for call in calls for use in call.tool_uses)
    turns = answered.total() - sum(call.outcome == "notes" and not call.tool_uses for call in calls)
    return {
        "turns": turns,
        "pulls_a_turn": round(uses["pulled"] / turns, 2) if turns else 0,
        "sandbox_calls": uses["code_ran"] + uses["code_failed"],
        "sandbox_errors": uses["code_failed"],
        "compactions": len(compactions(calls)),
        "notes_missed": sum(
            call.outcome == "notes"
            and (call.ending == "refused" or not said_by(call.judge, call.answer))
            for call in calls
        ),
        "bad_machine_ids": uses["bad_machine"],
    }
