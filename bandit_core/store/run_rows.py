"""Reading runs. A complete run changes only by a review, so a list rereads few of them."""

import json
import sqlite3
from functools import lru_cache

from bandit_core.errors import InputError, StoreError, checked
from bandit_core.models.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store.database import ELSEWHERE, Database
from bandit_core.store.records import Run
from bandit_core.worlds import make_setup
from bandit_core.worlds.episode import Setup

MAX_ID = 2**63 - 1
RUNS = """
    SELECT runs.*, reviews.decision, reviews.reason AS decision_reason,
        (SELECT json_group_array(model) FROM answerers WHERE run = runs.id) AS answered_by
    FROM runs LEFT JOIN reviews ON reviews.id =
        (SELECT max(id) FROM reviews WHERE run = runs.id AND rounds = runs.rounds)
"""
CHANGED = """
    SELECT value FROM json_each(?) UNION SELECT id FROM runs WHERE id > ?
    UNION SELECT run FROM reviews WHERE id > ?
"""


class RunRows:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._read: tuple[dict[int, Run], int] = {}, 0  # by id, and the last review that they show

    def one(self, run_id: int) -> Run | None:
        rows = self._db.execute(f"{RUNS} WHERE runs.id = ?", run_id) if abs(run_id) < MAX_ID else []
        return _to_run(rows[0]) if rows else None

    def all(self) -> list[Run]:
        runs, reviewed = self._read
        unfinished = json.dumps([run.id for run in runs.values() if run.status != "complete"])
        last_review = self._db.execute("SELECT ifnull(max(id), 0) FROM reviews")[0][0]
        sql = f"{RUNS} WHERE runs.id IN ({CHANGED}) ORDER BY runs.id"
        rows = self._db.execute(sql, unfinished, max(runs, default=0), reviewed)
        runs = runs | {row["id"]: _to_run(row) for row in rows}
        if not self._db.in_transaction:  # which may yet be rolled back
            self._read = runs, last_review
        return list(runs.values())


def _to_run(row: sqlite3.Row) -> Run:
    fields = dict(row)
    try:
        fields["setup"], fields["player"] = _setup(row["setup"]), _player(row["player"])
    except InputError as error:
        raise StoreError(
            f"Run {row['id']} has a world, provider or comparator that this installation lacks. "
            f"Open the store with the version that played it, or {ELSEWHERE}. Details: {error}"
        ) from None
    fields["answered_by"] = tuple(filter(None, json.loads(row["answered_by"])))
    return Run(**fields)


@lru_cache(maxsize=1_000)
def _setup(text: str) -> Setup:
    return make_setup(json.loads(text))


@lru_cache(maxsize=1_000)
def _player(text: str) -> Player:
    with checked():
        player = Player.model_validate_json(text)
    if player.provider == "comparator" and player.model not in COMPARATORS:
        raise InputError(f"there is no comparator {player.model}.")
    return player
