"""Runs the command line, as `llm-bandit` or `python -m bandit_core`."""

import gc


def run() -> None:
    gc.set_threshold(50_000)  # before the imports, which would each set off a collection
    from bandit_core.cli import main

    main(prog_name="llm-bandit")


if __name__ == "__main__":
    run()
