"""Puzzles with their answers, for another harness or for training."""

import math
from collections.abc import Iterator

from bandit_core.analysis.scoring.standard import puzzle_run, refuse_its_puzzles
from bandit_core.prompts.puzzles.posing import SKILLS, puzzles
from bandit_core.prompts.versions import standard_prompt
from bandit_core.report.tables.rows import Row


def puzzle_rows(seed: int, pairs: int) -> Iterator[Row]:
    """Two rows for each pair, worded as the standard test words them."""
    refuse_its_puzzles(seed)
    prompt = standard_prompt(puzzle_run(apart=False))
    for at, asked in enumerate(puzzles(math.ceil(pairs / len(SKILLS)), seed)[: 2 * pairs]):
        message = prompt.write(asked.seen, prompt.system())
        yield {
            "pair": at // 2,
            "skill": asked.probe,
            "system": message.system,
            "prompt": message.prompt,
            "best_arm": asked.best,
        }
