"""Positions to put to a room: a player's blunders, or the puzzles that it was asked."""

from dataclasses import dataclass

from bandit_core.analysis.grading.grades import grade
from bandit_core.play.replay import steps_of
from bandit_core.report.text.grade_text import move_sentence, under_its_prior
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun, Run
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move

MOST_BLUNDERS = 10


@dataclass(frozen=True)
class RoomQuestion:
    seen: Observation
    move: Move  # the player's
    best: int
    why: str


def blunders(store: Store, run: Run) -> list[RoomQuestion]:
    """The costliest first."""
    steps, found = steps_of(store, run), grade(store, run)
    played = ((steps[it.round - 1], it) for it in found.worst_first[:MOST_BLUNDERS])
    caveat = "" if found.unbiased else f" It is {under_its_prior(run)}."
    return [
        RoomQuestion(at.seen, at.move, it.engine_arm, move_sentence(it) + caveat)
        for at, it in played
    ]


def puzzles_asked(store: Store, run: BatteryRun) -> list[RoomQuestion]:
    """In the order that they were asked."""
    found = []
    for asked, move in zip(run.setup.questions(run.seed), store.moves(run.id), strict=False):
        if asked.best is not None:
            probe = run.setup.probes[asked.probe]
            why = f"{probe.first if asked.first else probe.second}. Good play {probe.positive}."
            found.append(RoomQuestion(asked.seen, move, asked.best, why))
    return found
