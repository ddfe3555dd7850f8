"""Restless machines: Gaussian arms whose mean and spread move, pulled or not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import scipy
from pydantic import model_validator

from bandit_core.errors import BanditError
from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.episode import MAX_ARMS, MAX_HORIZON, MIN_ARMS, MIN_HORIZON, Episode
from bandit_core.worlds.parts.agent_tools import Tools
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats, Ints, Stream, redrawn

Task = Literal["test", "train", "published-test", "published-train", "published-smoke", "custom"]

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
    """An episode whose samples are drawn for every round in advance, and never delayed."""

    samples: Floats  # one noise draw a round, shared by every machine

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        return self.samples[np.arange(len(arms)), t, arms], np.zeros_like(arms)


class RestlessSetup(Setup):
    """The set-up of restless machines: a task, its size, and the tools that a model gets."""

    kind = "restless"
    headline = ("ucb1", "sliding-ucb")
    has_scale = True

    world: str = "restless"
    task: Task = setting(
        "test",
        "Task",
        "A published task has fixed machines, and the others draw theirs by the seed.",
        Form(
            {task: f"{task}: {k} machines, {t} pulls" for task, (k, t) in SIZES.items()}, menu=True
        ),
    )
    machines: int = setting(
        5,
        "Machines",
        "The machines of the task custom, from 2 to 100.",
        Form(when=("task", "custom")),
        ge=MIN_ARMS,
        le=MAX_ARMS,
    )
    horizon: int = setting(
        800,
        "Pulls",
        "The pulls of the task custom, from 10 to 5,000.",
        Form(when=("task", "custom"), address="pulls", start=200, step=10),
        ge=MIN_HORIZON,
        le=MAX_HORIZON,
    )
    split: Literal["train", "test"] = setting(
        "test",
        "Split",
        "Which machines the seeds draw. The two splits share none. The task train takes train.",
        Form(when=("task", "test", "custom")),
    )
    agent: Tools = Tools()

    @model_validator(mode="before")
    @classmethod
    def _implied_by_task(cls, fields: Json) -> Json:
        """Fill in the task's size and split, and refuse settings that contradict the task."""
        task = str(fields.get("task", "test"))
        size = dict(zip(("machines", "horizon"), SIZES.get(task, ()), strict=False))
        if any(fields.get(name, value) != value for name, value in size.items()):
            raise ValueError(
                f"The task {task} has {size['machines']} machines and {size['horizon']} pulls. "
                "For another size, choose the task custom"
            )
        if task in PUBLISHED and fields.get("split") == "train":
            raise ValueError("A published task has fixed machines. Leave the split out")
        return size | {"split": "train" if task == "train" else "test"} | fields

    @property
    def arms(self) -> int:
        return self.machines

    @property
    def label(self) -> str:
        size = f"{self.machines} machines, {self.horizon} pulls"
        drawn = ", training machines" if self.split == "train" else ""
        return f"restless ({self.task}), {size}{drawn}, {self.agent.label}"

    @property
    def changes(self) -> bool:
        return True

    @property
    def tools(self) -> Tools:
        return self.agent

    @property
    def without_tools(self) -> Self:
        return self.model_copy(update={"agent": Tools()})

    @property
    def window(self) -> int:
        return max(2 * self.machines, self.horizon // 25)

    def warnings(self) -> list[str]:
        leaks = (self.task, self.split) == ("train", "test")
        return ["These are the test's machines, so do not train on them."] if leaks else []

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
            _require_the_published_sampler()
            first, rows = PUBLISHED[self.task]
            generators = [
                np.random.default_rng([first + seed, *redrawn("rewards", seed)]) for seed in seeds
            ]
            noise = np.array([generator.standard_normal(self.horizon) for generator in generators])
            return np.tile(rows, (len(seeds), 1, 1)), noise
        low, high = np.array(list(RANGES.values())).T
        own = " in training" if self.split == "train" else ""
        shares = Stream(f"machines{own}", seeds).uniform(self.machines, len(RANGES))
        noise = scipy.special.ndtri(Stream(f"rewards{own}", seeds).uniform(self.horizon))
        return low + (high - low) * shares, noise


def _require_the_published_sampler() -> None:
    """Raise an error unless NumPy still draws the normal numbers of the published tasks.

    NumPy does not promise to keep them between versions.
    """
    draws = np.random.default_rng(1).standard_normal(20_000)  # enough to reach its rarest branch
    if not np.allclose([draws.sum(), draws[-1]], [-225.868810094, 0.228839603], rtol=0, atol=1e-8):
        raise BanditError(
            f"NumPy {np.__version__} draws other normal numbers than the published restless "
            "tasks were made with, so they cannot be played or replayed. Stored runs are "
            "untouched. Install NumPy 2.4, or choose a task that is not published."
        )
