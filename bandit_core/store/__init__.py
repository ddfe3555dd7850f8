"""The only state: runs, their moves and calls, and review decisions, in SQLite."""

from bandit_core.store.store import CallFilter, Store

__all__ = ["CallFilter", "Store"]
