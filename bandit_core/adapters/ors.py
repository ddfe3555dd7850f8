"""The Open Reward Standard, over HTTP on this machine alone. Each session is one run."""

import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import ClassVar

from pydantic import BaseModel, ValidationError

from bandit_core.adapters import needing
from bandit_core.adapters.opening import check_door, enter
from bandit_core.adapters.pull_tool import PULL, Number, Reason, opening, pull_as_sent
from bandit_core.errors import BanditError, InputError
from bandit_core.play.outside_run import OutsideRun
from bandit_core.players.outside_player import OWN_SETTINGS
from bandit_core.players.player import Player
from bandit_core.settings import Json
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.setup import Setup

with needing("ors"):
    import uvicorn
    from fastapi import FastAPI, HTTPException, Request
    from fastapi.routing import APIRoute
    from ors import Environment, Server, TextBlock, ToolOutput, tool
    from ors.types import CreateSession
    from starlette.datastructures import Headers
    from starlette.responses import JSONResponse
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
SEEDS = {"train": range(1_000, 2_000), "test": range(100)}  # a study's seeds begin at 0
PUBLISHED = {"train": ["published-train"], "test": ["published-test", "published-smoke"]}
WORLDS = ("restless", "clicks", "drift")


class PullArm(BaseModel):
    arm: Number
    reason: Reason = ""
    round: Number = None


class PullMachine(BaseModel):
    machine_id: Number
    reason: Reason = ""
    round: Number = None


class Code(BaseModel):
    code: str


class _World(Environment):
    """One world as an ORS environment, in which each session plays one run.

    A task has a seed, and may change any setting. `resume` goes on with an unfinished run.
    """

    agent: ClassVar[Player]
    world: ClassVar[str]
    given: ClassVar[Json]  # the server's own set-up, which no task shows

    _opened: OutsideRun | BanditError

    @classmethod
    def name(cls) -> str:
        return cls.world

    @classmethod
    def list_splits(cls) -> Sequence[str]:  # type: ignore[override]
        return list(SEEDS)

    @classmethod
    def list_tasks(cls, split: str) -> Sequence[Json]:
        return [{"seed": seed} for seed in SEEDS[split]]

    def setup(self) -> None:
        task: Json = dict(self.task_spec)
        seed = task.pop("seed", None)
        resume = bool(task.pop("resume", False))
        try:
            agent = self.agent.varied({key: task.pop(key) for key in OWN_SETTINGS if key in task})
            setup = make_setup(self.given | task | {"world": self.world})
            if setup.sandbox and not hasattr(self, "python"):
                raise InputError("sandbox: this server was started without one. Leave it out.")
            self._opened = enter(agent, setup, seed, resume=resume)
        except BanditError as error:  # the client hears of it at its first request
            self._opened = error

    def teardown(self) -> None:
        if isinstance(self._opened, OutsideRun):
            self._opened.close()

    def get_prompt(self) -> list[TextBlock]:
        if isinstance(run := self._opened, BanditError):
            raise HTTPException(400, str(run))
        return [TextBlock(text=opening(run))]

    def _pull(self, arm: object, reason: str | None, round_: object) -> ToolOutput:
        """Play one pull, and return the next prompt and the reward, or an error as text."""
        if isinstance(run := self._opened, BanditError):
            return ToolOutput(blocks=[TextBlock(text=f"Error: {run}")], finished=True)
        try:
            reward, text = pull_as_sent(run, arm, reason, round_), run.prompt
        except BanditError as error:
            reward, text = 0, f"Error: {error}"
        return ToolOutput(blocks=[TextBlock(text=text)], reward=reward, finished=run.over)


class _Clicks(_World):
    """The environment of a world without tools, in which the agent pulls arms."""

    @tool
    def pull(self, given: PullArm) -> ToolOutput:
        return self._pull(given.arm, given.reason, given.round)

    pull.__doc__ = PULL


class _Machines(_World):
    """The environment of the restless world, in which the agent pulls machines."""

    @classmethod
    def list_tasks(cls, split: str) -> Sequence[Json]:
        seeds = super().list_tasks(split)
        task = cls.given.get("task", "")
        if not task:
            published = [{"task": name, "seed": 0} for name in PUBLISHED[split]]
            return [*published, *({"task": split, **seeded} for seeded in seeds)]
        if task in PUBLISHED[split]:
            return seeds
        # A published task's machines are fixed, so the other split draws its own, of that size.
        drawn = {"task": "custom"} if task.startswith("published") else {}
        return [{**drawn, "split": split, **seeded} for seeded in seeds]

    @tool
    def pull(self, given: PullMachine) -> ToolOutput:
        """Pull one machine. Returns its sample."""
        return self._pull(given.machine_id, given.reason, given.round)


