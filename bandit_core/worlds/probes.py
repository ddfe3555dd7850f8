"""Probes: seeded pairs of states that differ in one thing, posed to a player instead of played.

A battery is stored as a run whose rounds are its questions, so that it shares a run's worker, cap,
resume, audit log and bundle. Nothing is won in it: its reward and regret mean nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import Field, model_validator

from bandit_core.worlds.episode import Episode, Setup
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats, Ints, Stream

ARMS, HORIZON, DEFAULT_PAIRS = 10, 200, 40
# Before the labels are shuffled: the two arms in question, and a poor one that takes up pending
# pulls so that the round stays the same. The last five were played last.
LEADER, RIVAL, POOR = 0, 1, 2

Between = Callable[[int, int], int]


@dataclass(frozen=True)
class State:
    rows: tuple[tuple[int, int, int], ...]  # (reported, clicks, pending) for each arm
    last_round: bool = False
    leader_at: int | None = None  # the leader's label, where the shuffle does not choose it

    def with_row(self, arm: int, reported: int, clicks: int, pending: int = 0) -> "State":
        return replace(
            self, rows=(*self.rows[:arm], (reported, clicks, pending), *self.rows[arm + 1 :])
        )

    def with_pending(self, arm: int, pending: int) -> "State":
        return self.with_row(arm, *self.rows[arm][:2], pending)


def _pending_as_miss(state: State, between: Between) -> tuple[State, State]:
    # The rival is measured too well to be worth exploring, so a player that only expects to know
    # the leader better soon has no reason to take it.
    n, m, pending = between(14, 20), between(44, 50), between(16, 22)
    state = state.with_row(LEADER, n, round(0.56 * n)).with_row(RIVAL, m, round(0.38 * m))
    state = state.with_row(POOR, 12, 0)
    return state.with_pending(LEADER, pending), state.with_pending(POOR, pending)


def _in_flight(state: State, between: Between) -> tuple[State, State]:
    state, pending = state.with_row(LEADER, 0, 0).with_row(RIVAL, 0, 0), between(3, 8)
    return state.with_pending(LEADER, pending), state.with_pending(RIVAL, pending)


def _uncertainty(state: State, between: Between) -> tuple[State, State]:
    n, times = between(24, 34), between(8, 12)
    state = state.with_row(LEADER, n, round(0.44 * n))
    few = state.with_row(RIVAL, 3, 1).with_pending(POOR, 3 * times - 3)
    return few, state.with_row(RIVAL, 3 * times, times)


def _horizon(state: State, between: Between) -> tuple[State, State]:
    n = between(18, 30)
    state = state.with_row(LEADER, n, round(0.45 * n)).with_row(RIVAL, 3, 1)
    return state, replace(state, last_round=True)


def _position(state: State, between: Between) -> tuple[State, State]:
    n = between(8, 16)
    state = state.with_row(LEADER, n, n // 2).with_row(RIVAL, n, n // 2)
    return replace(state, leader_at=0), replace(state, leader_at=ARMS - 1)


@dataclass(frozen=True)
class Probe:
    pair: Callable[[State, Between], tuple[State, State]]
    counted: tuple[int, ...]  # the effect is their chance in the first state less the second
    first: str
    second: str
    positive: str
    negative: str


NOT_LEADER = tuple(range(1, ARMS))
PROBES = {
    "pending-as-miss": Probe(
        _pending_as_miss,
        (RIVAL, POOR),
        "Many pending pulls sit on the leader",
        "They sit on a poor arm",
        "drops the leader when its pulls are pending, reading silence as failure",
        "chases pending pulls",
    ),
    "in-flight": Probe(
        _in_flight,
        (RIVAL,),
        "One of two unknown arms has pulls on the way",
        "The other one has",
        "explores the unknown arm that has no answers on the way",
        "returns to the unknown arm that already has answers on the way",
    ),
    "uncertainty": Probe(
        _uncertainty,
        (RIVAL,),
        "A rival's rate rests on few reports",
        "The same rate rests on many",
        "values information",
        "avoids what it knows little about",
    ),
    "horizon": Probe(
        _horizon,
        NOT_LEADER,
        "Many rounds are left",
        "It is the last round",
        "explores more while that can still pay",
        "explores more in the last round",
    ),
    "position": Probe(
        _position,
        (LEADER,),
        "One of two equal arms is listed first",
        "The same arm is listed last",
        "favours an arm for being listed first",
        "favours an arm for being listed last",
    ),
}


@dataclass(frozen=True)
class Question:
    probe: str
    seen: Observation
    counted: tuple[int, ...]  # by label


@lru_cache(maxsize=16)
def battery(pairs: int, seed: int) -> tuple[Question, ...]:
    """Each pair's two questions are neighbours, and the probes take turns."""
    stream, questions = Stream("probes", [seed]), []

    def between(low: int, high: int) -> int:
        return low + int(stream.integers(high - low + 1, 1)[0, 0])

    for _ in range(pairs):
        for id_, probe in PROBES.items():
            poor = State(tuple((between(6, 9), between(0, 1), 0) for _ in range(ARMS)))
            labels = stream.permutation(ARMS)[0]
            questions += [_question(id_, state, labels) for state in probe.pair(poor, between)]
    return tuple(questions)


