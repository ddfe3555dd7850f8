"""Restless machines: Gaussian arms whose mean and spread move, pulled or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy
from pydantic import Field, model_validator

from bandit_core.worlds.episode import (
    MAX_ARMS,
    MAX_HORIZON,
    MIN_ARMS,
    MIN_HORIZON,
    Episode,
    Setup,
)
from bandit_core.worlds.streams import Floats, Ints, Stream

Task = Literal["test", "train", "published-test", "published-train", "published-smoke", "custom"]
SandboxKind = Literal["monty", "bubblewrap", "none"]

MIN_CONTEXT, MAX_CONTEXT = 1_000, 200_000
SIZES = {  # machines, pulls
    "train": (3, 50),
    "test": (5, 800),
    "published-train": (3, 50),
    "published-test": (5, 800),
    "published-smoke": (5, 200),
}
# mean = level + swing sin(2 pi cycles t/T + phase) + trend t/T, and sd = spread + widening t/T.
RANGES = {
    "level": (0, 0.6),
    "swing": (0.6, 1.2),
    "cycles": (1.5, 3.5),
    "phase": (0, 2 * np.pi),
    "trend": (-0.3, 0.3),
    "spread": (0.3, 0.5),
    "widening": (0, 0.2),
}
# From RMAB_cwh (Jamie Norton, 2026): a noise seed, and a row a machine in the order of RANGES.
PUBLISHED = {
    "published-train": (
        1,
        [
            (0.0, 1.0, 2.0, 0.0, 0.5, 0.5, 0),
            (0.5, 0.8, 2.5, np.pi / 2, -0.3, 0.5, 0),
            (1.0, 0.5, 3.0, np.pi, 0.0, 0.5, 0),
        ],
    ),
    "published-test": (
        2,
        [
            (0.0, 1.0, 2.0, 0.0, 0.3, 0.3, 0),
            (0.3, 1.2, 2.3, 0.7, -0.2, 0.4, 0),
            (0.6, 0.8, 2.6, 1.4, 0.1, 0.3, 0),
            (0.9, 1.0, 2.9, 2.1, -0.1, 0.5, 0),
            (1.2, 0.6, 3.0, 2.8, 0.2, 0.4, 0),
        ],
    ),
    "published-smoke": (
        1,
        [
            (0.5, 1.5, 2.0, 0.0, 0.0, 1.5, 0),
            (0.7, 1.5, 2.3, 0.7, 0.0, 1.5, 0),
            (0.9, 1.5, 2.6, 1.4, 0.0, 1.5, 0),
            (1.1, 1.5, 2.9, 2.1, 0.0, 1.5, 0),
            (1.3, 1.5, 3.0, 2.8, 0.0, 1.5, 0),
        ],
    ),
}


@dataclass(frozen=True)
class RestlessEpisode(Episode):
    samples: Floats  # one noise draw a round, shared by every machine

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        return self.samples[np.arange(len(arms)), t, arms], np.zeros_like(arms)


class RestlessSetup(Setup):
    title = "Restless machines"
    kind = "restless"

    world: str = Field("restless", pattern="^restless$")
    horizon: int = Field(800, ge=MIN_HORIZON, le=MAX_HORIZON)
    machines: int = Field(5, ge=MIN_ARMS, le=MAX_ARMS)
    task: Task = "test"
    sandbox: SandboxKind = "monty"
    context_tokens: int = Field(8_000, ge=MIN_CONTEXT, le=MAX_CONTEXT)
    one_pull_a_turn: bool = False

    @model_validator(mode="before")
    @classmethod
    def _size_from_task(cls, fields: dict[str, Any]) -> dict[str, Any]:
        task = str(fields.get("task", "test"))
        size = dict(zip(("machines", "horizon"), SIZES.get(task, ()), strict=False))
        if any(fields.get(name, value) != value for name, value in size.items()):
            raise ValueError(
                f"The task {task} has {size['machines']} machines and {size['horizon']} pulls. "
                "For another size, choose the task custom"
            )
        return size | fields

    @property
    def arms(self) -> int:
        return self.machines

    @property
    def label(self) -> str:
        return (
            f"restless ({self.task}), {self.machines} machines, {self.horizon} pulls, "
            f"sandbox {self.sandbox}, context {self.context_tokens}"
            + (", one pull a turn" if self.one_pull_a_turn else "")
        )

    @property
    def window(self) -> int:
        return max(2 * self.machines, self.horizon // 25)

    def episode(self, seeds: Sequence[int]) -> RestlessEpisode:
        coefficients, noise = self._draw(seeds)
        level, swing, cycles, phase, trend, spread, widening = np.moveaxis(coefficients, 2, 0)[
            :, :, None
        ]
        time = (np.arange(self.horizon) / self.horizon)[:, None]
        means = level + swing * np.sin(2 * np.pi * cycles * time + phase) + trend * time
        return RestlessEpisode(means, means + (spread + widening * time) * noise[:, :, None])

    def _draw(self, seeds: Sequence[int]) -> tuple[Floats, Floats]:
        """Coefficients (seeds, machines, 7) and standard normal noise (seeds, rounds)."""
        if self.task in PUBLISHED:
            first, rows = PUBLISHED[self.task]
            generators = [np.random.default_rng(first + seed) for seed in seeds]
            noise = np.array([generator.standard_normal(self.horizon) for generator in generators])
            return np.tile(rows, (len(seeds), 1, 1)), noise
        low, high = np.array(list(RANGES.values())).T
        shares = Stream("machines", seeds).uniform(self.machines, len(RANGES))
        return low + (high - low) * shares, scipy.special.ndtri(
            Stream("rewards", seeds).uniform(self.horizon)
        )
