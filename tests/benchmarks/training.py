"""Writing a data set, and scoring its completions."""

import json
import resource

from bandit_core import reward
from tests.benchmarks.line import Line, timed
from tests.playing import spawn

ROWS = 10_000
PROCESSES = 3  # on two cores: the command, and two workers


def lines(folder):
    file = folder / "rows.jsonl"
    seconds = timed(lambda: spawn("dataset", "--rows", ROWS, "--out", file).communicate())
    megabytes = PROCESSES * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1_000
    figure, is_met = (
        f"{seconds:.0f} s, under {megabytes:.0f} MB",
        seconds <= 300 and megabytes <= 500,
    )
    yield Line(f"A data set of {ROWS:,} rows", figure, "", "", "≤ 300 s, 500 MB", is_met)
    rows = list(map(json.loads, file.read_text("utf-8").splitlines()))
    columns = [[row[name] for row in rows] for name in ("completion", "costs")]
    seconds = timed(lambda: reward(*columns))
    yield Line(
        f"The reward of {ROWS:,} completions", f"{seconds:.2f} s", "", "", "≤ 1 s", seconds <= 1
    )
