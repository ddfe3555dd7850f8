"""The multi-turn player: its tools, its memory and its sandbox."""
