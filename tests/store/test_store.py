import shutil
import sqlite3
from contextlib import closing

import pytest

from bandit_core.errors import InputError, StoreError
from bandit_core.models.messages import Call
from bandit_core.play.start import create_run
from bandit_core.store import CallFilter, Store, database
from bandit_core.worlds.playable import Move
from tests.playing import SHORT, comparator, finish, played


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_the_store_is_in_wal_mode(store):
    assert sql(store.db.path, "PRAGMA journal_mode") == [("wal",)]


def test_a_migration_keeps_the_runs_and_a_failed_one_changes_nothing(store, monkeypatch):
    run, steps = played(store, comparator("ucb1")), database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", [*steps, "CREATE TABLE more (x); nonsense;"])
    with pytest.raises(StoreError):
        Store()
    monkeypatch.setattr(database, "MIGRATIONS", [*steps, "CREATE TABLE more (x);"])
    assert Store().runs() == [run]
    assert sql(store.db.path, "PRAGMA user_version") == [(len(steps) + 1,)]


def newer(path):
    sql(path, "PRAGMA user_version = 99")


def scribbled(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * 8192 + data[4096 + 8192 :])


def foreign(path):
    path.unlink()
    sql(path, "CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (newer, "newer version"),
        (scribbled, "damaged"),
        (foreign, "another program"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(b"S"), "damaged"),
        (lambda path: path.write_text("my notes " * 50), "damaged"),
    ],
)
def test_a_store_that_cannot_be_trusted_is_refused_untouched(store, spoil, message):
    played(store, comparator("ucb1"))
    store.db.close()
    spoil(store.db.path)
    before = store.db.path.read_bytes()
    with pytest.raises(StoreError, match=message):
        Store()
    assert store.db.path.read_bytes() == before


@pytest.mark.parametrize("size", [None, 0, 1, 4096])
def test_a_lost_or_emptied_store_beside_its_log_is_not_taken_for_a_new_one(store, tmp_path, size):
    played(store, comparator("ucb1"))
    store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    store.review(1, "accepted")
    home = shutil.copytree(store.home, tmp_path / "copy")
    file, log = home / "bandit.sqlite", home / "bandit.sqlite-wal"
    file.unlink() if size is None else file.write_bytes(file.read_bytes()[:size])
    before = log.read_bytes()
    with pytest.raises(StoreError, match="damaged"):
        Store(home)
    assert log.read_bytes() == before != b""


def test_a_call_and_its_move_are_committed_together(store):
    run_id = create_run(store, SHORT, comparator("ucb1"), 0)
    store.record(run_id, Call(1, "", "valid", 0), [Move(1, 0, 0, 0)])
    with pytest.raises(sqlite3.IntegrityError):
        store.record(run_id, Call(1, "", "valid", 0), [Move(1, 0, 0, 0)])
    assert (store.count_calls(CallFilter()), store.run(run_id).calls) == (1, 1)


@pytest.mark.parametrize("table", ["calls", "reviews"])
@pytest.mark.parametrize("statement", ["DELETE FROM {}", "UPDATE {} SET at = ''"])
def test_calls_and_reviews_are_only_appended(store, table, statement):
    run_id = create_run(store, SHORT, comparator("ucb1"), 0)
    store.record(run_id, Call(1, "", "failed", 0), [])
    store.review(run_id, "rejected")
    with pytest.raises(sqlite3.IntegrityError, match="only appended"):
        store.db.execute(statement.format(table))


def test_a_partial_run_can_only_be_rejected_and_is_reviewed_afresh_once_resumed(store):
    run_id = create_run(store, SHORT, comparator("ucb1"), 0)
    with pytest.raises(InputError, match="Resume it, or reject it"):
        store.review(run_id, "accepted")
    store.review(run_id, "rejected", "cut short")
    assert store.run(run_id).decision_reason == "cut short"
    assert finish(store, run_id).decision is None
    for decision in ("accepted", "rejected", "accepted"):
        store.review(run_id, decision)
        assert store.run(run_id).decision == decision


def test_calls_are_filtered_and_paged(store):
    run_id = create_run(store, SHORT, comparator("ucb1"), 0)
    with store.db.transaction():
        for n in range(1500):
            store.record(run_id, Call(n, "", "valid" if n % 3 else "failed", 0), [])
    rounds = [call.round for _, call in store.calls(CallFilter(outcomes=["valid"]), skip=7)]
    assert rounds == [n for n in range(1500) if n % 3][7:]
    assert list(store.calls(CallFilter(runs=[]))) == []
