"""The prompts, by version. A released version's text never changes."""

from bandit_core.prompts.battery import Puzzles
from bandit_core.prompts.prompt import Prompt
from bandit_core.prompts.puzzles.puzzle_prompt import PuzzlePrompt
from bandit_core.prompts.round_prompt import RoundPrompt, RoundPrompt2
from bandit_core.prompts.tool_prompt import MachinePrompt, ToolPrompt
from bandit_core.prompts.variant import Variant
from bandit_core.worlds.playable import Playable

ROUND_PROMPTS = {1: RoundPrompt, 2: RoundPrompt2}


def round_prompt(setup: Playable, variant: Variant, version: int = 1) -> RoundPrompt:
    """The prompt of a player that is asked each round. Puzzles have their own."""
    return (PuzzlePrompt if isinstance(setup, Puzzles) else ROUND_PROMPTS[version])(setup, variant)


def standard_prompt(setup: Playable) -> Prompt:
    """What a model with no variant is told."""
    return ToolPrompt(setup, tools) if (tools := setup.tools) else round_prompt(setup, Variant())


def plain_prompt(setup: Playable, variant: Variant | None = None, version: int = 1) -> Prompt:
    """The prompt for a player that has no conversation or sandbox of ours."""
    return (
        MachinePrompt(setup) if setup.tools else round_prompt(setup, variant or Variant(), version)
    )
