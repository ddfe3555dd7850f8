import json
import random
import threading
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bandit_core.analysis.intervals import holm
from bandit_core.analysis.verdicts.design import Design
from bandit_core.analysis.verdicts.planned import judge_study
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.errors import InputError
from bandit_core.play.calling.account_pace import Pace
from bandit_core.players import make_player
from bandit_core.store import Store
from bandit_core.studies.progress import progress_of
from bandit_core.studies.schedule import start_study
from bandit_core.worlds.game import Game
from bandit_core.worlds.streams import Stream
from tests.loopback import DROP, Raw, Seen, choose, round_robin
from tests.playing import (
    KEY,
    SHORT,
    by_the_table,
    cli_json,
    plan_for,
    player_table,
    round_prompt,
    run_plan,
    spawn,
    wait_until,
)
from tests.records import PLAYER, make_run


def undisturbed(player, setup, seed):
    """The moves that `by_the_table` makes, worked out with no server, worker or store."""
    game = Game(setup, [seed], shuffle_labels=True)
    [fallback] = Stream("fallback", [seed]).integers(setup.arms, setup.horizon)
    while not game.over:
        asked = {"model": player.model, "messages": [{"content": round_prompt(game.observe())}]}
        text = by_the_table(Seen("local", {}, asked)).text
        arm = None if text == "nonsense" else json.loads(text)["arm"]
        if arm in range(setup.arms):
            yield game.move(arm)
        else:
            why = "malformed" if arm is None else "out_of_range"
            yield game.move(int(fallback[game.played]), why)


@pytest.mark.parametrize("horizon", [20, pytest.param(200, marks=pytest.mark.validation)])
@pytest.mark.full_size
def test_a_troubled_study_killed_twice_equals_an_undisturbed_one(
    store, server, tmp_path, monkeypatch, horizon
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    players = [player_table(server), player_table(server, "anthropic")]
    plan = plan_for(server, seeds=20, players=players, setups=[{"horizon": horizon}], budget_usd=50)
    (file := tmp_path / "plan.toml").write_text(plan.toml())
    study = plan.id
    chance, troubles = random.Random(0), [Raw(500), DROP]
    server.script = lambda seen: (
        chance.choice(troubles) if chance.random() < 0.05 else by_the_table(seen)
    )
    for calls in (5 * horizon, 10 * horizon):
        process = spawn("study", file, "--workers", 8)
        wait_until(lambda n=calls: len(server.seen) > n, 300)
        process.kill()
        process.communicate()
        assert progress_of(store, study).status == "stopped"
    # The pace that a refusal teaches depends on when it comes, and `test_pace.py` has a clock.
    monkeypatch.setattr(Pace, "_slow_down", lambda *_: None)
    troubles.append(Raw(429, "", {"Retry-After": "0"}))
    found = cli_json("study", file, "--workers", 8)
    assert (found["study"], found["status"]) == (study, "complete")
    assert [run["status"] for run in found["runs"]] == ["complete"] * 40
    assert found["spent_usd"] == pytest.approx(20 * horizon * 410e-6)
    for run in store.runs():
        assert store.moves(run.id) == list(undisturbed(run.player, run.setup, run.seed))
    assert len(server.seen) > 41.5 * horizon  # 40 runs, and the failed calls again


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    prices=st.lists(st.floats(0.1, 50), min_size=2, max_size=2),
    steps=st.lists(
        st.tuples(st.integers(1, 8), st.floats(0, 0.4), st.integers(0, 30)), min_size=1, max_size=3
    ),
    chance=st.randoms(use_true_random=True),
)
@pytest.mark.full_size
def test_the_cap_is_never_passed(server, prices, steps, chance):
    """The server keeps its own bill, which includes the calls whose replies it drops."""
    server.seen.clear()
    server.script = lambda seen: DROP if chance.random() < 0.1 else round_robin(seen)
    players = [
        player_table(
            server, model=str(index), max_tokens=20, input_price=price, output_price=5 * price
        )
        for index, price in enumerate(prices)
    ]
    cap_usd = max_calls = 0
    with TemporaryDirectory() as folder:
        for workers, more_usd, more_calls in steps:
            cap_usd, max_calls = cap_usd + more_usd, max_calls + more_calls
            plan = plan_for(server, players=players, budget_usd=cap_usd, max_calls=max_calls)
            progress = run_plan(store := Store(Path(folder)), plan, workers)
            store.db.close()
            billed = sum(prices[int(seen.body["model"])] * 500e-6 for seen in server.seen)
            assert billed <= cap_usd
            assert len(server.seen) <= max_calls
            assert "raise the cap" in progress.study.message


@pytest.mark.full_size
def test_a_killed_call_keeps_its_place_in_the_cap(store, server, tmp_path):
    release = threading.Event()
    server.script = lambda seen: release.wait(60) and round_robin(seen)
    (file := tmp_path / "plan.toml").write_text(plan_for(server, max_calls=7).toml())
    process = spawn("study", file, "--workers", 3)
    wait_until(lambda: len(server.seen) == 3)
    process.kill()
    process.communicate()
    release.set()
    found = cli_json("study", file, exit_code=1)
    assert (len(server.seen), sum(run["rounds"] for run in found["runs"])) == (7, 4)


def test_a_dropped_call_shows_beside_what_was_spent(store, server):
    server.script = lambda seen: DROP if len(server.seen) == 3 else round_robin(seen)
    progress = run_plan(
        store, plan_for(server, seeds=1, players=[player_table(server, "anthropic")])
    )
    assert progress.unsure_usd > 4096 * 5e-6  # its longest answer, at $5 a million
    assert progress.figures()["Calls made"] == "11"


