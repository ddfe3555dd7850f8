"""Nobody pays for nothing, or waits with no word."""

import signal
import subprocess
import sys
import threading
import time

import pytest

from bandit_core.models import client
from bandit_core.play.calling import caller
from bandit_core.play.forget import forget_key
from bandit_core.play.start import create_run, play
from bandit_core.studies.progress import progress_of
from bandit_core.studies.schedule import start_study
from tests.loopback import Raw, Say, round_robin
from tests.pages import all_text, button, open_app, text_of
from tests.playing import (
    KEY,
    ROOT,
    SHORT,
    cli,
    cli_json,
    plan_for,
    played,
    player_flags,
    player_table,
    scripted,
    wait_until,
)

GARBLED = Say("", uses=[("pull", {"machine": 1})])


@pytest.mark.parametrize(
    ("act", "setup", "words"),
    [
        (Say("<think>So", "cut_off"), [], ["larger token cap", "<think>So"]),
        (GARBLED, ["--world=restless", "--task=custom"], ["garbled", "machine"]),
    ],
)
@pytest.mark.full_size
def test_ten_invalid_answers_warn_or_pause_and_going_on_gains_nothing(
    store, server, act, setup, words
):
    server.script = lambda seen: act
    flags = [*player_flags(server), *setup, "--horizon", 20, "--seed", 0]
    warned, paused = cli("play", *flags), cli("play", *flags, "--pause-on-invalid")
    assert (warned.exit_code, paused.exit_code, store.run(2).calls) == (0, 1, 10)
    for result in (warned, paused):
        assert all(result.stderr.count(word) == 1 for word in ["first 10 answers", words[0]])
        assert words[1] in result.stderr
    assert cli_json("resume", 2, "--pause-on-invalid")["status"] == "complete"
    assert store.moves(2) == store.moves(1)


def test_one_valid_answer_in_ten_is_no_cause_to_pause(server):
    server.script = lambda seen: round_robin(seen) if seen.round % 10 == 7 else Say("no")
    assert (
        cli_json("play", *player_flags(server), "--horizon", 20, "--pause-on-invalid")["invalid"]
        == 18
    )


@pytest.mark.full_size
def test_a_study_pauses_that_player_once(server, tmp_path):
    server.script = lambda seen: Say("no")
    (file := tmp_path / "plan.toml").write_text(plan_for(server, setups=[{"horizon": 12}]).toml())
    assert "first 10 answers" in cli("study", file, "--pause-on-invalid").stderr
    assert len(server.seen) == 10
    resumed = cli("study", file, "--pause-on-invalid")
    assert (resumed.exit_code, len(server.seen)) == (0, 60)


def test_an_agent_that_calls_no_tool_is_named_and_pauses_its_study(server, tmp_path):
    server.script = lambda seen: Say("I pull machine 1.")
    plan = plan_for(server, setups=[{"world": "restless", "task": "train"}])
    (file := tmp_path / "plan.toml").write_text(plan.toml())
    result = cli("study", file, "--pause-on-invalid")
    assert ("They call no tool" in result.stderr, len(server.seen)) == (True, 6)
    assert "They call no tool" in text_of(open_app("play"))


@pytest.mark.full_size
def test_the_app_pauses_there_and_offers_to_go_on(store, server):
    server.script = lambda seen: Say("Hello!")
    create_run(store, SHORT.changed(horizon=20), scripted(server), 0)
    button(open_app("play"), "Resume").click().run()
    wait_until(lambda: not store.run(1).active)
    app = open_app("play")
    assert ("The last was: Hello!" in text_of(app), len(server.seen)) == (True, 10)
    button(app, "Resume").click().run()
    wait_until(lambda: store.run(1).status == "complete")


def test_a_hung_call_shows_its_time_its_attempt_and_the_way_out(store, server, monkeypatch):
    monkeypatch.setattr(caller, "SLOW_S", 0)
    server.script = lambda seen: Raw(503) if len(server.seen) == 1 else server.hang(seen)
    printed = []
    terminal = threading.Thread(target=lambda: printed.append(cli("play", *player_flags(server))))
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # which only the main thread may call
    terminal.start()
    wait_until(lambda: store.all_runs() and store.run(1).waiting)
    app = open_app("play")
    button(app, "Pause").click().run()
    for words in ("Round 1, attempt 2: no answer after", "pause once this call", "Abandon it"):
        assert words in text_of(app)
    store.send(1, "abandon")
    terminal.join()
    assert "attempt 2: no answer after" in printed[0].stderr
    assert "second Ctrl-C" in printed[0].stderr


def test_a_pause_during_a_rate_limit_holds_the_next_attempt_and_keeps_the_wait(store, server):
    server.script = lambda seen: Raw(429, "", {"Retry-After": "50"})
    worker = play(store, create_run(store, SHORT, scripted(server), 0))
    wait_until(lambda: store.run(1).waiting)
    app = open_app("play")
    assert "attempt 1 failed, and the next is in" in text_of(app)
    button(app, "Pause").click().run()
    wait_until(lambda: store.run(1).status == "paused")
    store.send(1, "play")
    wait_until(lambda: store.run(1).waiting)
    worker.stop()
    worker.join()
    assert len(server.seen) == 1


def test_a_run_that_never_got_an_answer_is_not_in_the_review_queue(store, server):
    played(store, scripted(server))
    server.script = lambda seen: Raw(404)
    played(store, scripted(server))
    assert list(open_app("review").dataframe[0].value["Run"]) == [1]


@pytest.mark.full_size
def test_a_key_typed_while_a_study_runs_is_used_only_when_asked_and_forgetting_it_says_so(
    store, server
):
    release = threading.Event()

    def script(seen):
        if seen.provider == "local":
            return release.wait(60) and round_robin(seen)
        return round_robin(seen) if KEY in str(seen.headers) else Raw(401)

    server.script = script
    plan = plan_for(
        server,
        seeds=1,
        players=[player_table(server, provider) for provider in ("local", "anthropic")],
    )
    scheduler = start_study(store, plan, {"anthropic": "an-old-key", server.url(): "local-key"})
    wait_until(lambda: "key was refused" in store.studies.get(plan.id).message)
    app = open_app("study")
    [field] = (box for box in app.text_input if box.label == "Anthropic key")
    calls = len(server.seen)
    field.set_value(KEY).run()
    time.sleep(0.5)
    assert len(server.seen) == calls, "a tab that only shows the study spent its key"
    button(app, "Resume the stopped players").click().run()
    wait_until(lambda: progress_of(store, plan.id).complete == 1)
    forget_key(store, server.url(), "local-key")
    release.set()
    scheduler.join()
    assert "its key was forgotten" in store.run(1).message
    assert "its key was forgotten" in all_text(open_app("study"))
    assert "refused" not in store.studies.get(plan.id).message


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot suspend a process by a signal")
@pytest.mark.full_size
def test_an_answer_that_came_while_the_machine_slept_is_kept(store, server):
    script = (
        f"import {client.__name__} as c; c.TIMEOUT_S = 1; from bandit_core.cli import main; main()"
    )

    def asleep_in_round_2(seen):
        if seen.round == 2:
            process.send_signal(signal.SIGSTOP)
            threading.Timer(1.5, process.send_signal, [signal.SIGCONT]).start()
        return round_robin(seen)

    server.script = asleep_in_round_2
    words = [sys.executable, "-c", script, "play", *player_flags(server), "--horizon=10"]
    process = subprocess.Popen(words, cwd=ROOT, stdout=subprocess.DEVNULL)
    assert (process.wait(60), len(server.seen)) == (0, 1 + 10)  # with the trial for thinking
