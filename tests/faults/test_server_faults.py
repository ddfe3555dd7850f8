import signal
import sys

import pytest

from bandit_core.models import client
from bandit_core.play.calling import retries
from bandit_core.play.start import create_run, play
from tests.loopback import DROP, Endless, round_robin
from tests.playing import (
    KEY,
    SHORT,
    finish,
    plan_for,
    played,
    player_flags,
    run_plan,
    scripted,
    spawn,
    wait_until,
)


@pytest.mark.parametrize("trickles", [False, True])
@pytest.mark.full_size
def test_a_server_that_hangs_stops_the_run_unscored(store, server, provider, trickles, monkeypatch):
    stuck = (lambda seen: Endless(b" ", pause_s=0.02)) if trickles else server.hang

    def script(seen):
        if seen.round == 3:
            monkeypatch.setattr(client, "TIMEOUT_S", 0.1)  # from the next call on
        return stuck(seen) if seen.round == 4 else round_robin(seen)

    monkeypatch.setattr(retries, "ATTEMPTS", 2)
    server.script = script
    run = played(store, scripted(server, provider))
    assert (run.status, run.rounds, run.invalid) == ("stopped", 3, 0)
    assert "did not answer" in run.message
    assert [call.outcome for call in store.calls_of(run.id)] == ["valid"] * 3 + ["failed"] * 2
    server.script = round_robin
    monkeypatch.setattr(client, "TIMEOUT_S", 600)
    assert finish(store, run.id).status == "complete"


def test_a_stop_waits_for_the_call_until_it_is_abandoned(store, server):
    server.script = server.hang
    run_id = create_run(store, SHORT, scripted(server, "anthropic"), 0, KEY, cap_usd=1)
    playing = play(store, run_id, KEY)
    wait_until(lambda: server.seen)
    store.send(run_id, "stop")
    playing.join(0.6)
    assert playing.is_alive()
    for command in ("abandon", "play", "stop"):  # and nothing takes that back
        store.send(run_id, command)
    playing.join(30)
    run, [call] = store.run(run_id), store.calls_of(run_id)
    assert (run.status, run.rounds, call.outcome, call.cost_usd) == ("stopped", 0, "failed", None)
    assert store.budgets.get(run.budget).held_usd > 0  # it may be billed


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send one process Ctrl-C")
@pytest.mark.parametrize("command", ["play", "study"])
@pytest.mark.full_size
def test_a_second_ctrl_c_abandons_a_call_that_hangs(store, server, tmp_path, command):
    server.script = server.hang
    (plan := tmp_path / "plan.toml").write_text(plan_for(server).toml())
    process = spawn(command, *([plan] if command == "study" else player_flags(server)))
    wait_until(lambda: server.seen)
    process.send_signal(signal.SIGINT)
    wait_until(lambda: store.run(1).stopping)
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=30)
    assert (process.returncode, b"Traceback" in err) == (1, False)
    assert "abandoned" in store.calls_of(1)[0].error


def test_a_study_outlasts_a_restart_of_the_models_server(store, server):
    server.script = lambda seen: DROP if 5 <= len(server.seen) < 14 else round_robin(seen)
    progress = run_plan(store, plan_for(server, seeds=2))
    assert [(run.status, run.invalid) for run in progress.runs] == [("complete", 0)] * 2
    assert len(server.seen) == 20 + 9
