"""A battery of probes or puzzles: questions with no episode, in which nothing is won.

Its answers are stored as the rounds of a run, so that it shares a run's worker, cap and audit log.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, StrictBool, model_validator

from bandit_core.errors import InputError, checked
from bandit_core.prompts import probes
from bandit_core.prompts.probes import Probe, Question
from bandit_core.prompts.puzzles import forms
from bandit_core.prompts.puzzles.puzzle import Puzzle
from bandit_core.prompts.skill_probes import posing
from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.catalogue import make_setup, with_stored_split
from bandit_core.worlds.episode import digest
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move, Playable
from bandit_core.worlds.setup import Setup

STORED_AS = {"world": "probes"}  # what tells a stored battery from a set-up
DEFAULT_PAIRS = 40
PUZZLES_A_RUN = 20  # few, so that a hosted model can answer many runs at once


class Quiz:
    """A battery being answered. No answer changes a later question."""

    def __init__(self, asked: Sequence[Question | Puzzle]) -> None:
        self._asked = asked
        self.played = 0

    def observe(self) -> Observation:
        return self._asked[min(self.played, len(self._asked) - 1)].seen

    def move(self, arm: int, fallback: str | None = None) -> Move:
        self.played += 1
        return Move(self.played, arm, 0.0, 0.0, fallback)

    def last_feedback(self) -> float:
        return 0.0


class Battery(Playable):
    """A set of questions that is played as a run is. Subclasses are the later versions.

    This is version 1, whose questions have no right answers. Stored batteries keep it.
    """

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
        """Set the horizon to the number of questions."""
        pairs = fields.get("pairs", DEFAULT_PAIRS)
        count = len(cls._probes(fields))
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
        shown = [np.array([fields[name] for fields in seen]) for name in names]
        return digest([np.zeros_like(shown[0]), *shown])  # stored hashes begin with zeros

    def start(self, seed: int, shuffle_labels: bool = False, naming: Naming = "hidden") -> Quiz:
        return Quiz(self.questions(seed))


class SkillProbes(Battery):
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
        extras = " and checks" if self.with_checks else ""
        apart = ", held apart" if self.apart else ""
        return f"puzzles{extras}, {self.pairs} of each pair{apart}"

    def questions(self, seed: int) -> tuple[Question, ...]:
        asked = posing.puzzles(self.pairs, seed)
        if self.with_checks:
            asked += posing.checks(self.pairs, seed)
        return posing.held_apart(asked, seed) if self.apart else asked


class Puzzles(Battery):
    """Version 3: the puzzles of one form of the standard test. Each seed asks the next 20."""

    states_the_round = False

    version: Literal[3] = 3
    form: int = Field(ge=0, le=forms.MAX_FORM)
    singly: StrictBool = False  # and not in pairs, for a player that may remember

    @classmethod
    def _probes(cls, fields: Json) -> Mapping[str, Probe]:
        return {}

    @model_validator(mode="before")
    @classmethod
    def _one_round_a_question(cls, fields: Json) -> Json:
        return fields | {"horizon": PUZZLES_A_RUN}

    @property
    def arms(self) -> int:
        return 2

    @property
    def states_rules(self) -> bool:
        return True

    @property
    def label(self) -> str:
        return f"puzzles of {'the public' if self.form == forms.PUBLIC else 'a private'} form"

    @property
    def seeds(self) -> range:
        return range(forms.PUZZLES // PUZZLES_A_RUN)

    def record(self) -> Json:
        return STORED_AS | self.model_dump(exclude={"pairs"})

    def questions(self, seed: int) -> tuple[Question, ...]:
        return ()  # of probes

    def puzzles(self, seed: int) -> tuple[Puzzle, ...]:
        if seed not in self.seeds:
            raise InputError(f"seed: a form's puzzles have the seeds 0 to {self.seeds[-1]}.")
        start = seed * PUZZLES_A_RUN
        return forms.form_puzzles(self.form, self.singly)[start : start + PUZZLES_A_RUN]

    def fingerprint(self, seed: int) -> str:
        asked = [
            (*puzzle.position, puzzle.known_rate, puzzle.best) for puzzle in self.puzzles(seed)
        ]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:16]

    def start(self, seed: int, shuffle_labels: bool = False, naming: Naming = "hidden") -> Quiz:
        return Quiz(self.puzzles(seed))


KINDS: dict[object, type[Battery]] = {None: Battery, 2: SkillProbes, 3: Puzzles}  # by version


def make_battery(fields: Mapping[str, object], kind: type[Battery] = SkillProbes) -> Battery:
    """Build and validate a battery from its settings. A field that is None takes its default."""
    with checked():
        return kind.model_validate(
            {name: value for name, value in fields.items() if value is not None}
        )


def battery_or_setup(record: Json) -> Battery | Setup:
    """Rebuild what a run was played on from its stored record."""
    if STORED_AS.items() <= record.items():
        fields = {name: value for name, value in record.items() if name not in STORED_AS}
        return make_battery(fields, KINDS.get(fields.get("version"), SkillProbes))
    return make_setup(with_stored_split(record))
