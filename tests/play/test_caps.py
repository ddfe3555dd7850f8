"""A cap is a promise, held to the bill that the server keeps."""

import json
import random
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bandit_core.errors import InputError
from bandit_core.models import client
from bandit_core.models.prices import cap_dollars
from bandit_core.play.caps import NO_CAP, cap_of
from bandit_core.play.start import create_run, play
from bandit_core.players import make_player
from bandit_core.store import Store
from bandit_core.studies.progress import progress_of
from bandit_core.studies.registered import current_cap
from bandit_core.studies.schedule import start_study
from tests.habits import cap_of as token_cap
from tests.habits import form, refuse
from tests.loopback import DROP, Raw, choose, local_reply, round_robin
from tests.pages import button, open_app, text_of
from tests.playing import (
    SHORT,
    cli,
    cli_json,
    finish,
    plan_for,
    played,
    player_flags,
    player_table,
    run_plan,
    scripted,
    spawn,
    wait_until,
)

PRICES = {"input_price": 10, "output_price": 50, "max_tokens": 200}
USAGES = {
    "whole": lambda sent, thought: {"prompt_tokens": sent, "completion_tokens": 20 + thought},
    "thinking only in the total": lambda sent, thought: {
        "prompt_tokens": sent,
        "completion_tokens": 20,
        "total_tokens": sent + 20 + thought,
    },
    "no output": lambda sent, thought: {"prompt_tokens": sent},
    "only a total": lambda sent, thought: {"total_tokens": sent + 20 + thought},
    "zeros": lambda sent, thought: {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
    "none": lambda sent, thought: None,
}
TROUBLES = ["504", "500", "dropped", "timeout", "error in a 200"]


class Biller:
    """It refuses a schema, so there are trials. It bills all else, answered or not."""

    def __init__(self, server, acts=("whole",), seed=0):
        self.server, self.acts, self.chance, self.bills = server, acts, random.Random(seed), []
        server.script = self

    def __call__(self, seen):
        if form(seen.body) == "json_schema":
            return refuse("No schema")
        sent, thought = len(json.dumps(seen.body)) // 2, token_cap(seen.body) - 20
        self.bills.append((10 * sent + 50 * (20 + thought)) / 1e6)
        act = self.chance.choice(self.acts)
        if act in USAGES:
            return Raw(200, local_reply(choose(0)) | {"usage": USAGES[act](sent, thought)})
        if act == "timeout":
            self.server.closed.wait(0.4)
        failed = {"504": Raw(504), "500": Raw(500), "error in a 200": refuse("Oops", 200)}
        return failed.get(act, DROP)

    @property
    def billed(self):
        return sum(self.bills)


def kill_after(server, calls, *words):
    target, process = len(server.seen) + calls, spawn(*words)
    wait_until(lambda: len(server.seen) >= target or process.poll() is not None)
    process.kill()
    process.communicate()


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    acts=st.lists(st.sampled_from([*USAGES, *TROUBLES]), min_size=2, max_size=6),
    steps=st.lists(
        st.tuples(st.floats(0.05, 0.6), st.sampled_from(["two tabs", "two tabs", "kill"])),
        min_size=1,
        max_size=3,
    ),
    seed=st.integers(0, 999),
)
@pytest.mark.full_size
def test_the_servers_bill_never_passes_a_studys_cap(
    server, tmp_path, monkeypatch, acts, steps, seed
):
    monkeypatch.setattr(client, "TIMEOUT_S", 0.25)
    monkeypatch.setenv("LLM_BANDIT_HOME", home := mkdtemp(dir=tmp_path))
    biller, tabs, cap = Biller(server, ["whole", *acts], seed), [Store(), Store()], 0
    for more, how in steps:
        cap += more
        plan = plan_for(server, seeds=8, players=[player_table(server, **PRICES)], budget_usd=cap)
        if how == "kill":
            (file := Path(home, "plan.toml")).write_text(plan.toml())
            kill_after(server, 9, "study", file, "--workers", 8)
        else:
            first = start_study(tabs[0], plan, {}, 8, current_cap(tabs[0], plan))
            with suppress(InputError):  # a second tab, which knows of no cap at all
                start_study(tabs[1], plan.with_caps(None, None), {}, 8).join()
            first.join()
        assert 0 < biller.billed <= cap
        assert progress_of(tabs[1], plan.id).budget.cap_usd == cap


