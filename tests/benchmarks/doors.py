"""What a door adds to a pull."""

import os
import sqlite3
from contextlib import closing
from itertools import count

import gymnasium

from bandit_core import open_run
from tests.benchmarks.line import Line, in_turn, timed

ROUNDS = 200


def lines(folder):
    os.environ["LLM_BANDIT_HOME"] = str(folder / "doors")
    env, seeds = gymnasium.make("bandit_core.adapters.gym:LLMBandit/Drift-v1"), count()

    def each_ms(pull):
        return 1_000 * timed(lambda: [pull(t % 10) for t in range(ROUNDS)]) / ROUNDS

    def unstored():
        env.reset(seed=next(seeds))
        return each_ms(env.step)

    def stored():
        with open_run("agent", next(seeds)) as run:
            return each_ms(run.pull)

    with closing(sqlite3.connect(folder / "bare.sqlite", isolation_level=None)) as bare:
        bare.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (a)"
        )
        step, pull, commit = in_turn(
            9,
            unstored,
            stored,
            lambda: each_ms(lambda a: bare.execute("INSERT INTO t VALUES (?)", [a])),
        )
    yield Line("An unstored Gymnasium step", f"{step:.3f} ms", "", "", "≤ 0.2 ms", step <= 0.2)
    work, met = "A stored pull, beside a bare SQLite commit", pull <= 1.5 * commit + 1
    yield Line(work, f"{pull:.2f} ms", f"{commit:.2f} ms", "", "≤ 1.5x + 1 ms", met)
