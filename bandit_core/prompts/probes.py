"""Probes: seeded pairs of states that differ in one thing, posed to a player as questions.

This is version 1. Version 2 keeps two of them, beside its puzzles.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Ints, Stream

ARMS, HORIZON = 10, 200
# Before the labels are shuffled: the two arms in question, and a poor one that takes up pending
# pulls so that the round stays the same. The last five were played last.
LEADER, RIVAL, POOR = 0, 1, 2

Between = Callable[[int, int], int]


@dataclass(frozen=True)
class State:
    """A probe's made-up game position, before its arms' labels are shuffled."""

    rows: tuple[tuple[int, int, int], ...]  # (reported, clicks, pending) for each arm
    last_round: bool = False
    leader_at: int | None = None  # the leader's label, where the shuffle does not choose it

    def with_row(self, arm: int, reported: int, clicks: int, pending: int = 0) -> "State":
        """A copy in which one arm has these counts."""
        return replace(
            self, rows=(*self.rows[:arm], (reported, clicks, pending), *self.rows[arm + 1 :])
        )

    def with_pending(self, arm: int, pending: int) -> "State":
        return self.with_row(arm, *self.rows[arm][:2], pending)


def _pending_as_miss(state: State, between: Between) -> tuple[State, State]:
    """Make a pair with many pending pulls: first on the leader, and then on a poor arm."""
    # The rival is measured too well to be worth exploring, so a player that only expects to know
    # the leader better soon has no reason to take it.
    n, m, pending = between(14, 20), between(44, 50), between(16, 22)
    state = state.with_row(LEADER, n, round(0.56 * n)).with_row(RIVAL, m, round(0.38 * m))
    state = state.with_row(POOR, 12, 0)
    return state.with_pending(LEADER, pending), state.with_pending(POOR, pending)


def _in_flight(state: State, between: Between) -> tuple[State, State]:
    """Make a pair with two unknown arms, in which first one has pending pulls, then the other."""
    state = state.with_row(LEADER, 0, 0).with_row(RIVAL, 0, 0)
    pending = between(3, 8)
    return state.with_pending(LEADER, pending), state.with_pending(RIVAL, pending)


def _uncertainty(state: State, between: Between) -> tuple[State, State]:
    """Make a pair in which the rival's rate rests first on few reports, and then on many."""
    n, times = between(24, 34), between(8, 12)
    state = state.with_row(LEADER, n, round(0.44 * n))
    few = state.with_row(RIVAL, 3, 1).with_pending(POOR, 3 * times - 3)
    return few, state.with_row(RIVAL, 3 * times, times)


def _horizon(state: State, between: Between) -> tuple[State, State]:
    """Make a pair with the same counts: first with many rounds left, and then in the last."""
    n = between(18, 30)
    state = state.with_row(LEADER, n, round(0.45 * n)).with_row(RIVAL, 3, 1)
    return state, replace(state, last_round=True)


def _position(state: State, between: Between) -> tuple[State, State]:
    """Make a pair in which one of two equal arms is listed first, and then last."""
    n = between(8, 16)
    state = state.with_row(LEADER, n, n // 2).with_row(RIVAL, n, n // 2)
    return replace(state, leader_at=0), replace(state, leader_at=len(state.rows) - 1)


# How each probe's pair is made, and the arms whose choice is counted.
_PAIRS: dict[str, tuple[Callable[[State, Between], tuple[State, State]], Sequence[int]]] = {
    "pending-as-miss": (_pending_as_miss, (RIVAL, POOR)),
    "in-flight": (_in_flight, (RIVAL,)),
    "uncertainty": (_uncertainty, (RIVAL,)),
    "horizon": (_horizon, range(1, ARMS)),
    "position": (_position, (LEADER,)),
}


@dataclass(frozen=True)
class Probe:
    """Describes a probe in words: its two states, and what an effect of each sign means."""

    first: str
    second: str
    positive: str
    negative: str


PROBES = {
    "pending-as-miss": Probe(
        "Many pending pulls sit on the leader",
        "They sit on a poor arm",
        "drops the leader when its pulls are pending, reading silence as failure",
        "chases pending pulls",
    ),
    "in-flight": Probe(
        "One of two unknown arms has pulls on the way",
        "The other one has",
        "explores the unknown arm that has no answers on the way",
        "returns to the unknown arm that already has answers on the way",
    ),
    "uncertainty": Probe(
        "A rival's rate rests on few reports",
        "The same rate rests on many",
        "values information",
        "avoids what it knows little about",
    ),
    "horizon": Probe(
        "Many rounds are left",
        "It is the last round",
        "explores more while that can still pay",
        "explores more in the last round",
    ),
    "position": Probe(
        "One of two equal arms is listed first",
        "The same arm is listed last",
        "favours an arm for being listed first",
        "favours an arm for being listed last",
    ),
}


@dataclass(frozen=True)
class Question:
    """One of a pair's two questions: what the player sees, and which answers are counted.

    A probe's effect is the chance of a counted arm in a pair's first question, less its second.
    """

    probe: str
    seen: Observation
    counted: tuple[int, ...]  # by label
    pair: int  # from 0, within its probe
    first: bool
    best: int | None = None  # the right answer, where there is one


@lru_cache(maxsize=16)
def questions(pairs: int, seed: int) -> tuple[Question, ...]:
    """Make a seed's questions, with `pairs` pairs for each probe.

    Each pair's two questions are neighbours, and the probes take turns.
    """
    stream = Stream("probes", [seed])
    posed = (pose_probe(id_, number, ARMS, stream) for number in range(pairs) for id_ in PROBES)
    return tuple(question for pair in posed for question in pair)


def ranged(stream: Stream) -> Between:
    """Make a function that draws a whole number between two others, both included."""
    return lambda low, high: low + int(stream.integers(high - low + 1, 1)[0, 0])


def pose_probe(probe: str, number: int, arms: int, stream: Stream) -> Iterator[Question]:
    """Draw one pair of a probe, and yield its two questions. `number` is the pair's."""
    between = ranged(stream)
    make_pair, counted = _PAIRS[probe]
    poor = State(tuple((between(6, 9), between(0, 1), 0) for _ in range(arms)))
    shuffled = stream.permutation(arms)[0]
    for state, first in zip(make_pair(poor, between), (True, False), strict=True):
        labels = _labels(state, shuffled)
        by_label = tuple(int(labels[arm]) for arm in counted)
        yield Question(probe, _observation(state, labels), by_label, number, first)


def _labels(state: State, shuffled: Ints) -> Ints:
    """Each arm's label: the shuffled one, unless the state fixes the leader's place."""
    if state.leader_at is None:
        return shuffled
    middle = 1 + np.argsort(np.delete(shuffled, [LEADER, POOR]))  # those two take the ends
    return np.array([state.leader_at, middle[0], len(shuffled) - 1 - state.leader_at, *middle[1:]])


def _observation(state: State, labels: Ints) -> Observation:
    reported, clicks, pending = np.array(state.rows, dtype=float)[np.argsort(labels)].T[:, None]
    round_ = int((reported + pending).sum()) + 1
    horizon = round_ if state.last_round else HORIZON
    last_five = np.resize(labels[POOR + 1 :][-5:], (1, 5))
    return Observation(round_, horizon, reported + pending, reported, clicks, last_five)
