"""The puzzles: what simple rules score, how a score varies between forms, and a form's time."""

import time

import numpy as np

from bandit_core.analysis.scoring.puzzle_marks import comparators_answers, puzzles_score
from bandit_core.prompts.puzzles.forms import PUBLIC, form_puzzles
from bandit_core.prompts.puzzles.random_positions import SKILLS
from tests.benchmarks.line import Line
from tests.grading import valuers

FORMS, POSITIONS = range(1, 51), 600


def rules():
    each = [valuers.drawn(skill, POSITIONS) for skill in SKILLS]
    score = np.mean([valuers.expected(evens, 0.5) for _, evens in each])
    yield Line("Ignores the uncertain arm", f"{score:.0f}", "", "", "≤ 30", score <= 30)
    score = np.mean([valuers.expected(evens, valuers.posterior_means(own)) for own, evens in each])
    yield Line("The posterior mean", f"{score:.0f}", "", "", "30 to 45", 30 <= score <= 45)
    for skill in SKILLS:
        score = valuers.best_blind_score(skill, POSITIONS)
        yield Line(
            f"Best rule that is blind to `{skill}`", f"{score:.0f}", "", "", "≤ 60", score <= 60
        )


def seconds_to_draw(form, singly):
    started = time.process_time()
    form_puzzles(form, singly)
    return time.process_time() - started


def between_forms():
    chance, seconds = np.random.default_rng(0), []
    scores = {"The engine": [], "Noise of sd 0.05": [], "The posterior mean": []}
    for form in FORMS:
        seconds.append(seconds_to_draw(form, False))
        puzzles = form_puzzles(form, False)
        answers = (
            comparators_answers("engine", form),
            valuers.with_noise(puzzles, 0.05, chance),
            valuers.answers_from(puzzles, lambda own: valuers.posterior_means([own.position])[0]),
        )
        for own, answered in zip(scores.values(), answers, strict=True):
            own.append(puzzles_score(answered))
    for name, own in scores.items():
        means = np.array([score.mean for score in own])
        covered = np.mean([score.low <= means.mean() <= score.high for score in own])
        half = np.median([(score.high - score.low) / 2 for score in own])
        ours = f"{means.mean():.0f} ± {half:.1f}, sd {means.std(ddof=1):.1f}, covered {covered:.0%}"
        yield Line(f"{name}, over {len(FORMS)} forms", ours, "", "", "≥ 92%", covered >= 0.92)
    slowest = max(*seconds, seconds_to_draw(FORMS.stop, True))
    yield Line("Drawing a new form, at worst", f"{slowest:.1f} s", "", "", "≤ 15 s", slowest <= 15)


def lines(folder):
    seconds = seconds_to_draw(PUBLIC, True)
    yield Line("Reading the public form", f"{seconds:.2f} s", "", "", "≤ 1 s", seconds <= 1)
    yield from rules()
    yield from between_forms()
