"""Runs the command line, as `python -m bandit_core`."""

from bandit_core.cli import main

main(prog_name="llm-bandit")
