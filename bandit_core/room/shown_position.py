"""A position as a room sees it, on the projector and on its phones. It holds no hidden truth."""

from dataclasses import dataclass

import numpy as np

from bandit_core.prompts.history_text import last_choices, reader_text
from bandit_core.prompts.prompt import Prompt
from bandit_core.prompts.puzzles.puzzle_prompt import fact_lines
from bandit_core.prompts.rules_text import feedback_text
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Playable

MOST_ROUNDS, MOST_ARMS = 60, 6  # of a game that is short enough to draw pull by pull
LATEST_PULLS = 6
MARKS = "results"  # the column that has a mark for each pull
KEY = "✓ clicked, ✗ did not click, ? no word yet."
GAME = (
    "Each round, a player shows one of several stories to a reader, who may click on it. It does "
    "not know which story is best, and the clicks come in late, so it must learn while it plays. "
    "Its regret is the clicks that it gave up by not always showing the best story."
)

Rows = list[dict[str, str]]


@dataclass(frozen=True)
class Position:
    """A heading, a row for each arm, and the other facts that a choice rests on."""

    heading: str
    rows: Rows
    facts: list[str]


def game_position(setup: Playable, prompt: Prompt, seen: Observation) -> Position:
    """The coming round of a game, from what its player has seen."""
    if is_short(setup):
        past = KEY
    elif setup.delays:
        past = f"Last five choices: {last_choices(seen)}"
    else:
        past = ", ".join(pulls_so_far(seen)[:LATEST_PULLS])
    facts = [past, feedback_text(seen.delay) if seen.delay else "", reader_text(seen)]
    heading = f"Round {seen.round} of {seen.horizon}"
    return Position(heading, rows_for_a_room(setup, prompt, seen), list(filter(None, facts)))


def puzzle_position(prompt: Prompt, seen: Observation) -> Position:
    facts = ["An unknown rate is drawn uniformly from 0 to 1.", *fact_lines(seen)]
    return Position("Which arm would you pull?", prompt.table(seen), facts)


def is_short(setup: Playable) -> bool:
    """Whether each arm's pulls fit in a row of marks, one for each reader."""
    has_single_readers = bool(setup.delays) and setup.readers_per_pull == setup.segments == 1
    return has_single_readers and setup.horizon <= MOST_ROUNDS and setup.arms <= MOST_ARMS


def rows_for_a_room(setup: Playable, prompt: Prompt, seen: Observation) -> Rows:
    """The player's table. In a short game, a mark for each pull takes the place of the counts."""
    rows = prompt.table(seen)
    for row, name in zip(rows, seen.names, strict=False):
        row["name"] = name  # without the quotes that a prompt adds
    if not (seen.history and is_short(setup)):
        return rows
    results = seen.history.by_round
    marks = np.where(np.isnan(results), "?", np.where(results > 0, "✓", "✗"))
    return [
        {column: row[column] for column in ("arm", "name") if column in row}
        | {MARKS: " ".join(marks[seen.history.arms == arm]), "click rate": row["click rate"]}
        for arm, row in enumerate(rows)
    ]


def pulls_so_far(seen: Observation) -> list[str]:
    """Each pull of a machine with its sample, the newest first."""
    assert seen.history, "live play has one"
    pulls = zip(seen.history.arms[::-1], seen.history.by_round[::-1], strict=True)
    return [f"pull({arm}) → {sample:.4f}" for arm, sample in pulls]
