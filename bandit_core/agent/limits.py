"""What one call to a sandbox may use."""

from bandit_core.worlds.parts import agent_tools

Files = dict[str, bytes]  # by path within the workspace; a folder's path ends in "/"

SECONDS = agent_tools.CODE_SECONDS
MEMORY_BYTES = 1_000_000_000
OUTPUT_CHARACTERS = agent_tools.OUTPUT_CHARACTERS
WORKSPACE_BYTES = 1_000_000
WORKSPACE_FILES = 100
