"""What the runs of a standard test come to: its scores, and where its points were lost."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from bandit_core.analysis.grading.grades import KINDS, Grade, Kind, grade
from bandit_core.analysis.intervals import tidy
from bandit_core.analysis.scoring.puzzle_marks import (
    Answer,
    answers_in,
    by_margin,
    by_skill,
    comparators_answers,
    puzzles_score,
)
from bandit_core.analysis.scoring.scores import Score, games_score, mean_score, probes_score
from bandit_core.analysis.scoring.standard import SECTIONS, StandardTest
from bandit_core.analysis.verdicts.probe_effects import pair_differences, run_differences
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.simulate import Chooser, total_regret
from bandit_core.prompts.puzzles.forms import PUBLIC
from bandit_core.prompts.skill_probes.posing import SKILLS as PROBED_SKILLS
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, BatteryRun, Run
from bandit_core.tracked import quietly, tracked
from bandit_core.worlds.streams import Floats

LANDMARK_SEEDS = range(1_000)


@dataclass(frozen=True)
class Marks:
    """A test's scores, from the games and puzzles that are done. None is not yet known."""

    score: Score | None = None
    games: Score | None = None
    puzzles: Score | None = None
    sections: dict[str, Score] = field(default_factory=dict)
    skills: dict[str, Score] = field(default_factory=dict)
    margins: dict[str, Score] = field(default_factory=dict)
    mistakes: dict[Kind, float] = field(default_factory=dict)  # the games' points that each lost
    grades: dict[Run, Grade] = field(default_factory=dict)
    answers: list[Answer] = field(default_factory=list)
    points_lost: dict[str, dict[int, float]] = field(default_factory=dict)  # by section and seed


def is_mostly_invalid(runs: Sequence[AnyRun]) -> bool:
    """Whether over half of the answers were invalid, so that a score would be the fallback's."""
    return 2 * sum(run.invalid for run in runs) > sum(run.rounds for run in runs)


def mark(store: Store, runs: Sequence[AnyRun], whatever_the_answers: bool = False) -> Marks:
    """The marks of one test's runs, which are grouped by section and by skill."""
    if is_mostly_invalid(runs) and not whatever_the_answers:
        return Marks()
    finished = [run for run in runs if isinstance(run, Run) and run.status == "complete"]
    grades = {run: quietly(grade, store, run) for run in tracked(finished, "Grading the games")}
    by_section = {
        id_: own
        for id_, section in SECTIONS.items()
        if (own := [found for run, found in grades.items() if run.setup == section.setup])
    }
    points_lost = {
        id_: {
            run.seed: float(points(id_, found.total))
            for run, found in grades.items()
            if run.setup == SECTIONS[id_].setup
        }
        for id_ in by_section
    }
    lost = {id_: np.array([*by_seed.values()]) for id_, by_seed in points_lost.items()}
    games = games_score(list(lost.values())) if len(lost) == len(SECTIONS) else None
    answers = [answer for run in runs for answer in answers_in(store, run)]
    puzzles, skills = _puzzle_scores(answers) if answers else _probe_scores(store, runs)
    return Marks(
        score=mean_score(games, puzzles) if games and puzzles else None,
        games=games,
        puzzles=puzzles,
        sections={id_: games_score([own]) for id_, own in lost.items()},
        skills=skills,
        margins={margin: puzzles_score(own) for margin, own in by_margin(answers).items()},
        mistakes={kind: _lost_by(kind, by_section) for kind in KINDS[1:]} if games else {},
        grades=grades,
        answers=answers,
        points_lost=points_lost,
    )


def _puzzle_scores(answers: Sequence[Answer]) -> tuple[Score | None, dict[str, Score]]:
    return puzzles_score(answers), {
        id_: puzzles_score(own) for id_, own in by_skill(answers).items()
    }


def _probe_scores(store: Store, runs: Sequence[AnyRun]) -> tuple[Score | None, dict[str, Score]]:
    """The overall score and each skill's, from the probes of version 1 of the test."""
    pairs = defaultdict[str, list[int]](list)
    for run in (run for run in runs if isinstance(run, BatteryRun)):
        for skill, differences in run_differences(store, run).items():
            pairs[skill] += differences
    skills = {skill: probes_score(pairs[skill]) for skill in PROBED_SKILLS if pairs[skill]}
    every_pair = [difference for own in pairs.values() for difference in own]
    return probes_score(every_pair) if len(skills) == len(PROBED_SKILLS) else None, skills


def points(section: str, clicks: ArrayLike) -> Floats:
    """Clicks that were lost in a section's games, as points of the score."""
    return 100 * np.asarray(clicks, np.float64) / SECTIONS[section].random_gap


def _lost_by(kind: Kind, by_section: Mapping[str, list[Grade]]) -> float:
    """The points of the games' score that moves of this kind lost."""
    means = [
        points(id_, [game.by_kind[kind] for game in games]).mean()
        for id_, games in by_section.items()
    ]
    return tidy(float(np.mean(means)))


@cache
def expected_score(comparator: str, version: int) -> float:
    """A comparator's score: from its regret beyond the engine's on 1,000 seeds of each section,
    and from its answers to the public puzzles.
    """
    lost = []
    for id_, section in SECTIONS.items():
        own, best = (
            total_regret(who, section.setup, LANDMARK_SEEDS) for who in (comparator, "engine")
        )
        lost.append(points(id_, own - best).mean())
    if version == 1:
        puzzles = _score_on_the_probes(comparator)
    else:
        puzzles = puzzles_score(comparators_answers(comparator, PUBLIC)).mean
    return tidy((100 - np.mean(lost) + puzzles) / 2)


def _score_on_the_probes(comparator: str) -> float:
    policy, differences = COMPARATORS[comparator].policy, []
    assert not isinstance(policy, Told), "a reference line answers no probe"
    battery, seeds = StandardTest(1).puzzle_runs()
    for seed in seeds:
        asked, chooser = battery.questions(seed), Chooser(comparator, policy, [seed], battery.arms)
        choices = [int(chooser.choose(question.seen)[0]) for question in asked]
        differences += [pair for own in pair_differences(asked, choices).values() for pair in own]
    return 100 * float(np.mean(differences))
