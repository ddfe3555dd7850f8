"""The Model Context Protocol, on standard input and output: one agent, and one run."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from bandit_core.adapters import needing
from bandit_core.adapters.opening import enter
from bandit_core.adapters.pull_tool import HOW_TO_PLAY, PULL, Number, Reason, pull_as_sent
from bandit_core.errors import BanditError
from bandit_core.play.outside_run import OutsideRun
from bandit_core.players.player import Player
from bandit_core.worlds.setup import Setup

with needing("mcp"):
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError


def serve(agent: Player, setup: Setup, seed: int | None) -> None:
    rules = f"{agent.prompt(setup).game()}\n\nCall observe first. {HOW_TO_PLAY}"
    server = MCPServer("llm-bandit", instructions=rules, log_level="WARNING")
    opened, turn = list[OutsideRun](), Lock()

    @contextmanager
    def the_run() -> Iterator[OutsideRun]:
        """Opened on first use, since a chat app starts its servers whether or not it plays."""
        try:
            with turn:
                if not opened:
                    opened.append(enter(agent, setup, seed, unguessable=True, replay=False))
                yield opened[0]
        except BanditError as error:
            raise ToolError(str(error)) from None

    @server.tool(description="The rules, and what you can see now.", structured_output=False)
    def observe() -> str:
        with the_run() as run:  # with the rules, since some clients drop a server's instructions
            return f"{run.rules}\n\n{run.prompt}"

    @server.tool(description=PULL, structured_output=False)
    def pull(arm: Number, reason: Reason = "", round: Number = None) -> str:
        with the_run() as run:
            pull_as_sent(run, arm, reason, round)
            return run.prompt

    try:
        server.run("stdio")
    finally:
        for run in opened:
            run.close()
