"""Playing: one run, the worker that owns it, and what is read back from it."""
