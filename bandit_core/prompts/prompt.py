"""What every prompt provides. Other programs parse its text: a change is a new version."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from pydantic import BaseModel

from bandit_core.prompts.judges import is_long
from bandit_core.settings import Form, Json, setting
from bandit_core.worlds.observation import Observation


class Instructions(BaseModel):
    """The one setting that every prompt has: a system prompt of the user's own."""

    system_prompt: str = setting(
        "",
        "My own system prompt",
        "A system prompt that takes the place of the standard one.",
        Form(lines=True),
        max_length=20_000,
    )


@dataclass(frozen=True)
class Tool:
    """A tool that a model may call: its name, its description and its arguments."""

    name: str
    description: str
    arguments: Json  # each one's schema, by name

    @property
    def schema(self) -> Json:
        return object_schema(self.arguments)


def without_lengths(schema: Json) -> Json:
    """Copy an object's schema without limits on its lists' lengths, which some servers refuse."""
    return object_schema(
        {
            name: {
                key: value for key, value in field.items() if key not in ("minItems", "maxItems")
            }
            for name, field in schema["properties"].items()
        }
    )


def object_schema(properties: Json) -> Json:
    """The JSON schema of an object that has all these properties, and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Message:
    """What a model is sent for one turn: the prompts, and any answer schema or tools."""

    system: str
    prompt: str  # empty where the tools' results are all that is new
    schema: Json | None = None
    tools: tuple[Tool, ...] = ()
    brief: bool = True  # whether the answer's reason is to be short


class Prompt(ABC):
    """Writes what a model is told, and what pages show of its play, from an `Observation` alone."""

    @abstractmethod
    def system(self) -> str: ...

    def game(self) -> str:
        """Describe the game alone, for a player that is told elsewhere how to answer."""
        return self.system()

    @abstractmethod
    def write(self, seen: Observation, system: str) -> Message:
        """Write this round's message, for a model that remembers nothing.

        `system` is passed in, since a run keeps the system prompt that it began with.
        """

    def ending(self, seen: Observation) -> str:
        """What a player that pulls through a tool is told after its last pull."""
        return self.write(seen, "").prompt

    def is_too_long(self, reason: str) -> bool:
        return is_long(reason)

    @abstractmethod
    def table(self, seen: Observation) -> list[dict[str, str]]:
        """Tabulate what the player has seen on one seed, with a row for each arm."""

    @abstractmethod
    def feedback(self, before: Observation, after: Observation) -> str:
        """Describe the feedback that arrived between two observations."""
