import random
import signal
import threading
import time

import numpy as np
import pytest

from bandit_core.errors import InputError
from bandit_core.models import keys
from bandit_core.play import worker
from bandit_core.play.forget import forget_key
from bandit_core.play.start import create_run, next_seed, play
from bandit_core.policies.comparators import comparators_for
from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from bandit_core.worlds.catalogue import make_setup
from tests.loopback import Raw, Say, choose, round_robin
from tests.playing import (
    KEY,
    SHORT,
    by_the_table,
    calls_of,
    cli_json,
    comparator,
    finish,
    played,
    player_flags,
    scripted,
    spawn,
    wait_until,
)


@pytest.mark.parametrize("id_", comparators_for(SHORT))
def test_a_comparator_played_live_and_resumed_equals_its_baseline(store, id_):
    setup = make_setup({"horizon": 40})
    run_id = create_run(store, setup, comparator(id_), 3)
    worker = play(store, run_id, command="step")
    wait_until(lambda: store.run(run_id).status == "paused")
    store.send(run_id, "stop")
    worker.join()
    run, batch = finish(store, run_id), simulate(id_, setup, (0, 1, 2, 3))
    assert (run.regret, run.reward) == (batch.regret[3, -1], batch.reward[3])


@pytest.mark.full_size
def test_the_fallback_is_uniform_and_moves_no_other_number(store, server):
    setup = make_setup({"horizon": 300})
    server.script = lambda seen: Say("nonsense")
    failing = store.moves(played(store, scripted(server), setup).id)
    assert np.bincount([move.arm for move in failing]) == pytest.approx([30] * 10, abs=17)
    server.script = lambda seen: choose(failing[seen.round - 1].arm)
    copying = store.moves(played(store, scripted(server), setup).id)
    assert [move.reward for move in copying] == [move.reward for move in failing]


def test_pause_step_and_stop(store, server):
    run_id = create_run(store, SHORT, scripted(server), 0)
    worker = play(store, run_id, command="pause")
    for rounds in (1, 2):
        store.send(run_id, "step")
        wait_until(
            lambda n=rounds: (run := store.run(run_id)).rounds == n and run.status == "paused"
        )
    store.send(run_id, "stop")
    store.send(run_id, "play")
    worker.join(10)
    assert (store.run(run_id).status, len(server.seen)) == ("stopped", 2)


@pytest.mark.full_size
def test_a_run_has_one_owner(store, server):
    run_id = create_run(store, SHORT, scripted(server), 0)
    worker = play(store, run_id, command="pause")
    with pytest.raises(InputError, match="already being played"):
        play(Store(), run_id)
    other = spawn("resume", run_id)
    assert (other.wait(), b"already being played" in other.communicate()[1]) == (2, True)
    store.send(run_id, "play")
    worker.join(10)
    assert len(server.seen) == 10


def test_retry_after_is_waited_out(store, server):
    times = []

    def script(seen):
        times.append(time.monotonic())
        return Raw(429, "", {"Retry-After": "0.3"}) if len(times) == 1 else round_robin(seen)

    server.script = script
    assert played(store, scripted(server)).status == "complete"
    assert times[1] - times[0] >= 0.3


def test_forgetting_a_key_stops_its_worker_and_keeps_the_call_in_flight(
    store, server, system_keyring, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    keys.remember("openai", KEY)
    release = threading.Event()
    server.script = lambda seen: release.wait(30) and round_robin(seen)
    worker = play(store, create_run(store, SHORT, scripted(server, "openai"), 0, KEY), KEY)
    wait_until(lambda: server.seen)
    forget_key(store, "openai", KEY)
    release.set()
    worker.join(10)
    run = store.run(worker.run_id)
    assert (run.status, run.rounds, len(server.seen)) == ("stopped", 1, 1)
    assert (keys.find_key("openai"), system_keyring) == ("", {})


def test_the_next_seed_is_the_first_this_player_has_not_played(store):
    for seed in (0, 1, 3):
        played(store, comparator("ucb1"), seed=seed)
    assert next_seed(store, SHORT, comparator("ucb1")) == 2
    assert next_seed(store, SHORT, comparator("greedy")) == 0


@pytest.mark.full_size
def test_a_killed_run_shows_as_stopped_and_resumes_to_the_same_result(store, server):
    setup, chance = make_setup({"horizon": 150}), random.Random(0)
    server.script = by_the_table
    unbroken = played(store, scripted(server), setup)
    server.seen.clear()
    run_id = create_run(store, setup, scripted(server), 0)
    for kills in range(1, 6):
        process, target = spawn("resume", run_id), len(server.seen) + chance.randint(1, 8)
        wait_until(lambda n=target: len(server.seen) >= n)
        time.sleep(chance.random() / 200)  # lands anywhere in a call or its commit
        process.kill()
        process.communicate()
        run = store.run(run_id)
        assert run.status == "stopped"
        assert run.rounds == run.calls >= len(server.seen) - kills
    assert cli_json("resume", run_id)["regret"] == unbroken.regret
    assert store.moves(run_id) == store.moves(unbroken.id)
    prompts = [[call.prompt for call in calls_of(store, r)] for r in (run, unbroken)]
    assert prompts[0] == prompts[1]
    assert len(server.seen) <= 150 + 5


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="Windows cannot send one process Ctrl-C")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.full_size
def test_ctrl_c_keeps_the_call_in_flight(store, server, sent):
    release = threading.Event()
    server.script = lambda seen: (not server.seen[1:] or release.wait(30)) and round_robin(seen)
    process = spawn("play", *player_flags(server))
    wait_until(lambda: server.seen[1:])  # past the trial for thinking
    process.send_signal(sent)
    wait_until(lambda: store.run(1).command == "stop")
    release.set()
    process.communicate()
    assert (process.returncode, store.run(1).rounds, len(server.seen)) == (1, 1, 2)


def test_a_run_that_its_program_leaves_is_not_said_to_be_stopped_on_request(store, monkeypatch):
    run_id = create_run(store, SHORT, comparator("ucb1"), 0)
    paused = play(store, run_id, command="pause")
    with monkeypatch.context() as patched:  # or it would wait for what other tests left playing
        patched.setattr(threading, "enumerate", lambda: [paused])
        worker._let_calls_land()
    assert store.run(run_id).message == "The program that was playing this run ended."