class _MachinesWithSandbox(_Machines):
    """The restless world's environment, with a tool that runs Python."""

    @tool
    async def python(self, given: Code) -> ToolOutput:
        """Run code in a sandbox, as the prompt describes. Returns what it prints."""
        if isinstance(run := self._opened, BanditError):
            return ToolOutput(blocks=[TextBlock(text=f"Error: {run}")], finished=True)
        try:
            text = await asyncio.to_thread(run.python, given.code)  # other sessions play on
        except BanditError as error:
            text = f"Error: {error}"
        return ToolOutput(blocks=[TextBlock(text=text)], reward=0, finished=run.over)


def _environments(agent: Player, setup: Setup) -> list[type[Environment]]:
    """Make an environment class for each world. `setup` replaces its own world's usual set-up."""
    setups = {world: make_setup({"world": world}) for world in WORLDS} | {setup.world: setup}
    return [
        type(world, (_kind_of(served),), {"agent": agent, "world": world, "given": _given(served)})
        for world, served in setups.items()
    ]


def _kind_of(setup: Setup) -> type[_World]:
    if setup.sandbox:
        return _MachinesWithSandbox
    return _Machines if setup.tools else _Clicks


def _given(setup: Setup) -> Json:
    """Return the settings that the server fixes for every task.

    Each task names its split, and its size if no task was chosen.
    """
    if not (tools := setup.tools):
        return {} if setup in [make_setup({"world": world}) for world in WORLDS] else setup.record()
    if "task" not in setup.model_fields_set:
        return tools.model_dump()
    return {name: value for name, value in setup.record().items() if name != "split"}


def _in_the_world_asked_for(app: FastAPI, worlds: list[str]) -> ASGIApp:
    """Wrap the app so that a session that names no world gets the one that it first asks for.

    The client's `session(split=, index=)` names no world, and the server would take its first. So
    such a session is created at its first request that has a world in the path.
    """
    routes = {route.path: route.endpoint for route in app.routes if isinstance(route, APIRoute)}
    waiting: dict[str, CreateSession] = {}

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request = Request(scope, receive)
        first = scope["path"].split("/")[1].lower()
        session = request.headers.get("x-session-id", "").strip()
        if session and first == "create":
            receive = _again(body := await request.body())
            with suppress(ValidationError):  # which the server will report
                if (asked := CreateSession.model_validate_json(body)).env_name is None:
                    waiting[session] = asked
        if session in waiting and first in ("create", "ping"):
            return await JSONResponse({"sid": session, "status": "ok"})(scope, receive, send)
        if session in waiting and first in worlds:
            placed = waiting[session].model_copy(update={"env_name": first})
            try:
                await routes["/create"](request, placed, session)
            except HTTPException as error:
                refusal = JSONResponse({"detail": error.detail}, error.status_code)
                return await refusal(scope, receive, send)
        if first in (*worlds, "delete"):
            waiting.pop(session, None)
        return await app(scope, receive, send)

    return answer


def _again(body: bytes) -> Receive:
    """Make an ASGI `receive` that gives a request's body again, after it has been read once."""

    async def receive() -> Message:
        return {"type": "http.request", "body": body}

    return receive


def serve(agent: Player, setup: Setup, port: int, tell: Callable[[str], None]) -> None:
    """Serve the worlds on a loopback port until interrupted, and `tell` the address."""
    check_door(agent, setup)
    try:
        listening = socket.create_server((HOST, port), backlog=512)
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({error.strerror}). Choose another."
        ) from None
    # Each connection inherits this. Without it, a reply's second piece waits 40 ms for an ACK.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listening.getsockname()[1]
    worlds = _environments(agent, setup)
    app = _in_the_world_asked_for(Server(worlds, "none").app, [world.name() for world in worlds])
    hosts = [f"{name}:{port}" for name in (HOST, "localhost")]

    async def from_this_machine(scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request whose Host or Origin is not this server's.

        A web page can reach a loopback port too: directly, or by a name that it controls.
        """
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            host = headers.get("host", "").lower()
            origin = headers.get("origin")
            if host not in hosts or origin not in (None, f"http://{host}"):
                refusal = {"detail": f"Only a program that asks for http://{hosts[0]} may play."}
                return await JSONResponse(refusal, 403)(scope, receive, send)
        return await app(scope, receive, send)

    tell(f"Serving on http://{hosts[0]}. Ctrl-C stops it.")
    config = uvicorn.Config(from_this_machine, log_level="warning", timeout_keep_alive=60)
    uvicorn.Server(config).run([listening])
