"""What players can expect to score on the puzzles, and how far a score can be trusted."""

import json
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy import stats

from bandit_core.analysis.scoring.puzzle_marks import (
    Answer,
    by_skill,
    comparators_answers,
    puzzles_score,
)
from bandit_core.prompts.puzzles import forms
from bandit_core.prompts.puzzles.forms import MARGINS, PUBLIC, form_puzzles, training_puzzles
from bandit_core.prompts.puzzles.random_positions import SKILLS
from bandit_core.report.card.skill_text import skill_sentence
from tests.grading.valuers import (
    answers_from,
    best_blind_score,
    drawn,
    expected,
    posterior_means,
    with_noise,
)

POSITIONS = 300  # of each skill, for an expected score
BOTH_WAYS = pytest.mark.parametrize("singly", [False, True], ids=["in pairs", "singly"])


@BOTH_WAYS
def test_a_form_is_balanced_so_that_a_fixed_arm_scores_0_and_exact_answers_100(singly):
    puzzles = form_puzzles(PUBLIC, singly)
    cells = Counter((own.position.skill, own.margin, own.below) for own in puzzles)
    assert (len(cells), set(cells.values())) == (5 * 7 * 2, {6})
    assert len({own.position for own in puzzles}) == (420 if singly else 210)
    for fixed in (lambda own: 0, lambda own: own.known_arm):
        assert puzzles_score([Answer(own, fixed(own)) for own in puzzles]).mean == 0
    assert puzzles_score(answers_from(puzzles, lambda own: own.even_at)).mean == 100


@pytest.mark.full_size
def test_rules_that_skip_the_work_score_low():
    each = [drawn(skill, POSITIONS) for skill in SKILLS]
    by_the_known_rate = np.mean([expected(evens, 0.5) for _, evens in each])
    by_the_mean = np.mean([expected(evens, posterior_means(own)) for own, evens in each])
    assert (by_the_known_rate <= 30, 30 <= by_the_mean <= 45) == (True, True)
    assert 40 <= puzzles_score(comparators_answers("engine", PUBLIC)).mean <= 65


@pytest.mark.full_size
@pytest.mark.parametrize("skill", SKILLS)
def test_a_rule_that_ignores_a_skills_fact_scores_at_most_60_even_with_a_fitted_constant(skill):
    assert best_blind_score(skill, POSITIONS) <= 60


@BOTH_WAYS
def test_halving_the_error_gains_10_to_16_points_and_the_interval_covers_the_mean(singly):
    chance, means = np.random.default_rng(0), []
    for spread in (0.1, 0.05, 0.025):
        truth = 100 * np.mean(2 * stats.norm.cdf(np.array(MARGINS) / spread) - 1)
        puzzles = form_puzzles(PUBLIC, singly)
        scores = [puzzles_score(with_noise(puzzles, spread, chance)) for _ in range(600)]
        assert np.mean([score.low <= truth <= score.high for score in scores]) >= 0.92
        means.append(np.mean([score.mean for score in scores]))
    assert all(10 <= gain <= 16 for gain in np.diff(means))


@pytest.mark.parametrize(
    ("error", "sentence"),
    [
        (0.03, "within about 0.04 of the true value, and overvalues a little-tried story."),
        (-0.1, "within about 0.16 of the true value, and undervalues a little-tried story."),
        (0, "within about 0.005 of the true value."),
        (0.9, "cannot be told from chance, and overvalues a little-tried story."),
    ],
)
def test_a_skills_sentence_gives_the_size_and_the_direction_of_a_known_error(error, sentence):
    answers = answers_from(form_puzzles(PUBLIC, False), lambda own: own.even_at + error)
    own = by_skill(answers)["horizon"]
    assert skill_sentence("horizon", puzzles_score(own), own).endswith(sentence)


@pytest.mark.full_size
def test_the_shipped_form_is_what_its_number_draws():
    shipped = map(json.loads, forms.PUBLIC_FILE.read_text().splitlines())
    assert json.loads(json.dumps(forms.solve_form(PUBLIC, 420))) == list(shipped)


@pytest.mark.full_size
def test_the_public_form_a_private_one_and_the_training_export_share_no_position():
    each = form_puzzles(PUBLIC, True), form_puzzles(7, False), islice(training_puzzles(0), 420)
    public, private, training = ({own.position for own in puzzles} for puzzles in each)
    assert not (public & private or public & training or private & training)