@pytest.mark.parametrize("act", [*USAGES, "504", "dropped", "kill"])
@pytest.mark.full_size
def test_a_cap_that_is_set_later_counts_all_that_may_have_been_billed(store, server, act):
    biller = Biller(server, ["whole"] if act == "kill" else ["whole", "whole", act])
    run_id = create_run(
        store, SHORT.changed(horizon=200), scripted(server, **PRICES), 0, cap_usd=NO_CAP
    )
    if act == "kill":

        def hang_on_every_fourth_bill(seen):
            reply = biller(seen)
            return (
                server.hang(seen) if reply.status == 200 and len(biller.bills) % 4 == 0 else reply
            )

        server.script = hang_on_every_fourth_bill
        for bills in (4, 8, 12):
            process = spawn("resume", run_id)
            wait_until(lambda n=bills: len(biller.bills) == n)
            process.kill()
            process.communicate()
    else:
        server.script = lambda seen: Raw(401) if len(biller.bills) == 12 else biller(seen)
        finish(store, run_id)
    server.script, biller.acts, cap = biller, ["whole"], 0.9
    stopped = cli("resume", run_id, "--budget-usd", cap)
    assert "The cap was changed from none to $0.90" in stopped.stderr
    assert "raise the cap" in stopped.stderr
    assert len(biller.bills) > 12
    assert biller.billed <= cap


def test_thinking_that_only_the_total_counts_is_in_the_cost(store, server):
    biller = Biller(server, ["thinking only in the total"])
    assert played(store, scripted(server, **PRICES)).cost_usd == pytest.approx(biller.billed)


def reporting(server, **usage):
    reply = local_reply(choose(0))
    reply["usage"] |= usage
    server.script = lambda seen: Raw(200, reply)


def test_the_cost_that_a_server_reports_is_used_and_the_cap_learns_from_it(store, server):
    reporting(server, cost=0.001, is_byok=True, cost_details={"upstream_inference_cost": 0.099})
    run_id = create_run(store, SHORT, scripted(server, **PRICES), 0, cap_usd=1.45)
    run = finish(store, run_id)  # listed at $0.005 a call, with a worst case of $0.03
    assert (run.status, run.cost_usd) == ("stopped", pytest.approx(0.1 * run.calls))
    assert 0 < run.cost_usd <= 1.45


def test_a_free_server_that_reports_a_cost_is_then_capped_as_a_dear_one(store, server):
    reporting(server, cost=0.01)
    named = make_player("ollama", "scripted", server.url())
    run = finish(store, create_run(store, SHORT, named, 0, cap_usd=0.05))
    assert (run.calls, "$0.0100 of the $0.05 cap is spent" in run.message) == (1, True)
    assert played(store, named).cost_usd == pytest.approx(0.1)


def test_a_capped_run_stops_once_thinking_is_seen_to_have_no_bound(store, server):
    reporting(server, total_tokens=2_400)
    run = finish(store, create_run(store, SHORT, scripted(server, **PRICES), 0, cap_usd=9))
    assert (run.calls, "far more tokens" in run.message) == (1, True)


def test_a_refused_resume_changes_no_cap(store, server):
    run_id = create_run(store, SHORT, scripted(server, **PRICES), 0, cap_usd=1)
    worker = play(store, run_id, command="pause")
    assert "already being played" in cli("resume", run_id, "--budget-usd", 5).stderr
    worker.stop()
    worker.join()
    with pytest.raises(InputError, match="changed elsewhere"):
        play(store, run_id, cap_change=(0.5, 5))
    assert (cap_of(store, store.run(run_id)), store.run(run_id).status) == (1, "stopped")


