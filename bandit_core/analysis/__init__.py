"""Statistics, derived from runs by pure functions and never stored."""
