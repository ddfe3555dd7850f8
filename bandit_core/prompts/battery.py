"""A battery of probes. It is no world: it has questions and no episode, and nothing is won in it.

Its answers are stored as the rounds of a run, so that it shares a run's worker, cap and audit log.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import StrictBool, model_validator

from bandit_core.errors import checked
from bandit_core.prompts import probes
from bandit_core.prompts.probes import Probe, Question
from bandit_core.prompts.puzzles import posing
from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.catalogue import make_setup, with_stored_split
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
        return self._asked[min(self.played, len(self._asked) - 1)].seen

    def move(self, arm: int, fallback: str | None = None) -> Move:
        self.played += 1
        return Move(self.played, arm, 0.0, 0.0, fallback)

    def last_feedback(self) -> float:
        return 0.0


class Battery(Playable):
    """Version 1, whose questions have no right answers. Stored batteries keep it."""

    shuffles_itself = True
    has_history = False
    counts_invalid: ClassVar[bool] = False  # as the fallback's arm; or else its pair is left out

    pairs: int = setting(
        DEFAULT_PAIRS,
        "Pairs for each probe",
        "Pairs of questions for each probe, from 1 to 500.",
        Form(step=10),
        ge=1,
        le=500,
    )

    @model_validator(mode="before")
    @classmethod
    def _one_round_a_question(cls, fields: Json) -> Json:
        pairs, count = fields.get("pairs", DEFAULT_PAIRS), len(cls._probes(fields))
        return fields | {"horizon": 2 * count * pairs if isinstance(pairs, int) else None}

    @classmethod
    def _probes(cls, fields: Json) -> Mapping[str, Probe]:
        return probes.PROBES

    @property
    def probes(self) -> Mapping[str, Probe]:
        return self._probes(vars(self))

    @property
    def arms(self) -> int:
        return probes.ARMS

    @property
    def label(self) -> str:
        return f"probes, {self.pairs} of each pair"

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(["clicks"])

    def record(self) -> Json:
        return STORED_AS | self.model_dump()

    def questions(self, seed: int) -> tuple[Question, ...]:
        return probes.questions(self.pairs, seed)

    def fingerprint(self, seed: int) -> str:
        seen = [vars(question.seen) for question in self.questions(seed)]
        names = ("pulls", "reported", "reward", "last_choices", "horizon")
        shown = [np.array([it[name] for it in seen]) for name in names]
        return digest([np.zeros_like(shown[0]), *shown])  # stored hashes begin with zeros

    def start(self, seed: int, shuffle_labels: bool = False, naming: Naming = "hidden") -> Quiz:
        return Quiz(self.questions(seed))


class Puzzles(Battery):
    """Version 2: a probe for each skill, whose questions have right answers."""

    counts_invalid = True

    version: Literal[2] = 2
    with_checks: StrictBool = True  # the two probes that test no skill
    apart: bool = False  # a pair's questions, for a player that may remember

    @classmethod
    def _probes(cls, fields: Json) -> Mapping[str, Probe]:
        return posing.SKILLS | (posing.CHECKS if fields.get("with_checks", True) else {})

    @property
    def arms(self) -> int:
        return posing.ARMS

    @property
    def states_rules(self) -> bool:
        return True

    @property
    def label(self) -> str:
        extras = " and checks" * self.with_checks
        return f"puzzles{extras}, {self.pairs} of each pair" + ", held apart" * self.apart

    def questions(self, seed: int) -> tuple[Question, ...]:
        asked = posing.puzzles(self.pairs, seed) + posing.checks(
            self.pairs * self.with_checks, seed
        )
        return posing.held_apart(asked, seed) if self.apart else asked


def make_battery(fields: Mapping[str, object], kind: type[Battery] = Puzzles) -> Battery:
    with checked():
        return kind.model_validate({name: it for name, it in fields.items() if it is not None})


def battery_or_setup(record: Json) -> Battery | Setup:
    if STORED_AS.items() <= record.items():
        fields = {name: it for name, it in record.items() if name not in STORED_AS}
        return make_battery(fields, Puzzles if "version" in fields else Battery)
    return make_setup(with_stored_split(record))
