"""What the runs of a standard test come to: its scores, and where its points were lost."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from bandit_core.analysis.estimators.estimator import Difference
from bandit_core.analysis.grading.grades import KINDS, Grade, GradedMove, Kind, grade
from bandit_core.analysis.intervals import paired, tidy
from bandit_core.analysis.scoring.scores import Score, games_score, mean_score, puzzles_score
from bandit_core.analysis.scoring.standard import PUZZLE_SEEDS, SECTIONS, puzzle_run
from bandit_core.analysis.verdicts.probe_effects import pair_differences, run_differences
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.simulate import Chooser, total_regret
from bandit_core.prompts.puzzles.posing import ARMS, SKILLS
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, BatteryRun, Run
from bandit_core.tracked import listening, tracked
from bandit_core.worlds.streams import Floats

WORST_MOVES = 3
LANDMARK_SEEDS = range(1_000)


@dataclass(frozen=True)
class Marks:
    """Of the games that are finished and the puzzles that are answered. None is not yet known."""

    score: Score | None
    games: Score | None
    puzzles: Score | None
    sections: dict[str, Score]
    skills: dict[str, Score]
    mistakes: dict[Kind, float]  # the points of the games' score that each kind of move lost
    versus: dict[str, Difference]  # its regret less each usual rival's, game by game
    worst: list[tuple[Run, GradedMove]]  # the costliest moves


def is_mostly_invalid(runs: Sequence[AnyRun]) -> bool:
    """Whether over half of the answers were invalid, so that a score would be the fallback's."""
    return 2 * sum(run.invalid for run in runs) > sum(run.rounds for run in runs)


def mark(store: Store, runs: Sequence[AnyRun], whatever_the_answers: bool = False) -> Marks:
    """The marks of one test's runs, which are grouped by section and by skill."""
    if is_mostly_invalid(runs) and not whatever_the_answers:
        return Marks(None, None, None, {}, {}, {}, {}, [])
    finished = [it for it in runs if isinstance(it, Run) and it.status == "complete"]
    grades = {run: _quietly_graded(store, run) for run in tracked(finished, "Grading the games")}
    by_section = {
        id_: own
        for id_, section in SECTIONS.items()
        if (own := [found for run, found in grades.items() if run.setup == section.setup])
    }
    lost = {id_: _points(id_, [it.total for it in own]) for id_, own in by_section.items()}
    games = games_score(list(lost.values())) if len(lost) == len(SECTIONS) else None
    by_skill = _differences(store, [it for it in runs if isinstance(it, BatteryRun)])
    every_pair = [it for own in by_skill.values() for it in own]
    puzzles = puzzles_score(every_pair) if len(by_skill) == len(SKILLS) else None
    moves = [(run, move) for run, found in grades.items() for move in found.worst_first]
    usual = finished[0].setup.headline if finished else ()
    rivals = (id_ for id_ in usual if id_ != finished[0].player.comparator)
    return Marks(
        score=mean_score(games, puzzles) if games and puzzles else None,
        games=games,
        puzzles=puzzles,
        sections={id_: games_score([own]) for id_, own in lost.items()},
        skills={id_: puzzles_score(own) for id_, own in by_skill.items()},
        mistakes={kind: _lost_by(kind, by_section) for kind in KINDS[1:]} if games else {},
        versus={id_: _versus(id_, finished) for id_ in rivals},
        worst=sorted(moves, key=lambda it: -it[1].cost)[:WORST_MOVES],
    )


def _quietly_graded(store: Store, run: Run) -> Grade:
    with listening(lambda *_: None):  # progress is counted in games, and not in moves
        return grade(store, run)


def _points(section: str, clicks: ArrayLike) -> Floats:
    return 100 * np.asarray(clicks, np.float64) / SECTIONS[section].random_gap


def _lost_by(kind: Kind, by_section: Mapping[str, list[Grade]]) -> float:
    each = (_points(id_, [it.by_kind[kind] for it in own]) for id_, own in by_section.items())
    return tidy(float(np.mean([it.mean() for it in each])))


def _differences(store: Store, batteries: Sequence[BatteryRun]) -> dict[str, list[int]]:
    by_skill = defaultdict[str, list[int]](list)
    for run in batteries:
        for skill, differences in run_differences(store, run).items():
            by_skill[skill] += differences
    return {skill: by_skill[skill] for skill in SKILLS if by_skill[skill]}


def _versus(rival: str, games: Sequence[Run]) -> Difference:
    return paired(
        np.array([it.regret - total_regret(rival, it.setup, [it.seed])[0] for it in games])
    )


@cache
def expected_score(comparator: str) -> float:
    """A comparator's score: from its regret beyond the engine's on 1,000 seeds of each section,
    and from its answers to the test's puzzles.
    """
    lost = []
    for id_, section in SECTIONS.items():
        own, best = (
            total_regret(it, section.setup, LANDMARK_SEEDS) for it in (comparator, "engine")
        )
        lost.append(_points(id_, own - best).mean())
    policy, differences = COMPARATORS[comparator].policy, []
    assert not isinstance(policy, Told), "a reference line answers no puzzle"
    for seed in PUZZLE_SEEDS:
        asked, chooser = (
            puzzle_run(False).questions(seed),
            Chooser(comparator, policy, [seed], ARMS),
        )
        choices = [int(chooser.choose(it.seen)[0]) for it in asked]
        differences += [it for own in pair_differences(asked, choices).values() for it in own]
    return tidy((100 - np.mean(lost) + 100 * np.mean(differences)) / 2)
