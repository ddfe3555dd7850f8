"""The grade and the score on simulated players: bias, runs saved, coverage and speed."""

import time
from dataclasses import replace
from functools import cache
from statistics import median

import numpy as np
from scipy import stats

from bandit_core.analysis.estimators.estimates import as_played, t_test
from bandit_core.analysis.estimators.graded import _rare_variance
from bandit_core.analysis.grading.grades import grade_moves
from bandit_core.analysis.scoring.puzzle_marks import puzzles_score
from bandit_core.analysis.scoring.scores import games_score, mean_score
from bandit_core.analysis.scoring.standard import SECTIONS, SEEDS
from bandit_core.policies.simulate import total_regret
from bandit_core.prompts.puzzles.forms import MARGINS, PUBLIC, form_puzzles
from tests import players
from tests.benchmarks.line import Line
from tests.grading import valuers
from tests.grading.test_grades import as_moves

EIGHT = (*players.ON_THE_LIST, *players.OFF_THE_LIST)
OTHERS = (players.win_stay_lose_shift, players.explore_then_commit)
GRADED, MANY, TESTS = 80, range(5_000), 2_000
NOISE = 0.05  # the standard deviation of a simulated player's error in a puzzle


def reading_the_table(player):
    """Where only clicks are reported, the table has no column of reports: every pull counts."""

    def scores(seen, chance, kept):
        return player(seen.counting(seen.trials), chance, kept)

    scores.__name__ = player.__name__
    return scores


@cache
def graded_totals(player, section):
    setup, start = SECTIONS[section].setup, 1_000 * list(SECTIONS).index(section)
    runs, _ = players.play(player, setup, range(start, start + GRADED))
    return np.array([grade_moves(setup, run.seed, False, as_moves(run.arms)).total for run in runs])


@cache
def noisy_puzzle_scores():
    """The true mean, and scores of the same noisy player in the public form."""
    chance, puzzles = np.random.default_rng(1), form_puzzles(PUBLIC, False)
    truth = 100 * np.mean(2 * stats.norm.cdf(np.array(MARGINS) / NOISE) - 1)
    return truth, [puzzles_score(valuers.with_noise(puzzles, NOISE, chance)) for _ in range(TESTS)]


def measured(player):
    """Its worst bias, the runs that grading saves, and its score's coverage and half-width."""
    biases, paired, graded, lost = [], 0, 0, []
    for id_, section in SECTIONS.items():
        totals, regret = graded_totals(player, id_), players.play(player, section.setup, MANY)[1]
        gap = regret - total_regret("engine", section.setup, MANY)
        biases.append((totals.mean() - gap.mean()) / np.hypot(stats.sem(totals), stats.sem(gap)))
        paired += np.var(regret - total_regret("thompson", section.setup, MANY))
        graded += totals.var(ddof=1)
        lost.append(100 * totals / section.random_gap)
    chance = np.random.default_rng(0)
    puzzles_truth, puzzle_scores = noisy_puzzle_scores()
    truth = (100 - np.mean(lost) + puzzles_truth) / 2
    scores = [
        mean_score(games_score([chance.choice(own, SEEDS) for own in lost]), puzzles)
        for puzzles in puzzle_scores
    ]
    covered = np.mean([score.low <= truth <= score.high for score in scores])
    half_width = median((score.high - score.low) / 2 for score in scores)
    return truth, max(biases, key=abs), paired / graded, covered, half_width


def false_verdicts(player):
    """Of the graded analysis, at 5, 10, 20 and 40 seeds, each in its worst section."""
    chance, rates = np.random.default_rng(0), []
    for id_, section in SECTIONS.items():
        totals, rare = graded_totals(player, id_), _rare_variance(section.setup)
        rates.append([])
        for size in (5, 10, 20, 40):
            drawn = chance.choice(totals - totals.mean(), (TESTS, size))
            estimates = (as_played(range(size), values) for values in drawn)
            tests = (
                t_test(replace(estimate, plain_variance=np.full(size, rare)))
                for estimate in estimates
            )
            rates[-1].append(np.mean([test.p_value < 0.05 for test in tests]))
    return np.max(rates, axis=0)


def slowest_grade():
    seconds = []
    for section in SECTIONS.values():
        [run], _ = players.play(players.in_turn, section.setup, [77_777])
        started = time.process_time()
        grade_moves(section.setup, run.seed, False, as_moves(run.arms))
        seconds.append(time.process_time() - started)
    return max(seconds)


def lines(folder):
    seconds, found = slowest_grade(), {}
    yield Line("Grading 60 rounds, at worst", f"{seconds:.2f} s", "", "", "≤ 1 s", seconds <= 1)
    for player in (*EIGHT, *OTHERS):
        score, bias, fewer, covered, half = found[player] = measured(
            reading := reading_the_table(player)
        )
        ours = f"score {score:.0f} ± {half:.1f}, bias {bias:+.1f}, covered {covered:.1%}"
        met = abs(bias) <= 3 and covered >= 0.92
        yield Line(f"`{player.__name__}`", ours, "", f"{fewer:.1f}x", "bias ≤ 3, ≥ 92%", met)
        rates = false_verdicts(reading)
        shown, work = " / ".join(f"{rate:.1%}" for rate in rates), "Its false graded verdicts"
        yield Line(f"{work} at 5 / 10 / 20 / 40 seeds", shown, "", "", "≤ 6%", max(rates) <= 0.06)
    fewer, half = median(found[id_][2] for id_ in EIGHT), median(own[4] for own in found.values())
    yield Line("Times fewer runs, median of eight", "", "", f"{fewer:.1f}x", "≥ 4x", fewer >= 4)
    yield Line("The score's half-width, median of ten", f"{half:.1f}", "", "", "≤ 8", half <= 8)
