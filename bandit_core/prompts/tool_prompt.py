"""Prompt version 1 of the game with tools. None of it may hint that the machines change."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from bandit_core.prompts.prompt import Message, Prompt, Tool
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.parts.agent_tools import CODE_SECONDS, OUTPUT_CHARACTERS, SandboxKind, Tools
from bandit_core.worlds.playable import Playable

SANDBOX_OFFERS = {
    "monty": (
        "a subset of Python with math, statistics, random, json, csv and pathlib, and no numpy"
    ),
    "bubblewrap": (
        "Python with its standard library, numpy, scipy and pandas, in one process and thread"
    ),
}


@dataclass(frozen=True)
class MachinePrompt(Prompt):
    """Describes the game of machines with no mention of tools.

    It is for a person, or for an outside agent, whose interface describes its own tools.
    """

    setup: Playable

    def system(self) -> str:
        machines = self.setup.arms
        return (
            f"There are {machines} machines, numbered 0 to {machines - 1}. Pulling a machine "
            "returns a sample, which is your reward for that pull.\n"
            f"You have a budget of {self.setup.horizon} pulls. Your goal is the highest total "
            "reward."
        )

    def write(self, seen: Observation, system: str) -> Message:
        if not (seen.history and len(seen.history.arms)):
            return Message(system, f"You have {seen.rounds_left} pulls left.")
        return Message(
            system, pull_result(int(seen.history.arms[-1]), seen.history.rewards[-1], seen)
        )

    def table(self, seen: Observation) -> list[dict[str, str]]:
        return [
            {"arm": str(arm), "pulls": f"{n:.0f}", "mean sample": f"{mean:.2f}" if n else "-"}
            for arm, (n, mean) in enumerate(zip(seen.pulls[0], seen.mean[0], strict=True))
        ]

    def feedback(self, before: Observation, after: Observation) -> str:
        return f"{(after.reward - before.reward).sum():.4f}"


def pull_result(machine: int, sample: float, seen: Observation) -> str:
    """Write the JSON that the pull tool returns. `seen` is the observation after the pull."""
    result = {
        "machine_id": machine,
        "sample": round(float(sample), 4),
        "pulls_left": seen.rounds_left,
    }
    if not seen.rounds_left:
        result |= {"finished": True, "cumulative_reward": round(float(seen.reward.sum()), 4)}
    return json.dumps(result)


def about_python(sandbox: SandboxKind) -> str:
    """Write the description of the python tool that a model is given."""
    return (
        f"Run code in {SANDBOX_OFFERS[sandbox]}. Returns what it prints, up to "
        f"{OUTPUT_CHARACTERS} characters. Files in the working directory are kept between "
        f"calls, up to 1 MB; variables are not. A call has {CODE_SECONDS} seconds and no "
        "network. The code cannot pull, and has only the data that you write."
    )


def max_sandbox_calls(setup: Playable) -> int:
    return setup.horizon + 10


@dataclass(frozen=True)
class ToolPrompt(MachinePrompt):
    """The prompt of a model that pulls machines through tools, in one long conversation."""

    rules: Tools
    own_system: str = ""

    @property
    def max_turns(self) -> int:
        """The limit on turns: enough to run code before every pull. Writing notes is no turn."""
        return 2 * self.setup.horizon + 20

    @property
    def notes_limit(self) -> int:
        """The most characters that notes may have: a quarter to a half of the context."""
        return self.rules.context_tokens

    def system(self) -> str:
        lines = [
            super().system(),
            "Use the pull tool until the budget is spent. "
            + ("Only one" if self.rules.one_pull_a_turn else "More than one")
            + " pull may be made in a turn.",
            f"Your context holds about {self.rules.context_tokens} tokens. Whenever it is full, "
            + (
                "it is cleared."
                if self.rules.no_notes
                else "you will be asked for notes to go on from."
            ),
        ]
        if self.rules.has_sandbox:
            lines.append(
                f"You may use the python tool up to {max_sandbox_calls(self.setup)} times."
            )
        return self.own_system or "\n".join([*lines, f"You have at most {self.max_turns} turns."])

    def write(self, seen: Observation, system: str) -> Message:
        return Message(system, self.opening(seen.rounds_left), tools=self.tools())

    def tools(self) -> tuple[Tool, ...]:
        machine = {"type": "integer", "enum": list(range(self.setup.arms))}
        pull = Tool("pull", "Pull one machine. Returns its sample.", {"machine_id": machine})
        if not self.rules.has_sandbox:
            return (pull,)
        return pull, Tool("python", about_python(self.rules.sandbox), {"code": {"type": "string"}})

    def opening(self, pulls_left: int, notes: str = "", results: Sequence[str] = ()) -> str:
        """Write a conversation's first message, with the notes and results from the one before."""
        since = "Your last results" if self.rules.no_notes else "Results since your notes"
        parts = [
            f"Your notes:\n{notes}" if notes else "",
            f"{since}:\n" + "\n".join(results) if results else "",
            f"You have {pulls_left} pulls left.",
        ]
        return "\n\n".join(filter(None, parts))

    def nudge(self, pulls_left: int) -> str:
        """Write the reminder to use the pull tool."""
        return f"You have {pulls_left} pulls left. Call the pull tool to use them."

    def notes_request(self) -> str:
        """Write the message that asks for notes before the context is cleared."""
        files = " and your files" if self.rules.has_sandbox else ""
        return (
            "Your context is full, and this conversation is about to be cleared. Write notes for "
            f"yourself, in at most {self.notes_limit} characters. You will go on from them{files} "
            "alone."
        )
