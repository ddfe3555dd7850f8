"""Writes a small store and its bundle, for later releases to open.

Run `python -m tests.released.write NAME` when a format changes. Never rewrite an existing folder.
"""

import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from bandit_core.models.player import PERSON
from bandit_core.runner.person import choose
from bandit_core.runner.play import create_run
from bandit_core.runner.turns import turns
from bandit_core.store import Store
from bandit_core.worlds import make_setup
from tests.loopback import Loopback, Raw, pull, python
from tests.playing import (
    SHORT,
    by_the_table,
    cli_json,
    comparator,
    plan_for,
    played,
    run_plan,
    scripted,
)

READINGS = {"runs": ["runs"], "audit": ["audit"], "compare": ["compare", "--horizon", 10]}
TALLY = '{"a":[[false,0,9],[true,2,3]],"b":[[false,1,6],[true,0,6]]}'


def fill(store, server):
    server.script = by_the_table
    for run in run_plan(store, plan_for(server, max_calls=99)).runs:
        store.review(run.id, "accepted")
    store.review(1, "rejected", "a second thought")
    store.review(1, "accepted", "and a third")
    played(store, scripted(server, "openai"), make_setup({"world": "drift", "horizon": 10}))
    played(store, comparator("ucb1"), make_setup({"world": "log", "horizon": 10, "tally": TALLY}))
    played(store, comparator("greedy"), make_setup({"world": "probes", "pairs": 1}))
    choose(store, create_run(store, SHORT, PERSON, 0), 1, 3)
    acts = iter([python("open('notes.txt', 'w').write('Zoë')"), pull(0, 1), Raw(401)])
    server.script = lambda seen: next(acts)
    played(store, scripted(server, "anthropic"), make_setup({"world": "restless", "task": "train"}))
    unfinished = create_run(store, SHORT, comparator("thompson"), 7)
    next(turns(store, unfinished, "")).commit(store, unfinished)


def main(name):
    (folder := Path(__file__).with_name(name)).mkdir()
    with TemporaryDirectory() as home, closing(Loopback()) as server:
        os.environ["LLM_BANDIT_HOME"] = home
        fill(store := Store(), server)
        cli_json("export", "--out", folder / "bundle.zip")
        readings = {name: cli_json(*words) for name, words in READINGS.items()}
        (folder / "readings.json").write_text(json.dumps(readings) + "\n")
        store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copy(store.db.path, folder)


if __name__ == "__main__":
    main(sys.argv[1])
