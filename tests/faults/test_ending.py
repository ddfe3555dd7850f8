"""However the program ends, or is kept from going on, nothing that was paid for is lost."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from click.testing import CliRunner

from bandit_core.cli import main
from tests.adapters.doors import evaluated
from tests.loopback import choose
from tests.playing import ROOT, cli, player_flags, spawn, wait_until

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="Windows lacks these signals")
SHARING_WORK = """
import os, time, loky
from bandit_core import cores

def work(part):
    print(os.getpid(), flush=True)
    time.sleep(60)

loky.cpu_count = lambda: 2
list(cores.across_cores(work, [0, 1], cores.LEAST_CELLS, False))
"""


@pytest.mark.full_size
def test_text_that_the_output_cannot_encode_does_not_lose_the_card(server, tmp_path):
    server.script = lambda seen: choose(0)
    score = ["score", *player_flags(server), "--model=base→tuned", "--seeds=1", "--max-calls=1"]
    redirected_on_windows = CliRunner(charset="cp1252", catch_exceptions=False)
    assert "base?tuned" in redirected_on_windows.invoke(main, [*score, f"--out={tmp_path}"]).stdout
    assert "base→tuned" in (tmp_path / "report-card.html").read_text("utf-8")


@POSIX
@pytest.mark.full_size
def test_closing_the_terminal_keeps_the_call_in_flight(store, server):
    release = threading.Event()
    server.script = lambda seen: (len(server.seen) < 3 or release.wait(30)) and choose(0)
    usual = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # even if the tests run under `nohup`
    process = spawn("play", *player_flags(server))
    signal.signal(signal.SIGHUP, usual)
    wait_until(lambda: server.seen[2:])
    rounds = store.run(1).rounds
    process.stdout.close()
    process.stderr.close()
    process.send_signal(signal.SIGHUP)
    wait_until(lambda: store.run(1).stopping or process.poll() is not None)
    process.send_signal(signal.SIGHUP)  # as the shell does, after the terminal
    release.set()
    assert (process.wait(30), store.run(1).rounds, len(server.seen)) == (1, rounds + 1, 3)


@POSIX
@pytest.mark.full_size
def test_worker_processes_end_with_a_parent_that_is_killed():
    command = [sys.executable, "-c", SHARING_WORK]
    parent = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    workers = [int(parent.stdout.readline()) for _ in range(2)]
    parent.kill()
    try:
        parent.communicate(timeout=20)  # its output stays open while any of them lives
    except subprocess.TimeoutExpired:
        for worker in workers:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
        raise


@pytest.mark.parametrize("refused", ["run ", "study ", "(fetch)"])
def test_a_thread_that_cannot_start_gives_advice_and_the_test_resumes(
    store, server, monkeypatch, refused
):
    def start(thread):
        if refused in thread.name:
            raise RuntimeError("can't start new thread")
        usual(thread)

    usual, server.script = threading.Thread.start, lambda seen: choose(0)
    score = ["score", *player_flags(server), "--seeds=1", "--max-calls=3"]
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", start)
        stopped = cli(*score)
    assert (stopped.exit_code > 0, "will not start another thread" in stopped.stderr) == (
        True,
        True,
    )
    cli(*score)
    assert sum(run.rounds for run in store.all_runs()) == len(server.seen) > 0


@pytest.mark.full_size
def test_inspect_goes_on_with_the_run_whose_try_broke(store, tmp_path):
    def unless_it_fails(arm):
        if arm is None:
            raise ConnectionError("the model's server went away")
        return arm

    arms = map(unless_it_fails, [4, 4, 4, None, *[5] * 10])
    evaluated({"horizon": 10, "shuffle_labels": False}, 0, arms, tmp_path, retry_on_error=1)
    [run] = store.runs()
    assert [move.arm for move in store.moves(run.id)] == [4] * 3 + [5] * 7
