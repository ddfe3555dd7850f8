"""Playing a run: its session, the worker that owns it, its cap, and its replay."""
