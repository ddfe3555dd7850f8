import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from bandit_core.bundle import verify
from bandit_core.errors import StoreError
from bandit_core.play.calling import retries
from bandit_core.play.start import create_run, play
from bandit_core.store import CallFilter, Store, database
from bandit_core.studies.progress import progress_of
from bandit_core.studies.schedule import start_study
from bandit_core.worlds.catalogue import make_setup
from tests.loopback import round_robin
from tests.needs import require
from tests.pages import button, open_app
from tests.playing import (
    ROOT,
    SHORT,
    cli,
    cli_json,
    comparator,
    finish,
    plan_for,
    played,
    player_flags,
    run_plan,
    scripted,
    spawn,
    wait_until,
)

LONG = make_setup({"horizon": 60})


def fill_the_disk(store):
    store.db.execute("PRAGMA max_page_count = 1")  # no more than it has: SQLite's own "disk full"


def clear_the_disk(store):
    store.db.execute("PRAGMA max_page_count = 1000000")


def read_only_in_round_4(store):
    def script(seen):
        store.db.execute(f"PRAGMA query_only = {seen.round == 4}")
        return round_robin(seen)

    return script


@contextmanager
def locked(store):
    with closing(sqlite3.connect(store.db.path, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def test_a_full_disk_holds_the_paid_answer_until_there_is_room(store, server):
    run_id = create_run(store, LONG, scripted(server), 0)
    fill_the_disk(store)
    playing = play(store, run_id)
    wait_until(lambda: "disk is full" in store.run(run_id).message)
    assert len(server.seen) == store.run(run_id).rounds + 1
    clear_the_disk(store)
    playing.join(30)
    run = store.run(run_id)
    assert (run.status, run.invalid, run.calls, len(server.seen)) == ("complete", 0, 60, 60)


def test_a_disk_that_stays_full_stops_the_run_and_it_resumes(store, server, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_WAIT_S", 0.05)
    run_id = create_run(store, LONG, scripted(server), 0)
    fill_the_disk(store)
    run = finish(store, run_id)
    assert (run.status, run.invalid, run.calls) == ("stopped", 0, len(server.seen) - 1)
    assert "disk is full" in run.message
    assert "The last call was lost" in run.message
    clear_the_disk(store)
    assert finish(store, run_id).status == "complete"
    assert [move.arm for move in store.moves(run_id)] == list(range(10)) * 6


def test_a_study_on_a_store_that_turns_read_only_says_so_and_resumes(store, server, monkeypatch):
    monkeypatch.setattr(retries, "LONGEST_UNATTENDED_WAIT_S", 0.05)

    def script(seen):
        if len(server.seen) == 15:
            store.db.execute("PRAGMA query_only = true")
        return round_robin(seen)

    server.script = script
    progress = run_plan(store, plan_for(server))
    assert (progress.status, [run.rounds for run in progress.runs]) == ("stopped", [10, 4])
    assert "readonly" in progress.study.message
    store.db.execute("PRAGMA query_only = false")
    progress = run_plan(Store(), plan_for(server))
    assert (progress.status, progress.study.message, len(server.seen)) == ("complete", "", 51)
    assert store.studies.get(progress.study.id).message == ""


def test_a_locked_store_is_read_while_a_run_waits_to_write(store, server):
    with closing(sqlite3.connect(store.db.path, check_same_thread=False)) as other:

        def script(seen):
            if seen.round == 4:
                other.execute("BEGIN IMMEDIATE")
            return round_robin(seen)

        server.script = script
        playing = play(store, create_run(store, SHORT, scripted(server), 0))
        wait_until(lambda: other.in_transaction)
        playing.join(0.2)
        assert [(run.status, run.rounds, run.message) for run in store.runs()] == [
            ("running", 3, "")
        ]
    playing.join(30)
    assert (store.run(1).status, len(server.seen)) == ("complete", 10)


def test_a_store_that_stays_locked_is_a_message_and_leaves_no_owner(store, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    run_id = create_run(store, SHORT, comparator("ucb1"), 0)
    with locked(store):
        result = cli("review", run_id, "reject")
        assert (result.exit_code, "locked" in result.stderr) == (2, True)
        assert [run["run"] for run in cli_json("runs")] == [run_id]
        with pytest.raises(StoreError, match="locked") as kept:  # and with it, the failed frames
            play(store, run_id)
    assert finish(store, run_id).status == "complete", kept


@pytest.mark.full_size
def test_two_commands_and_the_app_write_at_once(store, server):
    flags = [*player_flags(server), "--horizon", 300, "--json"]
    commands = [spawn("play", *flags, "--seed", seed) for seed in (1, 2)]
    own = []
    while any(command.poll() is None for command in commands):
        own.append(played(store, comparator("ucb1"), LONG, seed=len(own)))
        store.review(own[-1].id, "accepted")
    for command in commands:
        out, err = command.communicate()
        assert (json.loads(out)["rounds"], err) == (300, b"300 calls, counted as free.\n")
    outcomes = [call.outcome for _, call in store.calls(CallFilter())]
    trials = outcomes.count("trial")  # for thinking: one each, unless the other has learnt first
    assert (len(outcomes), trials in (1, 2)) == (len(server.seen), True)
    assert len(server.seen) - trials == 600
    assert [run.status for run in store.runs()] == ["complete"] * (len(own) + 2)
    assert store.runs() == Store().runs()


def with_mounts(mounts, script):
    """Runs a shell script, in which `bandit` is the command, with real file systems in place."""
    bwrap = require(shutil.which("bwrap"), "bubblewrap is not installed")
    script = f'bandit() {{ {shlex.quote(sys.executable)} -m bandit_core "$@"; }}; {script}'
    command = [bwrap, "--dev-bind", "/", "/", *map(str, mounts), "sh", "-c", script]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.full_size
def test_a_really_full_disk(home, server):
    home.mkdir()
    script = f"""
        cd "$LLM_BANDIT_HOME"; export PYTHONPATH={shlex.quote(str(ROOT))}
        head -c 2500000 /dev/zero > filler
        bandit play {shlex.join(player_flags(server))} --horizon 40 --json
        cat /dev/zero >> filler 2> /dev/null
        bandit runs > /dev/null; echo "$?"
        rm filler; bandit resume 1 --json
        bandit audit > /dev/full; echo "$?"
    """
    done = with_mounts(["--size", 4_000_000, "--tmpfs", home], script)
    stopped, listed, resumed, audited = map(json.loads, done.stdout.splitlines())
    assert (stopped["status"], 0 < stopped["rounds"] < 40) == ("stopped", True)
    assert "under 1 MB free" in stopped["message"]
    assert (resumed["status"], len(server.seen)) == ("complete", 41)  # a trial, and no call lost
    assert (listed, audited) == (2, 2)
    assert "No space left" in done.stderr


def test_a_really_read_only_store(store):
    played(store, comparator("ucb1"))
    script = "bandit runs --json; bandit review 1 accept"
    done = with_mounts(["--ro-bind", store.home, store.home], script)  # the run is in its log
    assert ([run["status"] for run in json.loads(done.stdout)], done.returncode) == (
        ["complete"],
        2,
    )
    assert f"{store.db.path} cannot be used" in done.stderr
    assert "that you may write there" in done.stderr


def test_a_full_temporary_disk_is_not_blamed_on_the_store(tmp_path):
    (small := tmp_path / "small").mkdir()
    script = f"export TMPDIR={shlex.quote(str(small))}; bandit import data/example-runs.zip"
    done = with_mounts(["--size", 300_000, "--tmpfs", small], script)
    assert (done.returncode, f"The temporary folder {small}" in done.stderr) == (2, True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no polite kill")
def test_a_polite_kill_leaves_no_temporary_folder(tmp_path, monkeypatch):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    process = spawn("verify", ROOT / "tests/released/store-3-every-kind/bundle.zip")
    wait_until(lambda: list(temporary.glob("*/*.sqlite")))
    process.terminate()
    _, err = process.communicate()
    assert (process.returncode, b"Traceback" in err, list(temporary.iterdir())) == (1, False, [])


def test_an_import_takes_the_stores_lock_only_once_it_is_verified(store, monkeypatch):
    usual = verify.recheck

    def while_another_program_writes(*arguments):
        with locked(store):
            usual(*arguments)

    monkeypatch.setattr(verify, "recheck", while_another_program_writes)
    assert cli_json("import", ROOT / "tests/released/store-3-bundle-1/bundle.zip")["imported"] == 11


def test_a_wait_for_a_locked_store_is_announced(store, monkeypatch):
    played(store, comparator("ucb1"))
    app = open_app("review")
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.2)
    monkeypatch.setattr(database, "QUIET_SECONDS", 0)
    with locked(store):
        assert "Another program is writing" in cli("review", 1, "accept").stderr
        assert "Another program is writing" in button(app, "Accept").click().run().toast[0].value


@pytest.mark.parametrize(
    "words", [["review", 1, "reject", "--reason"], ["export", "--out=x", "--study"]]
)
def test_text_that_is_not_utf_8_is_a_message(store, words):
    played(store, comparator("ucb1"))
    result = cli(*words, "caf\udce9")
    assert (result.exit_code, "not UTF-8" in result.stderr) == (2, True)


def test_locks_that_cannot_be_opened_cost_no_call(store, server):
    def script(seen):
        if seen.round == 4:
            (store.home / "locks").rename(store.home / "moved")
            (store.home / "locks").touch()
            time.sleep(0.6)  # long enough for the worker to look for a command
        return round_robin(seen)

    server.script = script
    assert (played(store, scripted(server)).calls, len(server.seen)) == (10, 10)


def test_a_stop_keeps_an_answer_that_is_held(store, server):
    server.script = read_only_in_round_4(store)
    playing = play(store, create_run(store, SHORT, scripted(server), 0))
    wait_until(lambda: "is held" in store.run(1).message)
    with pytest.raises(StoreError):
        store.send(1, "stop")
    store.db.execute("PRAGMA query_only = false")
    playing.join(30)
    assert (store.run(1).status, store.run(1).calls, len(server.seen)) == ("stopped", 4, 4)


def test_a_study_shows_what_it_waits_for_and_pauses_though_nothing_can_be_written(store, server):
    server.script = read_only_in_round_4(store)
    scheduler = start_study(store, plan_for(server), {})
    wait_until(lambda: "is held" in str(progress_of(store, scheduler.study).retrying))
    assert progress_of(store, scheduler.study).retrying[0].startswith("scripted")
    scheduler.pause()
    wait_until(lambda: store.command(1) == "stop")
    store.db.execute("PRAGMA query_only = false")
    scheduler.join(30)
    assert ([run.calls for run in store.runs()], len(server.seen)) == ([4], 4)


def test_readers_do_not_take_each_other_for_an_owner(store, server):
    study = run_plan(store, plan_for(server, seeds=1)).study.id
    with ThreadPoolExecutor(3) as pool:
        assert not any(pool.map(lambda _: store.studies.get(study).active, range(600)))
