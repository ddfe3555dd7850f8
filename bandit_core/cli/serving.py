"""Commands that let an outside agent play."""

import os
from functools import partial

import click

from bandit_core.adapters.opening import agent_named
from bandit_core.cli.shared.help import Command
from bandit_core.cli.shared.options import agent_options, setup_options
from bandit_core.cli.shared.output import say
from bandit_core.errors import InputError
from bandit_core.settings import Json
from bandit_core.studies.testing.standard_test import FORM_HELP, read_form
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.setup import Setup

NAME = "The agent's name, under which its runs are stored."


@click.group()
def serve() -> None:
    """Let an outside agent play, by MCP or the Open Reward Standard."""


@serve.command(cls=Command)
@setup_options
@agent_options
@click.option("--name", required=True, help=NAME)
@click.option("--seed", type=click.IntRange(0, MAX_SEED), help="Default: an unplayed, untold one.")
@click.option("--test", is_flag=True, help="The whole standard test, in place of one run.")
@click.option("--form", metavar="N|new", help=f"With --test. {FORM_HELP}")
def mcp(
    setup: Setup, name: str, settings: Json, seed: int | None, test: bool, form: str | None
) -> None:
    """One run, through the tools observe, pull and python, on standard input and output."""
    from bandit_core.adapters import mcp  # an extra

    agent = agent_named(name, settings)
    if form is not None and not test:
        raise InputError("form: only the standard test has forms. Add --test.")
    if not test:
        mcp.serve(agent.on(setup), setup, seed)
    elif (agent, setup, seed) == (agent_named(name), make_setup({}), None):
        read_form(form or "")  # refused now, and not in the agent's first request
        mcp.serve_test(agent, form or "")
    else:
        raise InputError(
            "The standard test has nothing else to choose. Give only --name and --form."
        )


@serve.command(cls=Command)
@setup_options
@agent_options
@click.option("--name", default="ors-agent", show_default=True, help=NAME)
@click.option("--port", type=click.IntRange(0, 65_535), default=8080, show_default=True)
def ors(setup: Setup, name: str, settings: Json, port: int) -> None:
    """Every world, over HTTP on 127.0.0.1. A set-up takes the place of its world's usual one."""
    if click.get_current_context().params["split"]:
        raise InputError("split: this door serves both, and each task names its own. Leave it out.")
    os.environ.setdefault("ORS_LOG_LEVEL", "WARNING")  # or it prints two lines for every pull
    from bandit_core.adapters import ors  # an extra

    ors.serve(agent_named(name, settings).on(setup), setup, port, partial(say, err=True))
