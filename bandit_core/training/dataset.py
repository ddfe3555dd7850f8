"""Positions to train on, each with its prompt, its best answer and the cost of every arm."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, cycle, islice
from statistics import fmean
from typing import Literal

from bandit_core.analysis.grading.grades import arm_costs, why_ungradable
from bandit_core.analysis.intervals import tidy
from bandit_core.analysis.scoring.standard import NEWEST, SECTIONS, StandardTest
from bandit_core.cores import across_cores
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, Told
from bandit_core.policies.engine import engine_scores
from bandit_core.policies.simulate import Chooser
from bandit_core.prompts.history_text import table
from bandit_core.prompts.puzzles.forms import TRAINING_SEEDS, training_puzzles
from bandit_core.prompts.puzzles.puzzle import Puzzle
from bandit_core.prompts.puzzles.random_positions import Dice
from bandit_core.prompts.round_prompt import RoundPrompt
from bandit_core.prompts.variant import Variant
from bandit_core.prompts.versions import round_prompt
from bandit_core.settings import Json
from bandit_core.tracked import tracked
from bandit_core.training.reasons import game_reason, puzzle_reason
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.setup import Setup

Kind = Literal["games", "puzzles", "both"]

MAX_ROWS = 1_000_000
BATCH = 140  # rows, which as puzzles have every skill at every margin equally often
ROWS_A_GAME = 5
CELLS_A_ROW = 30_000  # a row's work, in the units of `across_cores`
PLAYERS = ("engine", "thompson", "greedy", "uniform")  # bad ones too, to show how to recover


def dataset_rows(
    seed: int, rows: int, kind: Kind, setup: Setup | None = None, think_first: bool = False
) -> Iterator[Json]:
    """Yield the data set's rows. With no set-up, the games are of the standard test's four kinds.

    Games and puzzles take turns, and a shorter data set is the start of a longer one.
    """
    if setup and kind == "puzzles":
        raise InputError("kind: puzzles have no set-up. Leave its flags out, or choose games.")
    if setup and (why := why_ungradable(setup)):
        raise InputError(f"This set-up's moves have no costs to learn from. {why}")
    sizes = [min(BATCH, rows - start) for start in range(0, rows, BATCH)]
    work = partial(_batch, seed, kind, setup, Variant(think_first=think_first))
    batches = across_cores(work, list(enumerate(sizes)), rows * CELLS_A_ROW, is_users=False)
    written = chain.from_iterable(batches)
    for _ in tracked(range(rows), "Writing the rows"):
        yield next(written)


def _batch(
    seed: int, kind: Kind, setup: Setup | None, variant: Variant, batch: tuple[int, int]
) -> list[Json]:
    """The rows of one batch, given as its number and size. Each batch has draws of its own."""
    number, size = batch
    batch_seed = seed * MAX_ROWS + number
    games = _game_rows(batch_seed, setup, variant)
    puzzles = (_puzzle_row(puzzle, variant) for puzzle in training_puzzles(batch_seed))
    both = chain.from_iterable(zip(games, puzzles, strict=True))
    return list(islice({"games": games, "puzzles": puzzles, "both": both}[kind], size))


def _game_rows(seed: int, setup: Setup | None, variant: Variant) -> Iterator[Json]:
    """Rows without end, a few from each game. The set-ups take turns, and the players are drawn."""
    dice = Dice("games for training", seed)
    setups = [setup] if setup else [section.setup for section in SECTIONS.values()]
    for world in cycle(setups):
        prompt = round_prompt(world, variant, 1 if setup else NEWEST)
        game_seed = dice.between(TRAINING_SEEDS.start, TRAINING_SEEDS[-1])
        player = PLAYERS[dice.between(0, len(PLAYERS) - 1)]
        # The first round is the same in every game, and its arms are all alike.
        rounds = [1 + played for played in dice.order(world.horizon - 1)[:ROWS_A_GAME]]
        game = world.start(game_seed, shuffle_labels=True)
        policy = COMPARATORS[player].policy
        assert not isinstance(policy, Told), "a reference line is never a player"
        chooser = Chooser(player, policy, [game_seed], world.arms)
        while game.played <= max(rounds):
            seen = game.observe()
            if game.played in rounds:
                yield _game_row(prompt, seen, arm_costs(world, seen, game_seed))
            game.move(int(chooser.choose(seen)[0]))


def _game_row(prompt: RoundPrompt, seen: Observation, costs: Sequence[float]) -> Json:
    scores = engine_scores(seen)[0]
    costs = _equal_for_equal_arms(seen, costs, int(scores.argmax()))
    best = min(range(len(costs)), key=lambda arm: (costs[arm], -scores[arm]))
    reason = game_reason(seen, best, prompt.variant.think_first)
    return _row("games", prompt, seen, best, reason, costs)


def _equal_for_equal_arms(
    seen: Observation, costs: Sequence[float], engine_arm: int
) -> list[float]:
    """Give arms with the same counts their mean cost, so that no reward pays for noise.

    Costs are measured from the engine's arm, so its equals cost nothing.
    """
    counts = [row | {"arm": "", "name": ""} for row in table(seen)]
    evened = []
    for own in counts:
        equals = [cost for other, cost in zip(counts, costs, strict=True) if other == own]
        evened.append(0.0 if own == counts[engine_arm] else tidy(fmean(equals)))
    return evened


def _puzzle_row(puzzle: Puzzle, variant: Variant) -> Json:
    prompt = round_prompt(StandardTest().puzzle_runs()[0], variant)
    reason = puzzle_reason(puzzle, variant.think_first)
    return _row("puzzles", prompt, puzzle.seen, puzzle.best, reason, puzzle.costs)


def _row(
    kind: Kind,
    prompt: RoundPrompt,
    seen: Observation,
    best: int,
    reason: str,
    costs: Sequence[float],
) -> Json:
    """A row in the conversational prompt-completion form that trainers read."""
    message = prompt.write(seen, prompt.system())
    assert message.schema, "which gives the order of an answer's fields"
    values = {"arm": best, "reason": reason}
    answer = {name: values[name] for name in message.schema["properties"]}
    return {
        "prompt": [
            {"role": "system", "content": message.system},
            {"role": "user", "content": message.prompt},
        ],
        "completion": [{"role": "assistant", "content": json.dumps(answer)}],
        "costs": list(costs),
        "kind": kind,
    }
