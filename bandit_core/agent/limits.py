"""What one call to a sandbox may use."""

from bandit_core.worlds import tools

Files = dict[str, bytes]  # by path within the workspace; a folder's path ends in "/"

SECONDS = tools.CODE_SECONDS
MEMORY_BYTES = 1_000_000_000
OUTPUT_CHARACTERS = tools.OUTPUT_CHARACTERS
WORKSPACE_BYTES = 1_000_000
WORKSPACE_FILES = 100
