"""Grading moves against the engine, and the score that the standard test makes of the grades."""
