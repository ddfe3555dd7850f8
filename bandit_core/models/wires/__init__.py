"""One file for each API that servers speak, imported on first use.

Each has `connect`, `write` (a request), `read` (a reply), `unpack` (its native answer) and `usage`.
"""
