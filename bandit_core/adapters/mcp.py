"""The Model Context Protocol, on standard input and output: one agent, and its runs in turn."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from bandit_core.adapters import needing
from bandit_core.adapters.opening import check_door, enter
from bandit_core.adapters.pull_tool import HOW_TO_PLAY, PULL, Number, Reason, pull_as_sent
from bandit_core.adapters.taking import take_test
from bandit_core.analysis.scoring.standard import StandardTest
from bandit_core.errors import BanditError, InputError
from bandit_core.play.outside_run import OutsideRun
from bandit_core.players.player import Player
from bandit_core.prompts.tool_prompt import about_python
from bandit_core.worlds.parts.agent_tools import SandboxKind
from bandit_core.worlds.setup import Setup

with needing("mcp"):
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError

HOW_TO_TAKE_THE_TEST = (
    "First come puzzles: each is a position from a game of its own, and takes one pull. Then come "
    "whole games, with their own rules. Call the pull tool until you are told that the test is "
    "over."
)
TEST_OVER = "The test is over. `llm-bandit leaderboard` shows its score."


def serve(agent: Player, setup: Setup, seed: int | None) -> None:
    """Serve one run of the set-up to an MCP client, until the client disconnects."""
    check_door(agent, setup)
    opened = list[OutsideRun]()

    def the_run() -> OutsideRun:
        if not opened:
            opened.append(enter(agent, setup, seed, unguessable=True, play_again=False))
        return opened[0]

    try:
        _serve(agent.prompt(setup).game(), HOW_TO_PLAY, the_run, setup.sandbox)
    finally:
        for run in opened:
            run.close()


def serve_test(agent: Player, form: str) -> None:
    """Serve the standard test's unfinished runs, each as soon as the one before is over."""
    runs = take_test(agent.model, form=form)
    run = None

    def the_run() -> OutsideRun | None:
        nonlocal runs, run
        try:
            if not run or run.over:
                run = next(runs, None)
        except BanditError:
            runs = take_test(agent.model, form=form)  # or the next request would find it over
            raise
        return run

    try:
        _serve(agent.prompt(StandardTest().puzzle_runs()[0]).game(), HOW_TO_TAKE_THE_TEST, the_run)
    finally:
        runs.close()


def _serve(
    rules: str,
    how: str,
    the_run: Callable[[], OutsideRun | None],
    sandbox: SandboxKind | None = None,
) -> None:
    """Run an MCP server whose tools play whichever run `the_run` returns.

    A run is opened on first use, since a chat app starts its servers whether or not it plays.
    """
    instructions = f"{rules}\n\nCall observe first. {how}".strip()
    server = MCPServer("llm-bandit", instructions=instructions, log_level="WARNING")
    turn = Lock()

    @contextmanager
    def one_request() -> Iterator[None]:
        try:
            with turn:
                yield
        except BanditError as error:
            raise ToolError(str(error)) from None

    def prompt(known_rules: str = "") -> str:
        """Return what can be seen now, after the rules unless those are known."""
        if not (run := the_run()):
            return TEST_OVER
        return run.prompt if run.rules == known_rules else f"{run.rules}\n\n{run.prompt}"

    @server.tool(description="The rules, and what you can see now.", structured_output=False)
    def observe() -> str:
        with one_request():  # with the rules, since some clients drop a server's instructions
            return prompt()

    @server.tool(description=PULL, structured_output=False)
    def pull(arm: Number, reason: Reason = "", round: Number = None) -> str:
        with one_request():
            if not (run := the_run()):
                raise InputError(TEST_OVER)
            pull_as_sent(run, arm, reason, round if run.states_the_round else None)
            return prompt(run.rules)

    def python(code: str) -> str:
        with one_request():
            return run.python(code) if (run := the_run()) else TEST_OVER

    if sandbox:
        server.add_tool(python, description=about_python(sandbox), structured_output=False)
    server.run("stdio")
