"""A player's capabilities over its seeds, and which of them it lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.analysis.capabilities.by_run import CAPABILITIES, regret_parts, run_figures
from bandit_core.analysis.intervals import MIN_SEEDS, bounds
from bandit_core.analysis.measures import Measure, measure_of, uniform_regret
from bandit_core.cache import cached
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.simulate import play_to_the_end, total_regret
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.game import Game
from bandit_core.worlds.playable import Move
from bandit_core.worlds.setup import Setup

YARDSTICK_SEEDS = range(30)  # on which the better of the usual rivals is chosen
# A lack must pass these shares of uniform play's regret, so that a trifle is not named.
MARGINS = {"change": 0.1, "belief": 0.1, "investigation": 0.1, "memory": 0.01}
MARGINS |= {"fallback_regret": 0.1}  # no capability, but it makes the others look small
LEVEL, DOUBT = 0.05, 0.25  # of the one-sided t-test: for a lack, and for the suspicion of one
MOST_NEGLECT = 0.5  # the share of a game for which a machine may go unpulled; UCB1 leaves 0.4
FOLLOWING = "following"  # the lack of one that follows fewer changes than chance would
SHARES = ("tool", "neglect", "followed", "followed_by_chance")
BESIDE = {  # the details that go with a capability
    "change": ("followed", "followed_by_chance", "lag"),
    "investigation": ("looking", "staying"),
}


@dataclass(frozen=True)
class Capabilities:
    """One player's runs on one set-up: the mean over seeds of each of their figures."""

    runs: Sequence[Run]
    measures: dict[str, Measure | None]  # with "regret"
    lacks: list[str]  # the costliest first
    doubtful: list[str]  # past their margins on these seeds, which may be chance
    rules_out_a_lack: bool  # whether every figure is clearly within its margin
    stops_looking: bool  # whether it leaves a machine alone for most of a game

    def record(self) -> Json:
        """The capabilities as JSON, each with its interval and the details that go with it."""

        def shown(name: str) -> Json:
            measure = self.measures[name]
            details = {detail: shown(detail) for detail in BESIDE.get(name, ())}
            return {
                "mean": measure and measure.mean,
                **bounds(measure.interval if measure else None),
                **details,
            }

        figures = {name: shown(name) for name in ("regret", *CAPABILITIES, "fallback_regret")}
        return {
            "seeds": len(self.runs),
            **figures,
            "lacks": [lack for lack in self.lacks if lack in (*CAPABILITIES, FOLLOWING)],
        }


def capabilities_of(store: Store, runs: Sequence[Run]) -> Capabilities:
    """Average a player's capability figures over its runs, and find which it lacks.

    Give it one run for each seed.
    """
    by_run = [
        {"regret": run.regret, "neglect": _neglect(store, run), **run_figures(store, run)}
        for run in runs
    ]
    shown = {
        name: [figures[name] for figures in by_run if figures[name] is not None]
        for name in by_run[0]
    }
    measures = {
        name: measure_of(
            values, -np.inf if name == "memory" else 0, 1 if name in SHARES else np.inf
        )
        for name, values in shown.items()
    }
    yardsticks = _yardsticks(runs[0].setup.without_tools, tuple(run.seed for run in runs))
    excess = {
        name: [
            (own - theirs.get(name, 0)) / theirs["uniform"] - margin
            for ours, theirs in zip(by_run, yardsticks, strict=True)
            if (own := ours[name]) is not None
        ]
        for name, margin in MARGINS.items()
    }
    lacks = [name for name, values in excess.items() if _is_above_zero(values)]
    lacks.sort(key=lambda name: -np.mean(excess[name]))
    failing = [0.5 - share for share in shown["tool"] if share is not None]
    if _is_above_zero(failing):
        lacks.append("tool")
    shares = zip(shown["followed_by_chance"], shown["followed"], strict=True)
    unfollowed = [(chance or 0) - (followed or 0) for chance, followed in shares]
    if _is_above_zero(unfollowed):
        lacks.append(FOLLOWING)  # last, since any other lack is its cause
    neglect = [(share or 0) - MOST_NEGLECT for share in shown["neglect"]]
    if stops_looking := _is_above_zero(neglect):
        lacks = ["investigation", *(lack for lack in lacks if lack != "investigation")]
    shortfalls = excess | {"tool": failing, FOLLOWING: unfollowed}
    past = [name for name, values in shortfalls.items() if _is_above_zero(values, DOUBT)]
    are_within = (
        _is_above_zero(np.negative(values).tolist()) for values in shortfalls.values() if values
    )
    doubtful = [name for name in past if name not in lacks]
    return Capabilities(runs, measures, lacks, doubtful, all(are_within), stops_looking)


def _neglect(store: Store, run: Run) -> float:
    """The longest time for which any machine went unpulled, as a share of the game."""
    arms = store.columns(run).arms
    pulled_at = (np.flatnonzero(arms == arm) for arm in range(run.setup.arms))
    longest = max(np.diff([0, *rounds, len(arms)]).max() for rounds in pulled_at)
    return float(longest / run.setup.horizon)


def _is_above_zero(values: Sequence[float], level: float = LEVEL) -> bool:
    """Whether the mean is above zero, by a one-sided t-test. False with too few seeds."""
    if (n := len(values)) < MIN_SEEDS:
        return False
    error = np.std(values, ddof=1) / np.sqrt(n)
    return bool(np.mean(values) > scipy.special.stdtrit(n - 1, 1 - level) * error)


def yardstick(setup: Setup) -> str:
    """The comparator that a lack is measured against: whichever usual rival does better here."""
    return min(setup.headline, key=lambda id_: total_regret(id_, setup, YARDSTICK_SEEDS).mean())


@cached(16)
def _yardsticks(setup: Setup, seeds: tuple[int, ...]) -> list[dict[str, float]]:
    """For each seed, the parts of the yardstick's regret, and uniform play's expected regret."""
    id_ = yardstick(setup)
    game = play_to_the_end(id_, COMPARATORS[id_].policy, Game(setup, seeds))
    means = game.episode.means
    found = []
    for row, played in enumerate(zip(game.choices, game.rewards, game.regrets(), strict=True)):
        rounds = zip(*(column.tolist() for column in played), strict=True)
        moves = [Move(t, *pull) for t, pull in enumerate(rounds, start=1)]
        found.append(regret_parts(setup, moves) | {"uniform": uniform_regret(means[row])})
    return found
