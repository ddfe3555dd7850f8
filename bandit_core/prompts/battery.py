"""A battery of probes. It is no world: it has questions and no episode, and nothing is won in it.

Its answers are stored as the rounds of a run, so that it shares a run's worker, cap and audit log.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import model_validator

from bandit_core.errors import checked
from bandit_core.prompts.probes import ARMS, PROBES, Question, questions
from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.episode import digest
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move, Playable
from bandit_core.worlds.setup import Setup

STORED_AS = {"world": "probes"}  # what tells a stored battery from a set-up
DEFAULT_PAIRS = 40


class Quiz:
    """A battery being answered. No answer changes a later question."""

    def __init__(self, asked: Sequence[Question]) -> None:
        self._asked, self.played = asked, 0

    def observe(self) -> Observation:
        return self._asked[self.played].seen

    def move(self, arm: int, fallback: str | None = None) -> Move:
        self.played += 1
        return Move(self.played, arm, 0.0, 0.0, fallback)

    def last_feedback(self) -> float:
        return 0.0


class Battery(Playable):
    shuffles_itself = True
    has_history = False

    pairs: int = setting(
        DEFAULT_PAIRS,
        "Pairs for each probe",
        "Pairs of questions for each of the five probes, from 1 to 500.",
        Form(step=10),
        ge=1,
        le=500,
    )

    @model_validator(mode="before")
    @classmethod
    def _one_round_a_question(cls, fields: Json) -> Json:
        pairs = fields.get("pairs", DEFAULT_PAIRS)
        return fields | {"horizon": 2 * len(PROBES) * pairs if isinstance(pairs, int) else None}

    @property
    def arms(self) -> int:
        return ARMS

    @property
    def label(self) -> str:
        return f"probes, {self.pairs} of each pair"

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(["clicks"])

    def record(self) -> Json:
        return STORED_AS | self.model_dump()

    def questions(self, seed: int) -> tuple[Question, ...]:
        return questions(self.pairs, seed)

    def fingerprint(self, seed: int) -> str:
        seen = [vars(question.seen) for question in self.questions(seed)]
        names = ("pulls", "reported", "reward", "last_choices", "horizon")
        shown = [np.array([it[name] for it in seen]) for name in names]
        return digest([np.zeros_like(shown[0]), *shown])  # stored hashes begin with zeros

    def start(self, seed: int, shuffle_labels: bool = False, naming: Naming = "hidden") -> Quiz:
        return Quiz(self.questions(seed))


def make_battery(fields: Mapping[str, object]) -> Battery:
    with checked():
        return Battery.model_validate({name: it for name, it in fields.items() if it is not None})


def battery_or_setup(record: Json) -> Battery | Setup:
    if STORED_AS.items() <= record.items():
        return make_battery({name: it for name, it in record.items() if name not in STORED_AS})
    return make_setup(record)
