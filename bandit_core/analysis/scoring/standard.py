"""The standard test, version 1: its games, its puzzles and its scale. None of it ever changes."""

from dataclasses import dataclass

from bandit_core.errors import InputError
from bandit_core.prompts.battery import Battery, make_battery
from bandit_core.settings import Json
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.setup import Setup

TEST = 1
SEEDS = 6  # of each section, unless the user asks for another number
FIRST_SEED, SEEDS_APART = 900_000_000, 1_000  # far from any that a person would type
# The 200 pairs are asked in ten runs, so that a hosted model can answer several at once.
PUZZLE_SEEDS, PAIRS_A_RUN = range(FIRST_SEED - 10, FIRST_SEED), 4


@dataclass(frozen=True)
class Section:
    """One kind of game."""

    title: str
    setup: Setup
    # Random play's expected regret, which is 20, less the engine's on seeds 0 to 199,999.
    random_gap: float


def _game(**feedback: object) -> Setup:
    return make_setup(
        {"rates_from": "beta:1,1", "arms": 5, "horizon": 60, "state_rules": True, **feedback}
    )


SECTIONS = {
    "instant": Section("Instant results", _game(delay="instant"), 16.15),
    "late": Section("Late results", _game(delay="geometric", mean_delay=8), 14.49),
    "lost": Section(
        "Lost results", _game(delay="geometric-loss", mean_delay=2, lost_share=0.3), 14.61
    ),
    "clicks-only": Section(
        "Only clicks", _game(delay="geometric", mean_delay=5, feedback="clicks"), 14.34
    ),
}


def plan_fields(seeds: int) -> Json:
    """All of its plan but the name and the player."""
    return {
        "test": TEST,
        "seeds": seeds,
        "first_seed": FIRST_SEED,
        "primary": "thompson",
        "analysis": "paired",
        "shuffle_labels": True,
        "setups": [{"name": it.title, **it.setup.record()} for it in SECTIONS.values()],
    }


def section_seeds(count: int) -> dict[Setup, range]:
    """The first so many seeds of each section. No two sections share one."""
    starts = range(FIRST_SEED, FIRST_SEED + SEEDS_APART * len(SECTIONS), SEEDS_APART)
    sections = zip(SECTIONS.values(), starts, strict=True)
    return {it.setup: range(start, start + count) for it, start in sections}


def refuse_its_puzzles(seed: int) -> None:
    """Raises if this seed would give away the test's own puzzles."""
    if seed in PUZZLE_SEEDS:
        raise InputError(f"seed: the standard test's own puzzles come from {seed}. Choose another.")


def puzzle_run(apart: bool) -> Battery:
    """What is asked on each of `PUZZLE_SEEDS`. `apart` is for a player that may remember."""
    return make_battery({"pairs": PAIRS_A_RUN, "with_checks": False, "apart": apart})
