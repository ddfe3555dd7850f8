"""Limits of the machine, kills and odd input lose nothing and lock nothing out."""

import shutil
import subprocess
import sys
import threading

import pytest

from bandit_core.cli.shared import output
from bandit_core.store import Store
from tests.playing import ROOT, cli, cli_json, comparator, played

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="it needs ulimit, or a fork")
PLAN = """
name = "p"
seeds = 5
primary = "ucb1"
[[players]]
provider = "comparator"
model = "greedy"
"""


def test_a_checkpoint_that_stopped_inside_a_page_is_no_damage(store, tmp_path):
    played(store, comparator("ucb1"))
    copy = shutil.copytree(store.home, tmp_path / "copy")  # with the run in its write-ahead log
    with (copy / "bandit.sqlite").open("ab") as file:
        file.write(bytes(1_024))
    assert Store(copy).run(1).status == "complete"


@POSIX
@pytest.mark.parametrize("statement", [1, 2, 3, 20, 60])
def test_a_kill_while_a_store_is_being_made_leaves_nothing_that_is_refused(home, statement):
    script = f"""
import itertools, os, sqlite3
from bandit_core.store import Store
connect, count = sqlite3.connect, itertools.count(1)
def doomed(*given, **named):
    connection = connect(*given, **named)
    connection.set_trace_callback(lambda _: next(count) == {statement} and os._exit(9))
    return connection
sqlite3.connect = doomed
Store()
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT).returncode == 9
    assert Store(home).runs() == []


def test_of_two_exports_to_one_path_each_is_whole_when_it_says_so(tmp_path):
    out, begun, other_is_done = tmp_path / "runs.zip", threading.Event(), threading.Event()

    def slowly():
        with output.writing(out) as file:
            file.write(b"slow " * 9_000)
            begun.set()
            other_is_done.wait()

    (thread := threading.Thread(target=slowly)).start()
    begun.wait()
    with output.writing(out) as file:
        file.write(b"quick")
    assert out.read_bytes() == b"quick"
    other_is_done.set()
    thread.join()
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (b"slow " * 9_000, [out])


@POSIX
@pytest.mark.full_size
def test_the_evidence_is_exported_under_a_limit_on_memory(store, tmp_path):
    store.review(played(store, comparator("ucb1")).id, "accepted")
    script = 'ulimit -v 3000000; "$0" -m bandit_core export --out "$1"'
    out = tmp_path / "runs.zip"
    done = subprocess.run(
        ["bash", "-c", script, sys.executable, out], capture_output=True, cwd=ROOT
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert cli_json("verify", out)["verified"]


@pytest.mark.full_size
def test_a_name_with_an_emoji_gets_every_figure(tmp_path):
    (file := tmp_path / "plan.toml").write_text(
        f'{PLAN}name = "Rocket 🚀"\n[[setups]]\nhorizon = 10', "utf-8"
    )
    cli_json("study", file)
    files = cli_json("report", "--paper", "--out", tmp_path / "paper")["files"]
    assert {"figures/setup1-regret.pdf", "figures/setup1-regret.png"} <= set(files)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('log = "log.csv"\nworld = ["a"]', "leave out the world"),
        (f"horizon = {'9' * 5_000}", "too long"),
        (f"mean_delay = 0x{'f' * 5_000}", "too long"),
    ],
    ids=range(3),
)
def test_an_odd_plan_gets_a_message(tmp_path, table, message):
    (tmp_path / "log.csv").write_text("headline,impressions,clicks\na,900,9\nb,900,5\n")
    (file := tmp_path / "plan.toml").write_text(f"{PLAN}[[setups]]\n{table}")
    assert message in cli("study", file).stderr


def test_an_export_to_no_name_gets_a_message(store):
    played(store, comparator("ucb1"))
    assert "is a folder" in cli("export", "--out", "").stderr
