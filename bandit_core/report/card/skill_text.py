"""Each skill of the standard test in words: what it asks, and how a player did at it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bandit_core.analysis.scoring.puzzle_marks import Answer, leaning
from bandit_core.analysis.scoring.scores import Score
from bandit_core.prompts.puzzles.forms import MARGINS


class Skill(NamedTuple):
    asks: str
    story: str  # the uncertain one, as something that can be overvalued


SKILL_WORDS = {
    "horizon": Skill("What is exploring worth, with so many rounds left?", "a little-tried story"),
    "delay": Skill(
        "What is it worth when the results come late?", "a story whose results are late"
    ),
    "silence": Skill("Is a pull with no click yet a miss?", "a story with silent pulls"),
    "slow": Skill("And if the delay must be inferred?", "a story whose clicks may be slow"),
    "change": Skill(
        "Do old results count, if the rate may change?", "a story that may have changed"
    ),
}


def skill_sentence(skill: str, score: Score, answers: Sequence[Answer]) -> str:
    """How close the player's valuation comes, and which way it errs where that is clear."""
    verb = {1: "overvalues", -1: "undervalues"}.get(leaning(answers))
    errs = f", and {verb} {SKILL_WORDS[skill].story}" if verb else ""
    if (score.low or 0) <= 0:
        return f"It cannot be told from chance{errs}."
    # A player whose error is within a margin solves that margin, and every wider one.
    solved = math.floor(len(MARGINS) * score.mean / 100 + 0.5)
    if not solved:
        return f"It is usually more than {MARGINS[0]} from the true value{errs}."
    return f"It usually comes within about {MARGINS[solved - 1]} of the true value{errs}."
