"""Positions to put to a room: a player's blunders, or the puzzles and probes that it was asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from bandit_core.analysis.grading.grades import grade
from bandit_core.analysis.scoring.puzzle_marks import answers_in
from bandit_core.play.replay import steps_of
from bandit_core.prompts.puzzles.puzzle_prompt import fact_lines
from bandit_core.report.card.mistakes import why_in_a_game, why_in_a_puzzle
from bandit_core.report.text.grade_text import under_its_prior
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun, Run
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move

MOST_BLUNDERS = 10


@dataclass(frozen=True)
class RoomQuestion:
    """A position to put to an audience, with the player's move, the best arm and the reason."""

    seen: Observation
    move: Move  # the player's
    best: int
    why: str
    facts: Sequence[str] = ()  # of a puzzle, beside its table


def blunders(store: Store, run: Run) -> list[RoomQuestion]:
    """Turn a run's costliest moves into questions for an audience, the costliest first."""
    steps = steps_of(store, run)
    found = grade(store, run)
    played = ((steps[graded.round - 1], graded) for graded in found.worst_first[:MOST_BLUNDERS])
    caveat = "" if found.unbiased else f" It is {under_its_prior(run)}."
    return [
        RoomQuestion(at.seen, at.move, graded.engine_arm, why_in_a_game(at.seen, graded) + caveat)
        for at, graded in played
    ]


def puzzles_asked(store: Store, run: BatteryRun) -> list[RoomQuestion]:
    """Turn a run's puzzles or probes into questions for an audience, in the order asked."""
    moves = store.moves(run.id)
    found = [
        RoomQuestion(
            puzzle.seen, move, puzzle.best, why_in_a_puzzle(puzzle), fact_lines(puzzle.seen)
        )
        for (puzzle, _, _), move in zip(answers_in(store, run), moves, strict=False)
    ]
    for asked, move in zip(run.setup.questions(run.seed), moves, strict=False):
        if asked.best is not None:
            probe = run.setup.probes[asked.probe]
            why = f"{probe.first if asked.first else probe.second}. Good play {probe.positive}."
            found.append(RoomQuestion(asked.seen, move, asked.best, why))
    return found
