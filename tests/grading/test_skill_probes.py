"""The probes of skills: their solver, their right answers, and what a blind spot scores."""

from dataclasses import replace

import numpy as np
import pytest

from bandit_core.analysis.grading.posterior import posteriors
from bandit_core.analysis.scoring.standard import PROBE_SEEDS, StandardTest
from bandit_core.analysis.verdicts.probe_effects import pair_differences
from bandit_core.policies.engine import engine_scores
from bandit_core.prompts.puzzles.solver import Position, even_at, gain_from_exploring
from bandit_core.prompts.skill_probes.posing import SKILLS
from bandit_core.prompts.skill_probes.positions import solve, solved_pairs
from bandit_core.worlds.parts.delays import Delay
from tests import players
from tests.playing import cli


def asked(apart=False):
    return [StandardTest(1).puzzle_runs(apart)[0].questions(seed) for seed in PROBE_SEEDS]


def skills_of(scores):
    """Each skill's score, for a rule that plays its highest score."""
    found = [
        pair_differences(questions, [int(scores(q.seen).argmax()) for q in questions])
        for questions in asked()
    ]
    return {skill: 100 * np.mean([differences[skill] for differences in found]) for skill in SKILLS}


@pytest.mark.parametrize(
    ("position", "rate"),
    [
        ((0, 0, 0, 2, 0), 5 / 9),
        ((1, 1, 0, 1, 0), 0.5),
        ((1, 1, 0, 30, 0), 0.704),
        ((10, 10, 0, 30, 0), 0.558),
        ((1, 1, 0, 30, 100), 0.575),
        ((1, 1, 0, 30, 5), 0.673),
        ((1, 1, 12, 30, 5), 0.518),
    ],
)
def test_the_solver_matches_an_independent_one(position, rate):
    assert even_at(Position(*position)) == pytest.approx(rate, abs=0.0006)


@pytest.mark.parametrize("skill", SKILLS)
def test_the_shipped_positions_are_what_the_solver_gives(skill):
    for pair in solved_pairs(skill)[::25]:
        assert solve(skill, pair.explore, pair.keep) == pair


@pytest.mark.full_size
def test_each_of_the_tests_right_answers_is_right_by_its_margin_as_the_table_shows_it():
    for question in (member for run in asked() for member in run):
        seen, [uncertain] = question.seen, question.counted
        means = np.array([posterior.mean for posterior in posteriors(seen, (1, 1))])
        known = int(seen.reward[0].argmax())
        assert question.best == (uncertain if question.first else known)
        assert np.delete(means, [uncertain, known]).max() < means[known] - 0.15
        harder = means[known] + (0.05 if question.first else -0.05)
        gain = means[uncertain] - harder
        if seen.rounds_left > 1:
            counts = (seen.reward, seen.reported - seen.reward, seen.pending)
            own = [int(count[0, uncertain]) for count in counts]
            position = Position(*own, seen.rounds_left, seen.delay.mean_delay or 0)
            gain = gain_from_exploring(harder, position)
        assert (gain > 0) == question.first


def test_the_engine_solves_every_probe():
    assert skills_of(engine_scores) == dict.fromkeys(SKILLS, 100)


def all_equally_known(seen):
    pulls = np.full_like(seen.pulls, 10)
    return replace(seen, pulls=pulls, reported=pulls, reward=10 * seen.mean)


HIDDEN = {
    "horizon": lambda seen: replace(seen, horizon=seen.round + 24),
    "uncertainty": all_equally_known,
    "delay": lambda seen: replace(seen, delay=Delay(delay="instant")),
    "in-flight": lambda seen: replace(seen, pulls=seen.reported),
    "silence": lambda seen: replace(seen, ripe=seen.pulls),
}


@pytest.mark.parametrize("skill", SKILLS)
def test_the_engine_scores_nothing_on_a_skill_whose_fact_is_hidden_from_it(skill):
    assert skills_of(lambda seen: engine_scores(HIDDEN[skill](seen)))[skill] == 0


@pytest.mark.parametrize(
    "rule",
    [
        lambda seen: seen.mean,
        lambda seen: (1 + seen.reward) / (2 + seen.trials),
        lambda seen: np.where(seen.pulls == 0, 9, seen.mean),
        lambda seen: np.arange(5),
        players.is_last,
    ],
    ids=["greedy", "posterior greedy", "try once", "constant", "repeat last"],
)
def test_a_rule_that_reads_none_of_the_facts_earns_no_skill(rule):
    assert set(skills_of(rule).values()) == {0}


def test_a_player_that_may_remember_gets_the_same_probes_with_each_pair_far_apart():
    for together, apart in zip(asked(), asked(apart=True), strict=True):
        assert sorted(map(id, together)) == sorted(map(id, apart))
        places = {(pair.probe, pair.pair, pair.first): at for at, pair in enumerate(apart)}
        gaps = [at - places[probe, pair, not first] for (probe, pair, first), at in places.items()]
        assert min(map(abs, gaps)) >= 10
        assert 3 < sum(pair.first for pair in apart[:20]) < 17


def test_the_first_tests_own_probes_are_not_given_away():
    greedy = ["--provider", "comparator", "--model", "greedy"]
    assert cli("probe", *greedy, "--seed", PROBE_SEEDS[3]).exit_code == 2
