"""`make benchmark`: each line beside its peer. Name parts, as in PARTS="pages", to run those."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import (
    calls,
    capabilities,
    comparators,
    diagnosis_accuracy,
    doors,
    grading,
    largest,
    logs,
    looks,
    memory,
    pages,
    study,
    verdicts,
)
from tests.loopback import VARIABLE_PREFIXES

PARTS = {
    "comparators": comparators.lines,
    "calls": calls.lines,
    "doors": doors.lines,
    "logs": logs.lines,
    "study": study.lines,
    "start": pages.cold_start,
    "pages": pages.reruns,
    "refresh": pages.play_refresh,
    "memory": memory.lines,
    "largest": largest.lines,
    "verdicts": verdicts.lines,
    "looks": looks.lines,
    "grading": grading.lines,
    "capabilities": capabilities.lines,
    "diagnosis": diagnosis_accuracy.lines,
}


def main():
    for name in [name for name in os.environ if name.startswith(VARIABLE_PREFIXES)]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or only our code would be compiled each start
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    parts, missed = [PARTS[name] for name in sys.argv[1:] or PARTS], False
    print("| Work | Ours | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for line in (line for part in parts for line in part(Path(folder))):
            *cells, met = vars(line).values()
            print(f"| {' | '.join(cells)} | {'yes' if met else 'NO'} |", flush=True)
            missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
