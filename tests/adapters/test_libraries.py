"""What is particular to Gymnasium, MCP, the Open Reward Standard and Inspect."""

import asyncio
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import httpx2
import pytest
from gymnasium.utils.env_checker import check_env
from inspect_ai.agent import react
from inspect_ai.solver import generate
from ors.client import ORS

from bandit_core.adapters import gym
from bandit_core.adapters.gym import BanditEnv
from bandit_core.adapters.inspect import pull
from bandit_core.errors import InputError
from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import make_setup
from tests.adapters.doors import COMMAND, evaluated, mcp_client, ors_server, ors_session
from tests.archives import file_text, made_up_tests
from tests.playing import ROOT, SHORT, cli


@pytest.mark.parametrize("id_", gym.IDS)
@pytest.mark.parametrize("name", [None, "agent"])
@pytest.mark.filterwarnings("error::UserWarning")
def test_gymnasiums_checker_passes(id_, name):
    with gymnasium.make(f"LLMBandit/{id_}", name=name) as env:
        check_env(env.unwrapped)


def test_a_step_is_rewarded_with_what_arrived_and_the_truth_comes_only_at_the_end(store):
    env = gymnasium.make(
        "LLMBandit/Clicks-v1",
        rates=[1, 0.25],
        delay="fixed",
        mean_delay=2,
        horizon=10,
        shuffle_labels=False,
    )
    env.reset(seed=1)
    _, rewards, ended, _, infos = zip(*(env.step(0) for _ in range(10)), strict=True)
    assert (rewards, ended) == ((0, 0, *[1] * 8), (*[False] * 9, True))
    assert infos == (*[{}] * 9, {"regret": 0, "reward": 10})
    assert store.runs() == []


def test_an_unstored_episode_is_our_seeds():
    theirs, env = (
        simulate("ucb1", make_setup({"world": "drift"}), [6]),
        gymnasium.make("LLMBandit/Drift-v1", shuffle_labels=False),
    )
    env.reset(seed=6)
    *_, info = [env.step(arm)[-1] for arm in theirs.choices[0]]
    assert info == pytest.approx({"regret": theirs.regret[0, -1], "reward": theirs.reward[0]})


@pytest.mark.full_size
def test_an_mcp_client_goes_on_after_its_server_is_killed_and_never_learns_the_seed(store):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    asked = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "pull", "arguments": {"arm": 4}}},
    ]
    words = [*COMMAND, "serve", "mcp", "--name=agent", "--horizon=10"]
    with subprocess.Popen(
        words, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        for message in asked:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            told = "id" in message and server.stdout.readline()
        server.kill()
    assert "Round 2 of 10" in told

    async def go_on():
        async with mcp_client({"horizon": 10}) as client:
            pulls = [{"arm": 4, "round": 1}, *[{"arm": 5}] * 10]
            return [await client.call_tool("pull", arguments) for arguments in pulls]

    *results, after_the_end = asyncio.run(go_on())
    [run] = store.runs()
    assert [move.arm for move in store.moves(run.id)] == [4, *[5] * 9]
    assert (after_the_end.is_error, any(result.is_error for result in results)) == (True, False)
    assert str(run.seed) not in repr(results) + told


@pytest.mark.full_size
def test_32_ors_sessions_at_once_lose_no_move_and_double_none(store, tmp_path):
    def play(seed):
        with ors_session(server.url, "clicks", {"seed": seed, "horizon": 10}) as session:
            for round_ in [*range(1, 11), 10]:
                session.call_tool("pull", {"arm": (seed + round_) % 10, "round": round_})
            return session.call_tool("pull", {"arm": 0})

    with ors_server(tmp_path) as server, ThreadPoolExecutor(32) as pool:
        late = list(pool.map(play, range(32)))
    assert {(result.finished, result.reward, result.blocks[0].text[:6]) for result in late} == {
        (True, 0, "Error:")
    }
    found = {run.seed: [move.arm for move in store.moves(run.id)] for run in store.runs()}
    assert found == {seed: [(seed + n) % 10 for n in range(1, 11)] for seed in range(32)}
    assert len(store.runs()) == 32


@pytest.mark.full_size
def test_an_ors_run_outlives_its_server(store, tmp_path):
    task = {"seed": 3, "horizon": 10}
    with (
        ors_server(tmp_path) as server,
        httpx2.Client(trust_env=False, base_url=server.url) as http,
    ):
        http.headers["X-Session-ID"] = "killed"
        http.post("/create", json={"env_name": "clicks", "task_spec": task})
        assert (
            "Round 2" in http.post("/clicks/call", json={"name": "pull", "input": {"arm": 1}}).text
        )
    assert store.run(1).abandoned
    with (
        ors_server(tmp_path) as server,
        ors_session(server.url, "clicks", task | {"resume": True}) as episode,
    ):
        assert "Round 2 of 10" in episode.get_prompt()[0].text
    assert len(store.runs()) == 1


@pytest.mark.full_size
def test_ors_lists_its_tasks_and_answers_only_programs_on_this_machine(tmp_path):
    with ors_server(tmp_path) as server, ORS(server.url) as client:
        machines = client.environment("restless")
        assert machines.list_splits() == ["train", "test"]
        assert machines.get_task("test", 0).task_spec == {"task": "published-test", "seed": 0}
        assert "machine_id" in machines.list_tools()[0].input_schema["required"]
        train, test = (
            {task.task_spec["seed"] for task in client.environment("clicks").list_tasks(split)}
            for split in ("train", "test")
        )
        assert train.isdisjoint(test)
        with (
            ors_session(server.url, "clicks", {"horizon": 3}) as episode,
            pytest.raises(Exception, match="horizon"),
        ):
            episode.get_prompt()
        with httpx2.Client(trust_env=False, base_url=server.url) as http:
            for headers in ({"Origin": "http://example.invalid"}, {"Host": "example.invalid"}):
                assert http.post("/create_session", headers=headers).status_code == 403
        assert "cannot be used" in cli("serve", "ors", "--port", server.port).stderr
    assert "Traceback" not in (tmp_path / "ors.log").read_text()


@pytest.mark.parametrize(
    "solver", [None, generate(), react(tools=[pull()])], ids=["ours", "generate", "react"]
)
@pytest.mark.full_size
def test_any_solver_of_inspects_plays_and_is_scored_beside_the_comparators(solver, store, tmp_path):
    fields = {"horizon": 10, "shuffle_labels": False}
    log = evaluated(fields, 2, [0] * 10, tmp_path, solver=solver, message_limit=40)
    scored = log.samples[0].scores["regret"].value
    assert (scored["regret"], scored["finished"]) == (pytest.approx(10 * (0.55 - 0.17)), 1)
    assert scored["thompson"] == pytest.approx(simulate("thompson", SHORT, [2]).regret[0, -1])
    assert store.run(1).status == "complete"


def test_giving_up_in_inspect_earns_uniform_plays_regret(store, tmp_path):
    fields = {"horizon": 10, "shuffle_labels": False}
    scored = evaluated(fields, 0, [5], tmp_path).samples[0].scores["regret"].value
    assert (scored["regret"], scored["finished"]) == (pytest.approx(9 * (0.55 - 0.2635)), 0)
    assert store.run(1).abandoned


def test_a_door_with_one_number_of_arms_asks_for_it(tmp_path):
    (file := tmp_path / "tests.csv").write_text(file_text(made_up_tests(12)))
    with pytest.raises(InputError, match="--arms"):
        BanditEnv(log=file)
    assert BanditEnv(log=file, arms=3).reset()[0]["pulls"].shape == (3,)
