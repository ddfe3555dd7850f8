"""The prompts, by version. A released version's text never changes."""

from bandit_core.prompts.prior_prompt import PriorPrompt
from bandit_core.prompts.prompt import Prompt
from bandit_core.prompts.round_prompt import RoundPrompt
from bandit_core.prompts.tool_prompt import MachinePrompt, ToolPrompt
from bandit_core.prompts.variant import Variant
from bandit_core.worlds.playable import Playable

ROUND_PROMPTS = {1: RoundPrompt}
PRIOR_PROMPTS = {1: PriorPrompt}
TOOL_PROMPTS = {1: ToolPrompt}


def standard_prompt(setup: Playable) -> Prompt:
    """What a model with no variant is told."""
    return ToolPrompt(setup, setup.tools) if setup.tools else RoundPrompt(setup, Variant())


def plain_prompt(setup: Playable, variant: Variant | None = None) -> Prompt:
    """The same, for a player that has no conversation or sandbox of ours."""
    return MachinePrompt(setup) if setup.tools else RoundPrompt(setup, variant or Variant())
