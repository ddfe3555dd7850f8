"""The SETUP and PLAYER options, which several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from bandit_core.cli.output import say
from bandit_core.errors import InputError
from bandit_core.models.player import PROVIDERS, Effort, make_player
from bandit_core.worlds import WORLDS, make_setup
from bandit_core.worlds.clicks import Delay, SlowArms
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.log_file import count_rows, log_setup, read_layout
from bandit_core.worlds.restless import SandboxKind, Task

Function = Callable[..., None]


def one_of(choices: Any) -> click.Choice[str]:
    return click.Choice(get_args(choices) or list(choices), case_sensitive=False)


SETUP: dict[str, dict[str, Any]] = {
    "world": {
        "type": one_of(world for world in WORLDS if world != "log"),
        "help": "Default: clicks.",
    },
    "delay": {"type": one_of(Delay), "help": "How feedback is held up. Default: pareto."},
    "slow_arms": {"type": one_of(SlowArms), "help": "Which arms are slow. Default: best."},
    "horizon": {"type": int, "help": "Rounds, from 10 to 5000. Default: 200."},
    "rates": {"help": "Click rates of 2 to 100 arms, as in 0.1,0.5,0.3."},
    "log": {
        "type": click.Path(exists=True, dir_okay=False, path_type=Path),
        "help": "Your own click log.",
    },
    "arm_column": {"help": "Of the log. Default: a guess from the usual names."},
    "click_column": {"help": "Likewise."},
    "delay_column": {"help": "Of the log, in rounds. Default: none, and --delay applies."},
    "keep_largest": {"type": int, "help": "Keep only this many of the log's arms."},
    "with_replacement": {"is_flag": True, "default": None, "help": "Reuse the log's rows."},
    "task": {"type": one_of(Task), "help": "For restless. Default: test."},
    "machines": {"type": int, "help": "For the task custom, with --horizon."},
    "sandbox": {"type": one_of(SandboxKind), "help": "For restless. Default: monty."},
    "context_tokens": {"type": int, "help": "For restless. Default: 8000."},
    "one_pull_a_turn": {"is_flag": True, "default": None, "help": "For restless."},
}
SETUP |= {
    name: {
        "type": one_of(field.annotation) if get_origin(field.annotation) is Literal else str,
        "help": f"For {world}. {field.description}. Default: {field.default}.",
    }
    for world, setup in WORLDS.items()
    for name, field in setup.own_settings().items()
}
PLAYER: dict[str, dict[str, Any]] = {
    "provider": {
        "type": one_of(name for name in PROVIDERS if name != "person"),
        "required": True,
    },
    "model": {"required": True, "help": "A model's id, or a comparator's."},
    "base_url": {"help": "The server, as in http://127.0.0.1:11434/v1."},
    "effort": {"type": one_of(Effort), "help": "Reasoning effort, where the model takes it."},
    "max_tokens": {"type": int, "help": "The token cap of one answer, thinking included."},
    "told_of_change": {"is_flag": True, "default": None, "help": "For drift: say that rates move."},
    "shuffle_labels": {"is_flag": True, "default": None, "help": "Shuffle the arms by the seed."},
    "input_price": {"type": float, "help": "Dollars a million tokens, where none is listed."},
    "output_price": {"type": float, "help": "Likewise."},
}


def _gathered(
    name: str, options: dict[str, dict[str, Any]], build: Callable[[dict[str, Any]], object]
) -> Callable[[Function], Function]:
    """Adds the options to a command, which gets them as one checked argument."""

    def decorate(command: Function) -> Function:
        @wraps(command)
        def gather(**arguments: Any) -> None:
            built = build({option: arguments.pop(option) for option in options})
            command(**arguments, **{name: built})

        decorated: Function = gather
        for option, settings in reversed(options.items()):
            decorated = click.option(f"--{option.replace('_', '-')}", **settings)(decorated)
        return decorated

    return decorate


def _setup(fields: dict[str, Any]) -> Setup:
    path, largest = fields.pop("log"), fields.pop("keep_largest")
    arm, click_, delay = (fields.pop(f"{kind}_column") for kind in ("arm", "click", "delay"))
    if not path:
        if arm or click_ or delay or largest is not None:
            raise InputError("The column options and --keep-largest need --log.")
        return make_setup(fields)
    if delay and (fields["delay"] or fields["slow_arms"]):
        raise InputError("--delay-column takes the place of --delay and --slow-arms. Give one.")
    with path.open("rb") as file:
        counts = count_rows(file, arm, click_, delay)
        layout = read_layout(file, [arm, click_, delay])
    for kind, given in (("arm", arm), ("click", click_)):
        if not given:
            say(f"Taking {layout.guess(kind)} as the {kind} column.", err=True)
    if not delay and (unused := layout.guess("delay")):
        say(f"The column {unused} is not used. Give --delay-column to use it.", err=True)
    setup = log_setup(counts, fields | {"own_delays": bool(delay)}, largest)
    for warning in setup.warnings():
        say(warning, err=True)
    return setup


setup_options = _gathered("setup", SETUP, _setup)
player_options = _gathered("player", PLAYER, lambda fields: make_player(**fields))
cap_option = click.option("--budget-usd", type=float, help="A hard cap on what this run spends.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
