"""Questions to put to a room: a player's costliest moves, or the puzzles that it was asked."""

from dataclasses import dataclass

from bandit_core.analysis.grading.grades import grade
from bandit_core.analysis.scoring.puzzle_marks import answers_in
from bandit_core.play.replay import steps_of
from bandit_core.report.card.mistakes import why_in_a_game, why_in_a_puzzle
from bandit_core.report.text.grade_text import under_its_prior
from bandit_core.room.shown_position import Position, game_position, puzzle_position
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.worlds.playable import Move

MOST_MISTAKES = 10


@dataclass(frozen=True)
class RoomQuestion:
    """A position to put to an audience, with the player's move, the best arm and the reason."""

    position: Position
    move: Move  # the player's
    best: int
    best_is: str  # such as "The right move"
    why: str


def costliest_moves(store: Store, run: Run) -> list[RoomQuestion]:
    """Turn a run's costliest moves into questions for an audience, the costliest first."""
    steps = steps_of(store, run)
    found = grade(store, run)
    caveat = "" if found.unbiased else f" It is {under_its_prior(run)}."
    questions = []
    for graded in found.worst_first[:MOST_MISTAKES]:
        step = steps[graded.round - 1]
        position = game_position(run.setup, run.player.prompt(run.setup), step.seen)
        why = why_in_a_game(step.seen, graded) + caveat
        questions.append(
            RoomQuestion(position, step.move, graded.engine_arm, "The engine's move", why)
        )
    return questions


def puzzles_asked(store: Store, run: AnyRun) -> list[RoomQuestion]:
    """Turn a run's puzzles into questions for an audience, the easiest first."""
    prompt = run.player.prompt(run.setup)
    puzzles = (answer.puzzle for answer in answers_in(store, run))
    asked = zip(puzzles, store.moves(run.id), strict=False)
    return [
        RoomQuestion(
            puzzle_position(prompt, puzzle.seen),
            move,
            puzzle.best,
            "The right move",
            why_in_a_puzzle(puzzle),
        )
        for puzzle, move in sorted(asked, key=lambda pair: -pair[0].margin)
    ]
