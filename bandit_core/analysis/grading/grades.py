"""A move's cost: the clicks that it is expected to lose against the engine's move.

A run's costs add up to an unbiased estimate of its regret beyond the engine's, by the performance
difference lemma (Kakade and Langford, 2002). `verify` works scores out from them again, so a change
in this folder needs a new `VERSION`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Literal, get_args

import numpy as np
from cachetools import LRUCache

from bandit_core.analysis.grading.posterior import Posterior, chance_of_being_best, posteriors
from bandit_core.analysis.grading.rollouts import ROLLOUTS, clicks_after
from bandit_core.analysis.intervals import tidy
from bandit_core.cache import cached
from bandit_core.errors import InputError
from bandit_core.policies.engine import engine_scores
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.tracked import tracked
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.parts.drawn_rates import UNIFORM
from bandit_core.worlds.playable import Move
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats, Stream

VERSION = 1
KNOWN_LOSER = 0.01  # the chance of being best, below which an arm is one
CLEAR_GAIN = 3  # standard errors, by which an arm must beat the engine's to be taken for better
# In rounds² x arms x segments, to which the time is proportional.
QUICK_WORK, MOST_WORK = 400_000, 2_500_000

Kind = Literal["engine", "too_greedy", "explored_too_much", "known_loser", "invalid"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class GradedMove:
    """One move beside the engine's. Arms are the labels that the player saw."""

    round: int
    arm: int
    engine_arm: int
    cost: float  # in clicks; it can be negative, since the engine is not perfect
    error: float  # the rollouts' standard error
    kind: Kind


@dataclass(frozen=True)
class Grade:
    """A run's graded moves."""

    moves: tuple[GradedMove, ...]
    unbiased: bool  # the rates were drawn from the grader's prior, and nothing else tells of them

    @property
    def total(self) -> float:
        """The sum of the costs."""
        return tidy(sum(move.cost for move in self.moves))

    @property
    def worst_first(self) -> list[GradedMove]:
        """The moves that lost something, from the costliest down."""
        return sorted((move for move in self.moves if move.cost > 0), key=lambda move: -move.cost)

    @property
    def by_kind(self) -> dict[Kind, float]:
        """The sum of each kind's costs. They add up to the total."""
        return {
            kind: tidy(sum(move.cost for move in self.moves if move.kind == kind)) for kind in KINDS
        }


def why_ungraded(run: Run) -> str:
    """Why the run has no grade; empty if it has one."""
    if run.fingerprint != run.setup.fingerprint(run.seed):
        return "This installation makes another episode from its seed, so its moves are not graded."
    return why_ungradable(run.setup)


