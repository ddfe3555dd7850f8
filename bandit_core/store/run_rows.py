"""Reading runs. A complete run changes only by a review, so a list rereads few of them."""

import json
import sqlite3
from collections.abc import Callable
from functools import lru_cache

from bandit_core.errors import InputError
from bandit_core.models.dialect import Dialect
from bandit_core.players import read_player
from bandit_core.players.player import Player
from bandit_core.prompts.battery import Battery, battery_or_setup
from bandit_core.store.database import Database
from bandit_core.store.records import AnyRun, BatteryRun, Run, Waiting
from bandit_core.worlds.setup import Setup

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
    """Reads runs from the database, and keeps those that it has listed."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # The runs by id, the ids of the unfinished ones, and the last review that they show.
        self._read: tuple[dict[int, AnyRun], list[int], int] = {}, [], 0
        self.unreadable: dict[int, str] = {}  # why, for those that `all` has left out

    def one(self, run_id: int) -> AnyRun | None:
        rows = self._db.execute(f"{RUNS} WHERE runs.id = ?", run_id) if abs(run_id) < MAX_ID else []
        return _to_run(rows[0]) if rows else None

    def all(self, checked: Callable[[AnyRun], AnyRun]) -> list[AnyRun]:
        """List every readable run, oldest first. Each unfinished one goes through `checked`."""
        known, unfinished, reviewed = self._read
        last_review = self._db.execute("SELECT ifnull(max(id), 0) FROM reviews")[0][0]
        sql = f"{RUNS} WHERE runs.id IN ({CHANGED}) ORDER BY runs.id"
        changed = {}
        newest = next(reversed(known), 0)
        for row in self._db.execute(sql, json.dumps(unfinished), newest, reviewed):
            try:
                changed[row["id"]] = _to_run(row)
            except InputError as error:
                self.unreadable[row["id"]] = str(error)
        runs = known | changed
        unfinished = [id_ for id_, run in changed.items() if run.status != "complete"]
        if not self._db.in_transaction:  # which may yet be rolled back
            self._read = runs, unfinished, last_review
        return list((runs | {id_: checked(runs[id_]) for id_ in unfinished}).values())


def _to_run(row: sqlite3.Row) -> AnyRun:
    fields = dict(row)
    try:
        fields["setup"], fields["player"] = _group(row["setup"], row["player"])
    except InputError as error:
        raise InputError(
            f"Run {row['id']} has a world or a setting that this installation lacks. It is kept: "
            f"open it with the version that played it. Details: {error}"
        ) from None
    fields["answered_by"] = tuple(filter(None, json.loads(row["answered_by"])))
    fields["waiting"] = Waiting(**json.loads(row["waiting"])) if row["waiting"] else None
    fields["dialects"] = _dialects(row["dialects"])
    if isinstance(fields["setup"], Battery):
        fields.update(reward=None, regret=None)
        return BatteryRun(**fields)
    return Run(**fields)


@lru_cache(maxsize=100)
def _dialects(text: str) -> tuple[Dialect, ...]:
    return tuple(map(Dialect.read, json.loads(text)))


@lru_cache(maxsize=1_000)
def _group(setup: str, player: str) -> tuple[Setup | Battery, Player]:
    """Parse a run's stored set-up and player."""
    return _setup(setup), read_player(json.loads(player)).on(_setup(setup))


@lru_cache(maxsize=1_000)  # equal set-ups are then one object, which is quick to compare
def _setup(text: str) -> Setup | Battery:
    return battery_or_setup(json.loads(text))
