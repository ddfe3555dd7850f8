"""What models really send, and how trainers and harnesses really call each library."""

import asyncio
import copy
import re

import gymnasium
import inspect_ai
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from inspect_ai.log import read_eval_log
from ors.client import ORS, AsyncORS

from bandit_core import open_run
from bandit_core.adapters.gym import IDS
from bandit_core.adapters.inspect import regret
from bandit_core.bundle.verify import import_bundle
from bandit_core.errors import InputError
from bandit_core.store import Store
from bandit_core.studies.plan import make_plan
from tests.adapters.doors import by_inspect, by_mcp, by_ors, evaluated, mcp_client, ors_server
from tests.bundles import exported
from tests.playing import run_plan

pytestmark = pytest.mark.usefixtures("undrawn_charts")

TEN = {"horizon": 10}
THREES = ["3", 3.0, " 3 ", "3.0"]
BAD_ARMS = [True, False, 3.5, "3.5", 10, "10", -1.0, "three", "", None, "9" * 5_000]


@pytest.mark.parametrize(
    ("door", "world"),
    [(by_mcp, "clicks"), (by_ors, "clicks"), (by_ors, "restless"), (by_inspect, "clicks")],
)
def test_a_whole_number_plays_however_it_is_written(door, world, store, tmp_path):
    calls = [{"arm": 1, "reason": "null"}, {"arm": True, "round": 1}, {"arm": 1, "round": True}]
    calls += [{"arm": 2, "reason": None, "round": None}, {"arm": "2", "reason": "[]", "round": ""}]
    for three in THREES:  # a repeat of round 3, which plays nothing, and then a pull
        calls += [{"arm": "2", "round": three}, {"arm": three}]
    for arm in BAD_ARMS:  # between good ones, or Inspect's solver would give up
        calls += [{"arm": arm}, {"arm": 0}]
    door({"world": world}, 0, calls, tmp_path)
    assert [move.arm for move in store.moves(1)] == [1, 2, 2, 3, 3, 3, 3, *[0] * len(BAD_ARMS)]
    assert store.run(1).bad_arms == len(BAD_ARMS)
    assert [call.reason for call in store.calls_of(1)[:3]] == ["null", "", "[]"]


def test_an_ors_session_by_index_plays_the_world_that_was_asked(store, tmp_path):
    async def at_once():
        held = AsyncORS(server.url)  # it closes its connection when it is collected
        drift = held.environment("drift")
        async with drift.client, drift.session(split="train", index=1) as session:
            await asyncio.gather(session.get_prompt(), session.call_tool("pull", {"arm": 9}))

    with ors_server(tmp_path) as server, ORS(server.url) as client:
        for world, name in (("clicks", "arm"), ("restless", "machine_id")):
            with client.environment(world).session(split="test", index=7) as session:
                assert session.list_tools()[0].input_schema["required"] == [name]
                session.call_tool("pull", {name: 1})
        asyncio.run(at_once())
        with (
            pytest.raises(Exception, match="Invalid index"),
            client.environment("clicks").session(split="test", index=100) as session,
        ):
            session.call_tool("pull", {"arm": 1})
    found = [(run.setup.world, run.seed, run.rounds, run.status) for run in store.runs()]
    seeds = {"clicks": 7, "restless": 5, "drift": 1_001}
    assert found == [(world, seed, 1, "stopped") for world, seed in seeds.items()]
    assert "Traceback" not in (tmp_path / "ors.log").read_text()


def test_each_argument_of_an_ors_tool_has_a_type_in_every_providers_format(tmp_path):
    with ors_server(tmp_path) as server, ORS(server.url) as client:
        for world in IDS.values():
            for provider in ("google", "openai", "openrouter", "anthropic"):
                tool, *_ = client.environment(world).list_tools(provider)
                fields = (tool.get("parameters") or tool["input_schema"])["properties"]
                types = [field.get("type") for field in fields.values()]
                assert types == ["integer", "string", "integer"]


def scored_again(log):
    again = inspect_ai.score(
        read_eval_log(log.location), regret(), action="overwrite", display="none"
    )
    return again.samples[0].scores["regret"].value


def test_an_inspect_log_is_scored_on_its_own_run_in_any_store(store, tmp_path, monkeypatch):
    log = evaluated(TEN, 0, [2] * 10, tmp_path)
    monkeypatch.setenv("LLM_BANDIT_HOME", str(tmp_path / "other"))
    with open_run("another", 0, **TEN) as run:
        run.pull(5)
    with pytest.raises(InputError, match="has no run with this sample's uid"):
        scored_again(log)
    import_bundle(Store(tmp_path / "other"), exported(store))
    assert scored_again(log) == log.samples[0].scores["regret"].value


def test_an_inspect_log_keeps_its_score_after_its_run_is_resumed(store, tmp_path):
    log = evaluated(TEN, 0, [2] * 3, tmp_path)
    evaluated(TEN | {"resume": True}, 0, [5] * 7, tmp_path)
    assert [run.status for run in store.runs()] == ["complete"]
    assert scored_again(log) == log.samples[0].scores["regret"].value


