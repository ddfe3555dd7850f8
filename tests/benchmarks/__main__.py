"""`make benchmark` and `make validate`. Name parts, as in PARTS="pages", to run those alone."""

import os
import sys
import time
from dataclasses import astuple
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from tests.loopback import VARIABLE_PREFIXES

# Each part's module and function. It is imported only when it runs, since some need the peers.
SPEED = {
    "training": "training:lines",  # first, since it reads the peak memory of every child so far
    "phones": "phones:lines",
    "comparators": "comparators:lines",
    "calls": "calls:lines",
    "doors": "doors:lines",
    "logs": "logs:lines",
    "evaluate": "notebook:lines",
    "study": "study:lines",
    "limits": "limits:lines",
    "start": "pages:cold_start",
    "pages": "pages:first_visits",
    "one-more": "pages:one_more_run",
    "leaderboard": "leaderboard:speed",
    "memory": "memory:lines",
    "reruns": "pages:reruns",
    "refresh": "pages:play_refresh",
    "largest": "largest:lines",
}
STATISTICS = {
    "verdicts": "verdicts:lines",
    "looks": "looks:lines",
    "extensions": "extensions:lines",
    "grading": "grading:lines",
    "puzzles": "puzzles:lines",
    "gate": "leaderboard:statistics",
    "capabilities": "capabilities:lines",
    "diagnosis": "diagnosis_accuracy:lines",
}


def main():
    for name in [name for name in os.environ if name.startswith(VARIABLE_PREFIXES)]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or only our code would be compiled each start
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    names, missed = STATISTICS if sys.argv[1:] == ["statistics"] else sys.argv[1:] or SPEED, False
    print("| Work | Ours | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for name in names:
            # Neither the user's own cache nor an earlier part's may answer.
            os.environ["LLM_BANDIT_HOME"] = str(Path(folder, f"home of {name}"))
            started = time.monotonic()
            part = resolve_name(f"tests.benchmarks.{(SPEED | STATISTICS)[name]}")
            for *cells, met in map(astuple, part(Path(folder))):
                print(f"| {' | '.join(cells)} | {'yes' if met else 'NO'} |", flush=True)
                missed |= not met
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return missed


if __name__ == "__main__":
    sys.exit(main())
