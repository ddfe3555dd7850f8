"""The Python door, and what the rest of the product makes of an outside agent's runs."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bandit_core import open_run, rounds
from bandit_core.adapters.opening import agent_named, enter
from bandit_core.analysis.measures import measures
from bandit_core.bundle.export import report_of
from bandit_core.bundle.verify import import_bundle, verify
from bandit_core.errors import InputError
from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from bandit_core.studies.plan import make_plan
from bandit_core.studies.progress import progress_of
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import edited, exported, files_of, rehashed
from tests.pages import all_text, open_app, text_of
from tests.playing import ROOT, cli, plan_for, played, run_plan, scripted

pytestmark = pytest.mark.usefixtures("undrawn_charts")

HOSTILE = "=![x](http://127.0.0.1:1/x) <b>"


def finish(name="agent", seed=None, **setup):
    with open_run(name, seed, **{"horizon": 10} | setup) as run:
        while not run.over:
            run.pull(np.int64(run.seen.round % 10), HOSTILE, output_tokens=3, cost_usd=0.5)
    return run


def test_it_is_given_no_latency_since_the_app_cannot_time_its_calls(store):
    assert measures([store.run(finish().id)])["latency_s"] is None


def test_it_reads_the_prompt_that_a_model_gets(store, server):
    played(store, scripted(server))
    with open_run("agent", 0, horizon=10) as run:
        for seen in server.seen:
            assert [run.system_prompt, run.prompt] == [
                message["content"] for message in seen.messages
            ]
            run.pull(seen.round - 1)
    assert store.moves(run.id) == store.moves(1)


def test_it_plays_a_comparators_moves_to_a_comparators_regret_in_any_world(store):
    fields = {"world": "drift", "delay": "geometric", "feedback": "clicks", "horizon": 40}
    theirs = simulate("thompson", make_setup(fields), [3])
    with open_run("agent", 3, shuffle_labels=False, **fields) as run:
        for arm in theirs.choices[0]:
            run.pull(arm)
    assert store.run(run.id).regret == pytest.approx(theirs.regret[0, -1])


def test_an_exception_or_a_kill_leaves_a_run_that_opens_again_at_its_round(store):
    with pytest.raises(ZeroDivisionError), open_run("agent", 2, horizon=10) as run:
        run.pull(1 / run.pull(1))
    code = "r = open_run('agent', horizon=10); r.pull(2); os.kill(os.getpid(), 9)"
    subprocess.run(
        [sys.executable, "-c", f"import os; from bandit_core import *; {code}"], cwd=ROOT
    )
    assert store.run(run.id).abandoned
    assert "its own program" in cli("resume", run.id).stderr
    with open_run("agent", 2, horizon=10) as again:
        assert (again.id, again.seen.round) == (run.id, 3)
        with pytest.raises(InputError, match="is being played"):
            open_run("agent", 2, horizon=10)


@pytest.mark.parametrize("arm", [-1, 10, 1.5, "1", None, True])
def test_a_bad_arm_plays_nothing_and_is_counted(store, arm):
    with open_run("agent", horizon=10) as run, pytest.raises(InputError, match="from 0 to 9"):
        run.pull(arm)
    assert (store.run(1).rounds, store.run(1).bad_arms, run.seen.round) == (0, 1, 1)


def test_a_repeated_request_and_a_pull_after_the_end_play_nothing(store):
    with open_run("agent", horizon=10) as run, ThreadPoolExecutor(8) as pool:
        for round_ in range(1, 11):
            list(pool.map(lambda n: run.pull(3, round=n), [round_] * 8))
        for more in ({}, {"round": 4}, {"round": 11}):
            with pytest.raises(InputError, match="The episode is over"):
                run.pull(2, **more)
    assert [move.arm for move in store.moves(1)] == [3] * 10


def test_a_name_and_a_reason_have_limits_and_a_refusal_plays_nothing(store):
    for name in ("", "x" * 101, "two\nlines"):
        with pytest.raises(InputError, match="name: an agent's name is one line of 1 to 100"):
            open_run(name)
    with open_run("agent", horizon=10) as run:
        for reason in ("x" * 2_001, "\ud800"):
            with pytest.raises(InputError, match="reason"):
                run.pull(0, reason)
        assert (run.seen.round, store.run(1).rounds) == (1, 0)


@pytest.mark.full_size
def test_it_is_marked_everywhere_and_abandoning_cannot_pass_unseen(store, tmp_path):
    store.review(finish(HOSTILE).id, "accepted")
    with open_run(HOSTILE, 1, horizon=10) as run:
        run.pull(0, HOSTILE)
        for page in ("play", "present"):
            app = open_app(page)
            assert "outside agent" in app.selectbox[0].options[0]
            assert "An outside agent&#x27;s choice" in all_text(app)
            assert "Pause" not in [widget.label for widget in app.button]
    assert (store.run(1).tokens, store.run(1).cost_usd, store.run(2).cost_usd) == (30, 5, None)
    told = [all_text(open_app("compare")), cli("compare", "--horizon", 10).stdout]
    for text in [*told, report_of(store)["report.html"].decode()]:
        assert "It abandoned 1 of these 2 runs" in text
        assert "cannot see inside it" in text
    for page in ("review", "diagnose", "audit", "compare"):
        app = open_app(page)
        assert HOSTILE not in text_of(app) + str(
            [element.value for element in (*app.markdown, *app.caption)]
        )
    files = files_of(bundle := exported(store))
    assert all("outside agent" in files[table] for table in ("runs.csv", "comparisons.csv"))
    assert rounds().outside_agent.all()
    assert import_bundle(Store(tmp_path / "other"), bundle).added == 2
    with pytest.raises(InputError, match="call 1: the arm is 2"):
        verify(rehashed(edited(bundle, "calls.jsonl", '"arm":1', '"arm":2')))


@pytest.mark.full_size
def test_a_study_fixes_its_seeds_and_shows_them_as_missing_until_played(store, server):
    players = [
        {"provider": "outside", "model": "agent"},
        {"provider": "comparator", "model": "greedy"},
    ]
    progress = run_plan(store, plan_for(server, players=players, first_seed=7))
    assert (progress.complete, "waits for 5 runs" in progress.awaited) == (5, True)
    assert "not started on seeds 7, 8, 9, 10, 11" in progress.result().missing[0]
    open_run("agent", 9, horizon=10).close()
    assert progress_of(store, progress.study.id).result().groups[0].left_out["abandoned"] == 1
    runs = [store.run(finish().id) for _ in range(6)]
    assert [(run.seed, bool(run.study)) for run in runs] == [
        *((seed, True) for seed in (9, 7, 8, 10, 11)),
        (0, False),
    ]
    assert progress_of(store, progress.study.id).status == "complete"
    assert verify(exported(store)).runs == 11


@pytest.mark.parametrize(("door", "library"), [("mcp", "mcp"), ("ors", "ors")])
def test_a_missing_extra_gets_its_install_command(door, library, monkeypatch):
    monkeypatch.delitem(sys.modules, f"bandit_core.adapters.{door}", raising=False)
    monkeypatch.delattr(f"bandit_core.adapters.{door}", raising=False)
    for name in [library, *(module for module in sys.modules if module.startswith(f"{library}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    result = cli("serve", door, "--name", "agent")
    assert (result.exit_code, f'pip install ".[{door}]"' in result.stderr) == (2, True)


def test_a_repeated_request_gets_the_same_reward():
    with open_run("agent", horizon=10, rates=[1, 0], delay="instant") as run:
        assert [run.pull(0, round=1) for _ in range(2)] == [1, 1]


def test_a_studys_seed_is_not_begun_again_outside_it(store):
    plan = {"name": "own", "seeds": 1, "primary": "thompson", "setups": [{"horizon": 10}]}
    run_plan(store, make_plan(plan | {"players": [{"provider": "outside", "model": "agent"}]}))
    with open_run("agent", 0, horizon=10) as run:
        run.pull(0)
    with pytest.raises(InputError, match="A study waits for seed 0, which run 1 began"):
        enter(agent_named("agent"), make_setup({"horizon": 10}), 0, resume=False)