def test_a_tab_changes_a_studys_cap_only_where_one_is_typed(store, server):
    study = run_plan(store, plan_for(server, max_calls=5)).study.id
    one, other = open_app("study"), open_app("study")
    calls = next(field for field in one.text_input if field.label == "Cap (calls)")
    calls.set_value("7")
    button(one, "Resume").click().run()
    wait_until(lambda: not store.studies.get(study).active)
    button(other, "Resume").click().run()
    wait_until(lambda: not store.studies.get(study).active)
    assert ([cap.max_calls for cap in store.studies.get(study).caps], len(server.seen)) == (
        [5, 7],
        7,
    )


def test_building_an_equal_plan_does_not_resume_its_study(store, server):
    plan = plan_for(server, name="my-study", seeds=20, primary="thompson", max_calls=5)
    run_plan(store, plan)
    app = open_app("study", study="new")
    app.session_state["planned setups"] = {"a set-up": SHORT.record()}
    app.session_state["planned players"] = {"a player": player_table(server)}
    assert "This plan is a study already" in text_of(app.run())
    assert "Freeze and start" not in [widget.label for widget in app.button]


def test_a_plan_file_that_changes_a_cap_names_both_amounts(server, tmp_path):
    for cap in (5, 6):
        (file := tmp_path / "plan.toml").write_text(plan_for(server, max_calls=cap).toml())
        result = cli("study", file)
    assert "changed the study's cap from 5 calls to 6 calls" in result.stderr
    assert "All 6 calls that the cap allows have been made" in result.stderr


def test_an_unedited_plan_file_keeps_the_cap_that_was_set_on_the_page(store, server, tmp_path):
    server.script = lambda seen: Raw(402)
    plan = plan_for(server, max_calls=40)
    (file := tmp_path / "plan.toml").write_text(plan.toml())
    cli("study", file)
    server.script = round_robin
    run_plan(store, plan.with_caps(None, 8))
    assert ("keeps its caps" in cli("study", file).stderr, len(server.seen)) == (True, 8)
    for edited, billed in ((12, 12), (40, 40)):
        file.write_text(plan.with_caps(None, edited).toml())
        cli("study", file)
        assert len(server.seen) == billed


@pytest.mark.full_size
def test_near_its_cap_a_study_goes_on_with_fewer_workers_and_says_why_it_stops(store, server):
    gate = threading.Event()
    server.script = lambda seen: gate.wait(0.02) or round_robin(seen)
    players = [
        player_table(server, "anthropic"),
        player_table(server, **PRICES | {"max_tokens": 20}),
    ]
    players[1] |= {"input_price": 0.1, "output_price": 0.1}
    progress = run_plan(store, plan_for(server, seeds=8, players=players, budget_usd=0.05), 8)
    dear, cheap = (
        [run for run in progress.runs if run.player.provider == player["provider"]]
        for player in players
    )
    left = 0.05 - progress.spent_usd
    assert 0.0205 - 0.0034 < left < 0.0205 + 0.004  # one longest answer at $5 a million, roughly
    assert ([run.status for run in cheap], sum(run.calls for run in dear) > 50) == (
        ["complete"] * 8,
        True,
    )
    for words in ("pass the study's cap", "token cap of 4,096"):
        assert words in progress.study.message


def test_trial_calls_are_inside_the_cap(server):
    biller = Biller(server)
    prices = [f"--{name.replace('_', '-')}={value}" for name, value in PRICES.items()]
    found = cli_json("play", *player_flags(server), *prices, "--budget-usd", 0.05, exit_code=1)
    assert (found["rounds"], found["cost_usd"]) == (0, pytest.approx(biller.billed))
    assert 0 < biller.billed <= 0.05


def test_a_cap_is_shown_as_it_was_typed():
    assert list(map(cap_dollars, [0.06, 0.125, 5, 1_200])) == [
        "$0.06",
        "$0.125",
        "$5.00",
        "$1,200.00",
    ]
