"""A set-up is everything about an episode but its seed. A world names a choice of its parts."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar, Self

from pydantic import ValidationInfo, model_validator

from bandit_core.errors import InputError, checked
from bandit_core.settings import Json, Setting, settings_of
from bandit_core.worlds.episode import digest
from bandit_core.worlds.game import LiveGame
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.parts.part import Part
from bandit_core.worlds.playable import Episodic

Parts = Mapping[str, type[Part]]  # by the field that holds each


class Setup(Episodic):
    """It is written flat: its own fields and its parts' stand side by side."""

    kind: ClassVar[str]
    headline: ClassVar[tuple[str, ...]]  # the comparators that results are usually set against
    has_scale: ClassVar[bool] = False  # whether reward is also given on a scale from 0 to 1

    world: str

    @classmethod
    def usual_parts(cls) -> Parts:
        defaults = {name: it.default for name, it in cls.model_fields.items()}
        return {name: type(it) for name, it in defaults.items() if isinstance(it, Part)}

    @model_validator(mode="before")
    @classmethod
    def _make_parts(cls, given: Json, info: ValidationInfo) -> Json:
        parts, fields = info.context or cls.usual_parts(), dict(given)
        for part in parts.values():
            fields |= part.implied(fields)
        for slot, part in parts.items():
            own = {name: fields.pop(name) for name in part.model_fields if name in fields}
            fields[slot] = part.model_validate(own)
        return fields

    @property
    def parts(self) -> dict[str, Part]:
        return {name: it for name, it in vars(self).items() if isinstance(it, Part)}

    def record(self, **how: Any) -> Json:
        fields = self.model_dump(mode="json", exclude=set(self.parts), **how)
        for part in self.parts.values():
            fields |= part.model_dump(mode="json", **how)
        return fields

    def settings_unlike(self, other: "Setup") -> Json:
        """Those in which it differs from another set-up of its world, with its own values."""
        theirs = other.record()
        return {name: it for name, it in self.record().items() if it != theirs[name]}

    def changed(self, **fields: object) -> Self:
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
    def without_tools(self) -> Self:
        """Two set-ups that are equal in this make the same episodes."""
        return self

    @property
    def suggested_readers(self) -> int | None:
        """For each pull, where an episode would otherwise show too little."""
        return None

    def warnings(self) -> list[str]:
        """What undermines any result on it."""
        return []

    def within(self, seeds: Container[int]) -> Self:
        """An equal one that holds the data of these seeds alone."""
        return self

    def joined(self, others: Iterable["Setup"]) -> Self:
        """An equal one that also holds the data of these, which are equal too."""
        return self

    def by_arms(self, seeds: Sequence[int]) -> Iterator[tuple[Self, list[int]]]:
        """The places of the seeds that have one number of arms, and so can be played together."""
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
    title: str  # on Setup. A bookmark holds it, so never reword one
    setup: type[Setup]
    own_parts: Parts = field(default_factory=dict)  # in place of the usual ones

    @property
    def parts(self) -> Parts:
        return {**self.setup.usual_parts(), **self.own_parts}

    @property
    def fields(self) -> list[str]:
        models = (self.setup, *self.parts.values())
        return [name for model in models for name in model.model_fields if name not in self.parts]

    @property
    def settings(self) -> dict[str, Setting]:
        models = (self.setup, *self.parts.values())
        return {name: it for model in models for name, it in settings_of(model).items()}

    @property
    def reads_log(self) -> bool:
        return "tally" in self.fields

    def make(self, fields: Json) -> Setup:
        if strays := [name for name in fields if name not in self.fields]:
            raise InputError(
                f"{strays[0]}: the world {fields['world']} has no such setting. It has "
                f"{', '.join(self.settings)}."
            )
        with checked():
            return self.setup.model_validate(fields, context=self.parts)