def test_a_raised_cap_is_recorded_and_nothing_is_paid_twice(store, server):
    plan = plan_for(server, players=[player_table(server, "anthropic")], budget_usd=0.035)
    first = run_plan(store, plan, workers=4)
    assert (first.status, len(server.seen) > 10) == ("stopped", True)
    second = run_plan(store, plan.with_caps(1, None))
    assert (second.study.id, second.status, len(server.seen)) == (first.study.id, "complete", 50)
    assert [cap.budget_usd for cap in second.study.caps] == [0.035, 1]


def test_one_players_failure_does_not_stop_the_others(store, server):
    server.script = lambda seen: Raw(404) if seen.body["model"] == "gone" else round_robin(seen)
    progress = run_plan(
        store, plan_for(server, players=[player_table(server, model="gone"), player_table(server)])
    )
    assert (progress.status, progress.complete, len(server.seen)) == ("stopped", 5, 51)
    assert "gone" in progress.study.message
    assert "not started on seeds 1, 2, 3, 4" in " ".join(progress.result().missing)


def test_a_fast_player_waits_for_a_slow_one_and_a_pause_resumes(store, server):
    release = threading.Event()
    server.script = lambda seen: (
        (seen.provider == "local" or release.wait(60)) and round_robin(seen)
    )
    plan = plan_for(server, players=[player_table(server), player_table(server, "openai")])
    scheduler = start_study(store, plan, {"openai": KEY}, workers=2)
    wait_until(lambda: len(server.seen) >= 22 and progress_of(store, scheduler.study).complete == 2)
    with pytest.raises(InputError, match="already being played"):
        start_study(store, plan.with_caps(None, 1), {"openai": KEY})
    assert progress_of(store, scheduler.study).budget.max_calls is None
    scheduler.pause()
    time.sleep(0.5)  # for the scheduler to pass it on
    release.set()
    scheduler.join(30)
    paused = progress_of(store, scheduler.study)
    assert (paused.status, Counter(run.seed for run in paused.runs)) == ("paused", {0: 2, 1: 2})
    assert (run_plan(store, plan).status, len(server.seen)) == ("complete", 100)


def test_labels_are_shuffled_by_seed_unless_the_plan_says_otherwise(store, server):
    server.script = lambda seen: choose(5)
    shuffled = run_plan(store, plan_for(server, seeds=8), workers=8).runs
    plain = run_plan(store, plan_for(server, shuffle_labels=False), workers=8).runs
    assert {run.regret for run in plain} == {0}
    assert len({round(run.regret, 6) for run in shuffled}) > 3
    # The luck follows the arm: a shuffled run pays what that arm pays under its own label.
    for run in shuffled:
        episode = SHORT.episode([run.seed])
        arms = [
            a for a, rate in enumerate(SHORT.rates) if abs(10 * (0.55 - rate) - run.regret) < 1e-9
        ]
        paid = [move.reward for move in store.moves(run.id)]
        assert paid in [(episode.luck[0, :, arm] < SHORT.rates[arm]).tolist() for arm in arms]


def test_each_prompt_variant_is_its_own_group(store, server):
    prompts = [{}, {"reason_first": True}, {"hide_pending": True}, {"system_prompt": "Mine."}]
    progress = run_plan(store, plan_for(server, seeds=1, prompts=prompts))
    standard, reversed_, hidden, own = (seen.body for seen in server.seen[::10])
    assert len(set(progress.result().names.values())) == 4
    for body, order in ((standard, ["arm", "reason"]), (reversed_, ["reason", "arm"])):
        assert list(body["response_format"]["json_schema"]["schema"]["properties"]) == order
        assert f'JSON: {{"{order[0]}"' in body["messages"][0]["content"]
    assert "pending" in json.dumps(standard)
    assert "pending" not in json.dumps(hidden)
    assert own["messages"][0]["content"] == "Mine."


def test_holm_on_a_textbook_case():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_the_verdict_ignores_review_pairs_models_by_seed_and_is_corrected(store):
    other, absent = (make_player("local", name, PLAYER.base_url) for name in ("other", "absent"))
    gaps = [1.0, 1.5, 0.2, 2.0, 0.6]  # t = 3.3 on 4 degrees of freedom, so p = 0.03
    runs = [make_run(seed, seed, regret=10.0 * seed, decision="rejected") for seed in range(6)]
    runs += [make_run(9 + s, s, player=other, regret=10 * s + gap) for s, gap in enumerate(gaps)]
    runs.append(replace(make_run(20, 5, player=other), status="stopped", rounds=3, message="Oops."))
    names = {player: player.model for player in (PLAYER, other, absent)}
    design = Design(
        tuple((name, SHORT) for name in names), range(6), "ucb1", names, {SHORT: "short"}
    )
    result = judge_study(store, design, RULES[1], runs)
    assert [len(group.runs) for group in result.groups] == [6, 5, 0]
    assert (len(result.comparisons), len(result.rejected)) == (6, 6)
    duel = result.comparisons[3]
    assert duel.paired.differences == pytest.approx([-gap for gap in gaps])
    assert (duel.paired.verdict, duel.verdict) == ("beats", "open")
    assert duel.paired.p_value == pytest.approx(0.029, abs=0.001)
    assert "seed 5: stopped after 3 of 10 rounds. Oops." in result.missing[0]
