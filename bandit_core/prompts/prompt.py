"""What every prompt provides. Other programs parse its text: a change is a new version."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from pydantic import BaseModel

from bandit_core.prompts.judges import is_long
from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.observation import Observation


class Instructions(BaseModel):
    """The variant that every prompt has."""

    system_prompt: str = setting(
        "",
        "My own system prompt",
        "A system prompt that takes the place of the standard one.",
        Form(lines=True),
        max_length=20_000,
    )


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: Json  # each one's schema, by name

    @property
    def schema(self) -> Json:
        return object_schema(self.arguments)


def without_lengths(schema: Json) -> Json:
    """For a server that takes no limit on a list's length."""
    return object_schema(
        {
            name: {key: it for key, it in field.items() if key not in ("minItems", "maxItems")}
            for name, field in schema["properties"].items()
        }
    )


def object_schema(properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Message:
    system: str
    prompt: str  # empty where the tools' results are all that is new
    schema: Json | None = None
    tools: tuple[Tool, ...] = ()
    brief: bool = True  # whether the answer's reason is to be short


class Prompt(ABC):
    """It writes from an `Observation` alone, for a model and for the pages that show its play."""

    @abstractmethod
    def system(self) -> str: ...

    def game(self) -> str:
        """The game alone, for a player that is told elsewhere how to answer."""
        return self.system()

    @abstractmethod
    def write(self, seen: Observation, system: str) -> Message:
        """To a model that remembers nothing. A run keeps the system prompt that it began with."""

    def ending(self, seen: Observation) -> str:
        """What a player that pulls through a tool is told after its last pull."""
        return self.write(seen, "").prompt

    def is_too_long(self, reason: str) -> bool:
        return is_long(reason)

    @abstractmethod
    def table(self, seen: Observation) -> list[dict[str, str]]:
        """What a batch of one has seen, a row an arm."""

    @abstractmethod
    def feedback(self, before: Observation, after: Observation) -> str:
        """What came back between two rounds."""
