"""One game of restless machines, through every door."""

import asyncio
import socket
from itertools import product

import gymnasium
import numpy as np
import pytest
from ors.client import ORS

from bandit_core import open_run, runs
from bandit_core.adapters import ors
from bandit_core.adapters.gym import BanditEnv
from bandit_core.adapters.opening import agent_named
from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.prompts.battery import battery_or_setup
from bandit_core.worlds.catalogue import make_setup
from tests.adapters.doors import evaluated, mcp_client, ors_server
from tests.bundles import exported
from tests.playing import cli, cli_json

pytestmark = pytest.mark.usefixtures("undrawn_charts")

TRAIN = {"world": "restless", "task": "train"}
KEEP, READ = "open('kept.txt', 'w').write('42')", "print(open('kept.txt').read())"


def test_through_ors_an_agent_pulls_keeps_a_file_and_reaches_nothing_else(
    store, tmp_path, monkeypatch
):
    monkeypatch.setenv("PRIVATE", "a secret")
    (outside := tmp_path / "outside.txt").write_text("a secret")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        ors_server(tmp_path) as server,
        ORS(server.url) as client,
        client.environment("restless").session(split="train", index=1) as session,
    ):

        def python(code):
            return session.call_tool("python", {"code": code}).blocks[0].text

        python(KEEP)
        assert session.call_tool("pull", {"machine_id": 0}).reward == store.moves(1)[0].reward
        assert python(READ) == "42"
        assert "a secret" not in python(f"print(open({str(outside)!r}).read())")
        assert python("import os; print(os.getenv('PRIVATE'))") == "None"
        python(f"import socket; socket.create_connection({listener.getsockname()})")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    [run] = cli_json("runs")
    sized = {"machines": 3, "horizon": 50, "split": "train"}
    assert run["setup"] == TRAIN | sized | {"sandbox": "monty"}
    assert runs()["setup"][0].endswith("sandbox monty")
    assert (runs()["tool"][0], verify(exported(store)).runs) == (3 / 5, 1)


def test_files_outlive_a_resume_and_the_calls_are_limited(store):
    fields = {"world": "restless", "task": "custom", "horizon": 10}
    with open_run("agent", seed=0, **fields) as run:
        run.python(KEEP)
    with open_run("agent", seed=0, **fields) as run:
        assert {run.python(READ) for _ in range(19)} == {"42"}
        with pytest.raises(InputError, match="All 20"):
            run.python(READ)
    with pytest.raises(InputError, match="no sandbox"):
        open_run("agent", sandbox="none", **fields).python(READ)


def test_mcp_and_inspect_have_the_python_tool(store, tmp_path):
    async def by_mcp():
        async with mcp_client(TRAIN) as client:
            await client.call_tool("python", {"code": KEEP})
            return (await client.call_tool("python", {"code": READ})).content[0].text

    assert asyncio.run(by_mcp()) == "42"
    calls = [("python", {"code": code}) for code in (KEEP, *[READ] * 5)]
    [sample] = evaluated(TRAIN, 0, [*calls, 1], tmp_path).samples
    assert [message.text for message in sample.messages if message.role == "tool"][1:6] == [
        "42"
    ] * 5
    assert store.run(2).rounds == 1


@pytest.mark.parametrize("option", ["--context-tokens=2000", "--one-pull-a-turn", "--no-notes"])
def test_an_option_that_a_door_cannot_honour_is_refused(option, store):
    for door in "mcp", "ors":
        refused = cli("serve", door, "--name=agent", "--world=restless", option)
        assert (refused.exit_code, "its own conversation" in refused.output) == (2, True)
    with pytest.raises(InputError, match="no_notes"):
        open_run("agent", no_notes=True, **TRAIN)
    with pytest.raises(InputError, match="no tools"):
        gymnasium.make("LLMBandit/Restless-v1", sandbox="monty")
    assert not store.runs()


def machines(setup, seeds):
    """Each by the mean that it starts with, which does not depend on the horizon."""
    return set(setup.episode(seeds).means[:, 0].ravel().round(12))


@pytest.mark.parametrize("task", [None, "test", "train", "custom", "published-test"])
def test_no_machine_of_a_training_task_is_in_a_test_task_of_ors(task):
    setup = make_setup({"world": "restless", "task": task})
    served, *_ = ors._environments(agent_named("agent"), setup)
    found = {}
    for split in "train", "test":
        tasks = [spec for spec in served.list_tasks(split)[:20] if "published" not in str(spec)]
        fields = served.given | {"world": "restless"} | tasks[0]
        del fields["seed"]
        found[split] = machines(played := make_setup(fields), range(100))
        assert not task or (played.arms, played.horizon) == (setup.arms, setup.horizon)
    assert not found["train"] & found["test"]


def test_no_machine_of_a_training_task_is_in_a_test_task_of_any_other_door():
    training = [TRAIN, {"world": "restless", "split": "train"}]
    testing = [{"world": "restless", "task": task} for task in ("test", "custom")]
    for one, other in product(training, testing):
        assert not machines(make_setup(one), range(300)) & machines(make_setup(other), range(300))
    trained, tested = (BanditEnv(world="restless", task=task) for task in ("train", "test"))
    for env in trained, tested:
        env.reset(seed=0)
    assert trained.step(0)[1] != tested.step(0)[1]


def test_a_stored_train_run_keeps_the_machines_that_it_shared_with_the_test():
    stored, test = battery_or_setup(TRAIN), make_setup({"world": "restless"})
    np.testing.assert_allclose(stored.episode([0]).means[0, 0], test.episode([0]).means[0, 0, :3])
    assert stored.label == "restless (train), 3 machines, 50 pulls, sandbox monty, context 8000"


def test_under_inspect_the_input_stays_within_its_budget(store, tmp_path):
    fields = {"world": "restless", "task": "custom", "horizon": 80, "context_tokens": 1_000}
    [sample] = evaluated(fields, 0, [0] * 80, tmp_path).samples
    sent = [len(event.input) for event in sample.events if event.event == "model"]
    assert max(sent[40:]) <= max(sent[:40]) + 2 < 60
    assert (len(sample.messages), store.run(1).status) == (161, "complete")
