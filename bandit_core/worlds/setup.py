"""A set-up is everything about an episode but its seed. A world names a choice of its parts."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar, Self

from pydantic import ValidationInfo, model_validator

from bandit_core.errors import checked
from bandit_core.settings import Json, Setting, settings_of
from bandit_core.worlds.episode import digest
from bandit_core.worlds.game import LiveGame
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.parts.part import Part
from bandit_core.worlds.parts.past_tests import PastTest
from bandit_core.worlds.playable import Episodic

Parts = Mapping[str, type[Part]]  # by the field that holds each


class Setup(Episodic):
    """The settings of an episode, apart from its seed.

    It is read and written flat: its own fields and its parts' stand side by side.
    """

    kind: ClassVar[str]
    headline: ClassVar[tuple[str, ...]]  # the comparators that results are usually set against
    has_scale: ClassVar[bool] = False  # whether reward is also given on a scale from 0 to 1

    world: str

    @classmethod
    def usual_parts(cls) -> Parts:
        """The class of each default part, by the field that holds it."""
        defaults = {name: declared.default for name, declared in cls.model_fields.items()}
        return {name: type(value) for name, value in defaults.items() if isinstance(value, Part)}

    @model_validator(mode="before")
    @classmethod
    def _make_parts(cls, given: Json, info: ValidationInfo) -> Json:
        """Gather the flat fields into the parts that own them."""
        parts = info.context or cls.usual_parts()
        fields = dict(given)
        for part in parts.values():
            fields |= part.implied(fields)
        for slot, part in parts.items():
            own = {name: fields.pop(name) for name in part.model_fields if name in fields}
            fields[slot] = part.model_validate(own)
        return fields

    @property
    def parts(self) -> dict[str, Part]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Part)}

    def record(self, **how: Any) -> Json:
        fields = self.model_dump(mode="json", exclude=set(self.parts), **how)
        for part in self.parts.values():
            fields |= part.model_dump(mode="json", **how)
        return fields

    def settings_unlike(self, other: "Setup") -> Json:
        """Its own values of the settings in which it differs from another of its world."""
        theirs = other.record()
        return {name: value for name, value in self.record().items() if value != theirs[name]}

    def changed(self, **fields: object) -> Self:
        """A validated copy with these settings changed."""
        parts = {name: type(part) for name, part in self.parts.items()}
        return self.model_validate(self.record() | fields, context=parts)

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset([self.kind])

    @property
    def log(self) -> Log | None:
        """The user's own log, where the rates come from one."""
        return None

    @property
    def from_a_log(self) -> bool:
        return bool(self.log or self.archive)

    @property
    def fits_exploration_curves(self) -> bool:
        """Whether its games have one number of arms, and a best one that lasts."""
        return not (self.archive or self.tools)

    @property
    def most_seeds(self) -> int:
        """How many seeds there are to play, whether or not this copy holds their data."""
        return self.archive.tests if self.archive else len(self.seeds)

    def past_test(self, seed: int) -> PastTest | None:
        """The user's past test that the seed plays, on an archive."""
        return self.archive.past_test(seed) if self.archive else None

    @property
    def without_tools(self) -> Self:
        """The set-up with default tool settings. Two that are equal in this share episodes."""
        return self

    @property
    def suggested_readers(self) -> int | None:
        """A better number of readers for each pull, if an episode would show too few clicks."""
        return None

    def warnings(self) -> list[str]:
        """Messages about anything that would undermine a result on this set-up."""
        return []

    def within(self, seeds: Container[int]) -> Self:
        """An equal set-up that holds the data of these seeds alone."""
        return self

    def joined(self, others: Iterable["Setup"]) -> Self:
        """An equal set-up that also holds the seeds' data of these other equal set-ups."""
        return self

    def by_arms(self, seeds: Sequence[int]) -> Iterator[tuple[Self, list[int]]]:
        """Group the seeds by their number of arms, so that each group can be played at once.

        Yields each group's set-up, and the group's positions in `seeds`.
        """
        yield self, list(range(len(seeds)))

    def fingerprint(self, seed: int) -> str:
        return _fingerprint(self, seed)

    def start(self, seed: int, shuffle_labels: bool = False, naming: Naming = "hidden") -> LiveGame:
        return LiveGame(self, seed, shuffle_labels, naming)


@lru_cache(maxsize=10_000)
def _fingerprint(setup: Setup, seed: int) -> str:
    return digest(vars(setup.at(seed).episode([seed])).values())


@dataclass(frozen=True)
class World:
    """A named kind of bandit: a set-up class, and the parts that it is made of."""

    title: str  # on Setup
    setup: type[Setup]
    own_parts: Parts = field(default_factory=dict)  # in place of the usual ones

    @property
    def parts(self) -> Parts:
        return {**self.setup.usual_parts(), **self.own_parts}

    @property
    def fields(self) -> list[str]:
        """The names of all the flat fields that its set-ups accept."""
        models = (self.setup, *self.parts.values())
        return [name for model in models for name in model.model_fields if name not in self.parts]

    @property
    def settings(self) -> dict[str, Setting]:
        models = (self.setup, *self.parts.values())
        return {name: setting for model in models for name, setting in settings_of(model).items()}

    @property
    def reads_log(self) -> bool:
        return "tally" in self.fields

    def make(self, fields: Json) -> Setup:
        """Build and validate a set-up from flat fields."""
        with checked():
            return self.setup.model_validate(fields, context=self.parts)
