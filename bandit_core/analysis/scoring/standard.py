"""The standard test: its games, its puzzles and its scale. A released version never changes."""

from dataclasses import dataclass

from bandit_core.errors import InputError
from bandit_core.prompts.battery import Battery, Puzzles, make_battery
from bandit_core.prompts.puzzles import forms
from bandit_core.settings import Json
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.setup import Setup

NEWEST = 2
SEEDS = 3  # of each section, unless the user asks for another number
SEEDS_APART = 1_000  # between two sections' first seeds
# Version 1 asked 200 pairs of probes, in ten runs, in place of puzzles.
FIRST_SEED_OF_1 = 900_000_000
PROBE_SEEDS, PAIRS_A_RUN = range(FIRST_SEED_OF_1 - 10, FIRST_SEED_OF_1), 4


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


@dataclass(frozen=True)
class StandardTest:
    """One version of the test, in one form. Version 1 has only the public one."""

    version: int = NEWEST
    form: int = forms.PUBLIC

    @property
    def is_private(self) -> bool:
        """Whether its number and its positions are shared only when the user asks."""
        return self.form != forms.PUBLIC

    @property
    def first_seed(self) -> int:
        """That of its first section's first game."""
        return FIRST_SEED_OF_1 if self.version == 1 else forms.first_seed(self.form)

    def plan_fields(self, seeds: int) -> Json:
        """All of its plan but the name and the player."""
        return {
            "test": self.version,
            "form": None if self.version == 1 else self.form,
            "seeds": seeds,
            "first_seed": self.first_seed,
            "primary": "thompson",
            "analysis": "paired",
            "shuffle_labels": True,
            "setups": [{"name": kind.title, **kind.setup.record()} for kind in SECTIONS.values()],
        }

    def section_seeds(self, count: int) -> dict[Setup, range]:
        """The first so many seeds of each section. No two sections share one."""
        starts = (self.first_seed + SEEDS_APART * at for at in range(len(SECTIONS)))
        sections = zip(SECTIONS.values(), starts, strict=True)
        return {section.setup: range(start, start + count) for section, start in sections}

    def puzzle_runs(self, may_remember: bool = False) -> tuple[Battery, range]:
        """What is asked before the games, and the seeds of the runs that ask it."""
        if self.version == 1:
            fields = {"pairs": PAIRS_A_RUN, "with_checks": False, "apart": may_remember}
            return make_battery(fields), PROBE_SEEDS
        puzzles = make_battery({"form": self.form, "singly": may_remember}, Puzzles)
        return puzzles, range(len(puzzles.seeds))


def refuse_its_probes(seed: int) -> None:
    """Raises if this seed would give away the probes that version 1 of the test asks."""
    if seed in PROBE_SEEDS:
        raise InputError(
            f"seed: the first standard test's own probes come from {seed}. Choose another."
        )
