"""Gymnasium environments. Importing this file registers them."""

from itertools import count
from typing import Any, cast

import numpy as np

from bandit_core.adapters import needing
from bandit_core.adapters.opening import (
    agent_named,
    enter,
    is_awaited,
    require_one_size,
    shared_store,
)
from bandit_core.errors import InputError
from bandit_core.play.outside_run import OutsideRun, checked_arm
from bandit_core.play.session import UnstoredSession
from bandit_core.prompts.puzzles.forms import PUBLIC_SEEDS, refuse_public_game
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.log_files.log_setup import setup_from
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats

with needing("gym"):
    import gymnasium

IDS = {"Clicks-v1": "clicks", "Drift-v1": "drift", "Restless-v1": "restless"}
MOST = 1e9  # more than any count or sum of rewards

Arrays = dict[str, Floats]


def arrays(seen: Observation) -> Arrays:
    """Turn an observation into named arrays, which have the same shapes in every round."""
    last = np.full(5, -1.0)
    latest = seen.last_choices[0, ::-1]
    last[: len(latest)] = latest
    found = {"round": np.array([float(seen.round)]), "last_choices": last}
    for prefix, part in (("", seen), ("recent_", seen.recent)):
        for name in ("pulls", "reported", "reward") if part else ():
            found[prefix + name] = getattr(part, name)[0]
    if seen.by_segment and seen.segment is not None:
        found["segment"] = seen.segment.astype(np.float64)
        for name in ("pulls", "reported", "reward"):
            found[f"segment_{name}"] = getattr(seen.by_segment, name).reshape(seen.segments, -1)
    return found if seen.ripe is None else found | {"ripe": seen.ripe[0]}


class BanditEnv(gymnasium.Env[Arrays, np.int64]):
    """A bandit game as a Gymnasium environment, in which an action pulls an arm.

    Keywords choose the set-up. With a `name`, each episode is stored as that agent's run.
    """

    def __init__(self, name: str | None = None, render_mode: None = None, **setup: object) -> None:
        self._stored = name is not None
        self._agent = agent_named("unstored" if name is None else name, setup)
        if setup.get("world") == "restless" and setup.setdefault("sandbox", "none") != "none":
            raise InputError("sandbox: Gymnasium has no tools. Leave it out.")
        self._setup = setup_from(setup)
        self._agent.on(self._setup).check_new(self._setup)
        require_one_size(self._setup)
        self._run: OutsideRun | UnstoredSession | None = None
        first = arrays(self._setup.start(0).observe())
        self.action_space = gymnasium.spaces.Discrete(self._setup.arms)
        boxes: dict[str, gymnasium.Space[Any]] = {
            key: gymnasium.spaces.Box(-MOST, MOST, array.shape, np.float64)
            for key, array in first.items()
        }
        self.observation_space = cast(gymnasium.Space[Arrays], gymnasium.spaces.Dict(boxes))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        """Begin an episode, and return its first observation.

        With the option `resume`, a stored run that was left unfinished goes on.
        """
        super().reset(seed=seed)
        self.close()
        resume = bool(options and options.get("resume"))
        if self._stored and is_awaited(self._agent, self._setup, seed, resume):
            self._run = enter(self._agent, self._setup, seed, resume=resume)
        else:
            seeds = min(len(self._setup.seeds), MAX_SEED)
            if seed is None:
                draws = (int(self.np_random.integers(seeds)) for _ in count())
                seed = next(drawn for drawn in draws if drawn not in PUBLIC_SEEDS)
            refuse_public_game(self._setup, seed)
            self._run = UnstoredSession(self._setup, self._agent, seed)
        seen = self._run.seen
        return arrays(seen), {"names": seen.names} if seen.names else {}

    def step(self, action: np.int64) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        if not (run := self._run):
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        if isinstance(run, OutsideRun):
            reward = run.pull(action)
        elif self._stored:  # only now, since autoreset begins episodes that nobody plays
            run = self._run = enter(self._agent, self._setup, run.seed, resume=False)
            reward = run.pull(action)
        else:
            reward = run.pull(checked_arm(action, self._setup.arms))
        return arrays(run.seen), reward, run.over, False, self._truth(run) if run.over else {}

    @staticmethod
    def _truth(run: OutsideRun | UnstoredSession) -> dict[str, Any]:
        """Return a finished episode's regret and reward, and its run's id if it is stored."""
        if isinstance(run, OutsideRun):
            stored = shared_store().run(run.id)
            return {"regret": stored.regret, "reward": stored.reward, "run": run.id}
        return {
            "regret": sum(move.regret for move in run.uncommitted),
            "reward": sum(move.reward for move in run.uncommitted),
        }

    def close(self) -> None:
        if isinstance(self._run, OutsideRun):
            self._run.close()
        self._run = None


for id_, world in IDS.items():
    gymnasium.register(f"LLMBandit/{id_}", f"{__name__}:BanditEnv", kwargs={"world": world})
