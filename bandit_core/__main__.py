"""Runs the command line, as `llm-bandit` or `python -m bandit_core`."""

import atexit
import gc


def run() -> None:
    # Collecting garbage during the imports and at exit would take a third of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from bandit_core.cli import main

    main(prog_name="llm-bandit")


if __name__ == "__main__":
    run()
