"""The part that gives a model tools and a memory. It has no bearing on the episode."""

from typing import Literal

from bandit_core.settings import Form, setting
from bandit_core.worlds.parts.part import Part

SandboxKind = Literal["monty", "bubblewrap", "none"]

CODE_SECONDS, OUTPUT_CHARACTERS = 10, 2_000  # of one call to the sandbox
MEMORY = "Memory and turns"
# These bind only a model whose conversation the app holds.
CONVERSATION = ("context_tokens", "one_pull_a_turn", "no_notes")


class Tools(Part):
    """The settings of play through tools: the sandbox, the context budget, notes and turns."""

    sandbox: SandboxKind = setting(
        "monty",
        "Sandbox",
        "Where the model's code runs. `monty` is a subset of Python, `bubblewrap` adds numpy, "
        "scipy and pandas, and `none` plays without the tool.",
    )
    context_tokens: int = setting(
        8_000,
        "Context budget (tokens)",
        "At this many tokens, from 1,000 to 200,000, the model writes notes and goes on from them.",
        Form(section=MEMORY, step=1_000),
        ge=1_000,
        le=200_000,
    )
    one_pull_a_turn: bool = setting(
        False,
        "Only one pull a turn",
        "The model sees each sample before it pulls again.",
        Form(section=MEMORY),
    )
    no_notes: bool = setting(
        False,
        "Keep no notes",
        "A full context is cleared with no notes, to measure what they are worth.",
        Form(section=MEMORY),
    )

    @property
    def has_sandbox(self) -> bool:
        return self.sandbox != "none"

    @property
    def label(self) -> str:
        return f"sandbox {self.sandbox}, {self.conversation_label}"

    @property
    def conversation_label(self) -> str:
        pulls = ", one pull a turn" if self.one_pull_a_turn else ""
        notes = ", no notes" if self.no_notes else ""
        return f"context {self.context_tokens}{pulls}{notes}"

    @property
    def conversation_changes(self) -> list[str]:
        """The settings of the conversation that are not at their defaults."""
        return [name for name in self.model_dump(exclude_defaults=True) if name in CONVERSATION]
