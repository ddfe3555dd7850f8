"""What one call to a sandbox may use."""

Files = dict[str, bytes]  # by path within the workspace; a folder's path ends in "/"

SECONDS = 10
MEMORY_BYTES = 1_000_000_000
OUTPUT_CHARACTERS = 2_000
WORKSPACE_BYTES = 1_000_000
WORKSPACE_FILES = 100
