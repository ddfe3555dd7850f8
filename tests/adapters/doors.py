"""Each door, driven by its own library's client or runner.

A door plays the arms that it is given, in order, and gives back all that its agent was shown.
Through a door with tools, a dictionary in place of an arm is all of the call's arguments.
"""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager, contextmanager

import gymnasium
import inspect_ai
import mcp
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from ors.client import ORS, Task

from bandit_core import open_run
from bandit_core.errors import InputError
from tests.playing import ROOT
from tests.released.scenario import flags
from tests.servers import serving

COMMAND = [sys.executable, "-m", "bandit_core"]


def arguments(arm, name="arm"):
    given = arm if isinstance(arm, dict) else {"arm": arm}
    return {name if key == "arm" else key: value for key, value in given.items()}


def python(fields, seed, arms, folder):
    with open_run("agent", seed=seed, **fields) as run:
        shown = [run.system_prompt, run.prompt]
        for arm in arms:
            try:
                shown.append((run.pull(arm), run.prompt, repr(run.seen)))
            except InputError as error:
                shown.append(str(error))
    return shown


def gym(fields, seed, arms, folder):
    settings = {name: value for name, value in fields.items() if name != "world"}
    id_ = f"bandit_core.adapters.gym:LLMBandit/{fields.get('world', 'clicks').title()}-v1"
    with gymnasium.make(id_, name="agent", disable_env_checker=True, **settings) as env:
        shown = [repr(env.observation_space), repr(env.reset(seed=seed))]
        for arm in arms:
            try:
                shown.append(repr(env.step(arm)))
            except InputError as error:
                shown.append(str(error))
    return shown


@asynccontextmanager
async def mcp_client(fields):
    off = [f"--no-{name.replace('_', '-')}" for name, value in fields.items() if value is False]
    given = flags({name: value for name, value in fields.items() if value is not False})
    words = [*COMMAND[1:], "serve", "mcp", "--name=agent", *given, *off]
    server = mcp.StdioServerParameters(
        command=COMMAND[0], args=words, env=dict(os.environ), cwd=ROOT
    )
    async with mcp.Client(server) as client:
        yield client


def by_mcp(fields, seed, arms, folder):
    async def play():
        async with mcp_client(fields | {"seed": seed}) as client:
            shown = [
                client.instructions,
                await client.list_tools(),
                await client.call_tool("observe"),
            ]
            return shown + [await client.call_tool("pull", arguments(arm)) for arm in arms]

    return list(map(repr, asyncio.run(play())))


def ors_server(folder, port=None):
    return serving(
        [*COMMAND, "serve", "ors", "--name=agent"],
        "--port",
        "/health",
        folder / "ors.log",
        port=port,
    )


@contextmanager
def ors_session(url, world, task):
    with ORS(url) as client, client.environment(world).session(Task(world, task)) as session:
        yield session


def by_ors(fields, seed, arms, folder):
    world = fields.get("world", "clicks")
    name = "machine_id" if world == "restless" else "arm"
    with (
        ors_server(folder) as server,
        ors_session(server.url, world, fields | {"seed": seed}) as episode,
    ):
        shown = [episode.list_tools(), episode.get_prompt()]
        return list(
            map(repr, shown + [episode.call_tool("pull", arguments(arm, name)) for arm in arms])
        )


def evaluated(fields, seed, arms, folder, **how):
    left = iter(arms)

    def answer(*_):
        arm = next(left, None)
        if arm is None:
            output = ModelOutput.from_content("mockllm", "I give up.")
        else:
            tool, given = arm if isinstance(arm, tuple) else ("pull", arguments(arm))
            output = ModelOutput.for_tool_call("mockllm", tool, given)
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    [log] = inspect_ai.eval(
        "llm_bandit/bandit",
        model=get_model("mockllm/model", custom_outputs=answer, memoize=False),
        task_args={"seeds": 1, "first_seed": seed, "name": "agent", **fields},
        log_dir=str(folder / "inspect"),
        display="none",
        **how,
    )
    assert log.status == "success", log.error
    return log


def by_inspect(fields, seed, arms, folder):
    [sample] = evaluated(fields, seed, arms, folder).samples
    told = (message for message in sample.messages if message.role != "assistant")
    return [json.dumps([message.text, repr(getattr(message, "error", None))]) for message in told]


DOORS = [python, gym, by_mcp, by_ors, by_inspect]
