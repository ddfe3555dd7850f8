"""Puzzles with their answers, for another harness or for training."""

from collections.abc import Iterator
from itertools import islice

from bandit_core.analysis.scoring.standard import StandardTest
from bandit_core.prompts.puzzles.forms import training_puzzles
from bandit_core.prompts.versions import standard_prompt
from bandit_core.report.tables.rows import Row
from bandit_core.tracked import tracked


def puzzle_rows(seed: int, pairs: int) -> Iterator[Row]:
    """Training puzzles with their answers, two rows a pair, in the standard test's wording."""
    prompt = standard_prompt(StandardTest().puzzle_runs()[0])
    puzzles = training_puzzles(seed)
    for _ in tracked(range(pairs), "Solving the puzzles"):
        for puzzle in islice(puzzles, 2):
            message = prompt.write(puzzle.seen, prompt.system())
            yield {
                "pair": puzzle.pair,
                "skill": puzzle.position.skill,
                "system": message.system,
                "prompt": message.prompt,
                "best_arm": puzzle.best,
                "margin": puzzle.margin,
                "even_at": puzzle.even_at,
                "known_rate": puzzle.known_rate,
            }