def why_ungradable(setup: Setup) -> str:
    """Why no run of the set-up has a grade; empty if they have."""
    if setup.changes or not setup.delays:
        return "Moves are not graded where the rates change, since the engine takes them as fixed."
    if setup.archive:
        return "Moves are not graded on an archive, whose rates are far from the engine's prior."
    if grading_work(setup) > MOST_WORK:
        longest = math.isqrt(MOST_WORK // (setup.arms * setup.segments))
        return f"A game this long would take minutes to grade. Play at most {longest} rounds."
    return ""


def is_quick_to_grade(setup: Setup) -> bool:
    """Whether grading a run takes a few seconds at most, as with 200 rounds and ten arms."""
    return grading_work(setup) <= QUICK_WORK


def grading_work(setup: Setup) -> int:
    """Rounds² x arms x segments, to which the time to grade a run is proportional."""
    return setup.horizon**2 * setup.arms * setup.segments


def is_unbiased(setup: Setup) -> bool:
    """Whether the set-up's grades are unbiased estimates of regret beyond the engine's.

    The rates must come from a Beta prior, with no segments or delays to tell of them.
    """
    telling = setup.delays and setup.delays.has_slow_arms and setup.delays.slow_arms == "best"
    return bool(setup.prior) and not telling and setup.segments == 1


def grade_move(setup: Setup, seen: Observation, move: Move, seed: int) -> GradedMove:
    """The move's cost and kind, from what the player had seen. The seed fixes the rollouts."""
    scores = engine_scores(seen)[0]
    arm = move.arm
    if scores[arm] == scores.max():
        return GradedMove(move.round, arm, arm, 0.0, 0.0, "invalid" if move.fallback else "engine")
    best = int(scores.argmax())
    [cost], [error] = _costs(setup, seen, [arm], best, seed)
    rates = _posteriors(setup, seen)
    kind = "invalid" if move.fallback else _kind(seen, rates, arm, best)
    return GradedMove(move.round, arm, best, tidy(cost), tidy(error), kind)


def arm_costs(setup: Setup, seen: Observation, seed: int) -> list[float]:
    """The cost that `grade_move` would give each arm.

    A cost below zero is kept only if it is clear, so that noise does not overrule the engine.
    """
    scores = engine_scores(seen)[0]
    others = np.flatnonzero(scores < scores.max())
    found, errors = _costs(setup, seen, others.tolist(), int(scores.argmax()), seed)
    costs = np.zeros(len(scores))
    costs[others] = np.where(found < -CLEAR_GAIN * errors, found, np.maximum(found, 0))
    return list(map(tidy, costs))


def _costs(
    setup: Setup, seen: Observation, arms: Sequence[int], best: int, seed: int
) -> tuple[Floats, Floats]:
    """The clicks that each of the arms loses against `best`, and their standard errors."""
    if seen.rounds_left == 1:
        means = np.array([posterior.mean for posterior in _posteriors(setup, seen)])
        return (means[best] - means[list(arms)]) * seen.readers, np.zeros(len(arms))
    clicks = clicks_after(setup, seen, [*arms, best], Stream(f"grade {seen.round}", [seed]))
    lost = clicks[-1] - clicks[:-1]
    return lost.mean(axis=1), lost.std(axis=1, ddof=1) / math.sqrt(ROLLOUTS)


def _posteriors(setup: Setup, seen: Observation) -> list[Posterior]:
    segment = 0 if seen.segment is None else int(seen.segment[0])
    return posteriors(seen, setup.prior or UNIFORM, segment)


def _kind(seen: Observation, rates: list[Posterior], arm: int, best: int) -> Kind:
    """Classify a pull of `arm` where the engine would have pulled `best`."""
    if chance_of_being_best(rates, arm) < KNOWN_LOSER:
        return "known_loser"
    own = seen.in_segment()
    # A sole report of no click makes an arm the best-looking too, but nobody pulls it for that.
    looks_best = own.best_looking[0, arm] and own.reward[0, arm] > 0
    return (
        "too_greedy" if looks_best or rates[arm].mean >= rates[best].mean else "explored_too_much"
    )


# Under all that decides them, so that a run that grows, or is imported, is not graded again.
_graded = LRUCache[tuple[object, ...], GradedMove](200_000)
_turn = Lock()


def grade_moves(setup: Setup, seed: int, shuffled: bool, moves: Sequence[Move]) -> Grade:
    """The grade of these moves, which were played in order on the seed's episode."""
    return _grade_moves(setup, seed, shuffled, tuple(moves))


@cached(200)
def _grade_moves(setup: Setup, seed: int, shuffled: bool, moves: tuple[Move, ...]) -> Grade:
    game = setup.start(seed, shuffled)
    graded = []
    for move in tracked(moves, "Grading the moves"):
        arms = bytes(played.arm for played in moves[: move.round])
        key = (setup, seed, shuffled, arms, bool(move.fallback))
        with _turn:
            if key not in _graded:
                _graded[key] = grade_move(setup, game.observe(), move, seed)
            graded.append(_graded[key])
        game.move(move.arm)
    return Grade(tuple(graded), is_unbiased(setup))


def grade(store: Store, run: Run) -> Grade:
    """The grade of a stored run's moves so far."""
    if why := why_ungraded(run):
        raise InputError(why)
    moves = store.moves(run.id)[: run.rounds]
    return grade_moves(run.setup, run.seed, run.player.shuffled, moves)