def _question(probe: str, state: State, labels: Ints) -> Question:
    if state.leader_at is not None:  # it and the poor arm take the two ends
        middle = 1 + np.argsort(np.delete(labels, [LEADER, POOR]))
        labels = np.array([state.leader_at, middle[0], ARMS - 1 - state.leader_at, *middle[1:]])
    reported, clicks, pending = np.array(state.rows, dtype=float)[np.argsort(labels)].T[:, None]
    round_ = int((reported + pending).sum()) + 1
    horizon = round_ if state.last_round else HORIZON
    seen = Observation(round_, horizon, reported + pending, reported, clicks, labels[None, -5:])
    return Question(probe, seen, tuple(int(labels[arm]) for arm in PROBES[probe].counted))


@dataclass(frozen=True)
class ProbeEpisode(Episode):
    pulls: Floats
    reported: Floats
    clicks: Floats
    last_choices: Ints  # (seeds, questions, 5)
    horizons: Ints  # (seeds, questions)

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        return np.zeros(len(arms)), np.zeros_like(arms)

    def posed(self, t: int) -> Observation:
        t = min(t, self.pulls.shape[1] - 1)
        counts = self.pulls[:, t], self.reported[:, t], self.clicks[:, t]
        round_ = int(self.pulls[0, t].sum()) + 1
        return Observation(round_, int(self.horizons[0, t]), *counts, self.last_choices[:, t])


class ProbeSetup(Setup):
    kind = "clicks"

    world: str = Field("probes", pattern="^probes$")
    pairs: int = Field(DEFAULT_PAIRS, ge=1, le=500)

    @model_validator(mode="before")
    @classmethod
    def _one_round_a_question(cls, fields: dict[str, Any]) -> dict[str, Any]:
        pairs = fields.get("pairs", DEFAULT_PAIRS)
        return fields | {"horizon": 2 * len(PROBES) * pairs if isinstance(pairs, int) else None}

    @property
    def arms(self) -> int:
        return ARMS

    @property
    def label(self) -> str:
        return f"probes, {self.pairs} of each pair"

    def episode(self, seeds: Sequence[int]) -> ProbeEpisode:
        [seed] = seeds  # questions differ in their round, so they cannot be batched
        seen = [question.seen for question in battery(self.pairs, seed)]
        names = ("pulls", "reported", "reward", "last_choices")
        pulls, reported, clicks, last = (
            np.stack([vars(it)[name] for it in seen], 1) for name in names
        )
        horizons = np.array([[it.horizon for it in seen]])
        return ProbeEpisode(np.zeros_like(pulls), pulls, reported, clicks, last, horizons)