@pytest.mark.parametrize("at_once", [1, 2])
@pytest.mark.parametrize("begun", [0, 1, 2])
def test_a_resumed_eval_gives_each_epoch_a_run_of_its_own(at_once, begun, store, tmp_path):
    if begun:
        evaluated(TEN, 0, [1] * begun, tmp_path, epochs=begun)
    how = {"epochs": 2, "max_samples": at_once}
    log = evaluated(TEN | {"resume": True}, 0, [2] * 20, tmp_path, **how)
    assert [run.status for run in store.runs()] == ["complete"] * 2
    scores = sorted(sample.scores["regret"].value["regret"] for sample in log.samples)
    assert scores == pytest.approx(sorted(run.regret for run in store.runs()))


@pytest.mark.parametrize("resume", [False, True])
def test_an_epoch_leaves_alone_what_an_earlier_one_gave_up(resume, store, tmp_path):
    study_of(store, seeds=1)
    evaluated(TEN | {"resume": resume}, 0, [2], tmp_path, epochs=2, max_samples=1)
    assert [(run.rounds, bool(run.study)) for run in store.runs()] == [(1, True), (0, False)]


def study_of(store, seeds):
    plan = {"name": "own", "seeds": seeds, "primary": "thompson", "setups": [TEN]}
    run_plan(store, make_plan(plan | {"players": [{"provider": "outside", "model": "agent"}]}))


def episode(env, **how):
    env.reset(**how)
    steps = [env.step(arm) for arm in range(10)]
    return [step[0]["reported"].tolist() for step in steps], [step[1] for step in steps]


def test_a_named_environment_draws_the_episodes_of_an_unnamed_one(store):
    def episodes(name):
        with gymnasium.make("LLMBandit/Clicks-v1", name=name, **TEN) as env:
            played = [episode(env, seed=5), episode(env)]
            env.np_random = np.random.default_rng(8)
            return [*played, episode(env)]

    open_run("agent", 77, **TEN).close()  # a run of no rounds, which is not the draw
    assert episodes("agent") == episodes("agent") == episodes(None)
    seeds = [run.seed for run in store.runs() if run.rounds]
    assert (seeds[:3], len(set(seeds))) == (seeds[3:], 3)


def vector(mode):
    how = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    return gymnasium.make_vec("LLMBandit/Clicks-v1", 2, name="agent", **how, **TEN)


@pytest.mark.parametrize(
    ("mode", "steps"), [(AutoresetMode.SAME_STEP, 20), (AutoresetMode.NEXT_STEP, 22)]
)
@pytest.mark.parametrize("planned", [0, 3])
def test_autoreset_leaves_no_run_that_was_not_played(mode, steps, planned, store):
    if planned:
        study_of(store, planned)
    envs = vector(mode)
    envs.reset()
    for _ in range(steps):
        envs.step(np.array([0, 1]))
    envs.close()
    assert [run.status for run in store.runs()] == ["complete"] * 4
    assert [run.seed for run in store.runs() if run.study] == list(range(planned))


def test_a_named_environment_resumes_only_when_asked(store):
    with gymnasium.make("LLMBandit/Clicks-v1", name="agent", **TEN) as env:
        env.reset(seed=4)
        env.step(0)
        assert env.reset(seed=4)[0]["round"] == 1
        for seed in (4, None):
            assert env.reset(seed=seed, options={"resume": True})[0]["round"] == 2
        with pytest.raises(InputError, match="seed: give a whole number"):
            env.reset(seed=2**40)
    assert len(store.runs()) == 1


def test_an_unstored_environment_can_be_copied_and_makes_no_store(home):
    env = gymnasium.make("LLMBandit/Clicks-v1", **TEN)
    episode(env, seed=1)
    with pytest.raises(InputError, match="The episode is over"):
        copy.deepcopy(env).step(0)
    assert not home.exists()


@pytest.mark.full_size
def test_the_standard_test_is_taken_over_mcp_in_two_sittings(store):
    async def sit(pulls):
        async with mcp_client({"test": True}) as client:
            shown = [(await client.call_tool("observe")).content[0].text]
            while len(shown) <= pulls and "The test is over" not in shown[-1]:
                stated = re.search(r"^Round (\d+)", shown[-1], re.M)  # as a puzzle's is not
                pulled = await client.call_tool("pull", {"arm": 0, "round": stated and stated[1]})
                shown.append(pulled.content[0].text)
            return shown

    first, second = asyncio.run(sit(55)), asyncio.run(sit(2_000))
    assert sum("Your goal is the most clicks" in text for text in second) == 1  # as the games begin
    assert second[0].endswith(first[-1])
    assert len(first) + len(second) - 2 == 1_140
    assert [run.status for run in store.all_runs()] == ["complete"] * 33
