"""The SETUP and PLAYER options, which several commands share."""

from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from bandit_core.cli.shared.help import Option
from bandit_core.cli.shared.output import say
from bandit_core.errors import InputError
from bandit_core.models.keys import VARIABLE_HELP
from bandit_core.play.caps import CAP_HELP, read_cap
from bandit_core.play.waste import STREAK
from bandit_core.players import PLAYER_SETTINGS, make_player, provider_names, with_effort
from bandit_core.players.outside_player import OWN_SETTINGS
from bandit_core.policies.own_policy import loaded
from bandit_core.prompts.variant import Variant
from bandit_core.settings import Setting, settings_of
from bandit_core.worlds.catalogue import WORLDS, make_setup, setup_settings
from bandit_core.worlds.log_files.log_columns import LOG_SETTINGS
from bandit_core.worlds.log_files.log_setup import setup_from_log
from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.setup import Setup

Function = Callable[..., None]


def one_of(choices: Iterable[str]) -> click.Choice[str]:
    """An option's type that takes one of the choices, in any letter case."""
    return click.Choice(list(choices), case_sensitive=False)


def flag(setting: Setting, only: str = "") -> dict[str, Any]:
    """The arguments of `click.option` for a setting. `only` is put before its help.

    The option has no default of its own, so that what was not given can be told from what was.
    """
    about = only + setting.help
    if setting.type is bool:
        default = " Default: on." if setting.default else ""
        return {"is_flag": True, "default": None, "help": about + default}
    default = f" Default: {setting.typed_default}." if setting.default else ""
    kind = one_of(setting.choices) if setting.choices else setting.type
    return {"type": kind, "help": about + default}


def _section(name: str) -> str:
    """The section of the help that lists an option, going by where its setting is declared."""
    declared = {
        "Delay": Delay.model_fields,
        "Log": {"log", *LOG_SETTINGS, *settings_of(Log)},
        "Prompt": {"shuffle_labels", *Variant.model_fields},
        "Player": PLAYER,
    }
    return next((section for section, names in declared.items() if name in names), "World")


def flag_name(name: str) -> str:
    """A setting's flag, such as `--mean-delay`. A switch that is on by default gets `--no-` too."""
    dashed = name.replace("_", "-")
    is_on = name in PLAYER_SETTINGS and PLAYER_SETTINGS[name].default is True
    return f"--{dashed}/--no-{dashed}" if is_on else f"--{dashed}"


def _worlds_with(name: str) -> str:
    """A prefix for a setting's help that names its worlds. Empty if the usual world has it."""
    having = [id_ for id_, world in WORLDS.items() if name in world.settings]
    if "clicks" in having:  # the usual world
        return ""
    return "".join(f"For the world {id_}. " for id_ in having if not WORLDS[id_].reads_log)


SETUP: dict[str, dict[str, Any]] = {
    "world": {
        "type": one_of(id_ for id_, world in WORLDS.items() if not world.reads_log),
        "help": "Late clicks, drifting clicks or restless machines. Default: clicks.",
    },
    **{name: flag(setting, _worlds_with(name)) for name, setting in setup_settings().items()},
    "log": {
        "type": click.Path(exists=True, dir_okay=False, path_type=Path),
        "help": "Your own click log, as CSV or .xlsx, in place of the rates.",
    },
    **{name: flag(setting) for name, setting in LOG_SETTINGS.items()},
}
PLAYER: dict[str, dict[str, Any]] = {
    "provider": {
        "type": one_of(provider_names(unattended=True)),
        "required": True,
        "help": "The model's server, or comparator for a classical policy.",
    },
    "model": {"required": True, "help": "A model's id, or a comparator's."},
    **{name: flag(setting) for name, setting in PLAYER_SETTINGS.items()},
}


def _gathered(
    name: str, options: dict[str, dict[str, Any]], build: Callable[[dict[str, Any]], object]
) -> Callable[[Function], Function]:
    """A decorator that adds the options to a command, and passes `build`'s result as `name`."""

    def decorate(command: Function) -> Function:
        @wraps(command)
        def gather(**arguments: Any) -> None:
            built = build({option: arguments.pop(option) for option in options})
            command(**arguments, **{name: built})

        decorated: Function = gather
        for option, settings in reversed(options.items()):
            decorated = click.option(
                flag_name(option), cls=Option, section=_section(option), **settings
            )(decorated)
        return decorated

    return decorate


def _setup(fields: dict[str, Any]) -> Setup:
    """Build a set-up from the options' values, reading the click log if one is named."""
    if not (path := fields.pop("log")):
        if {fields.pop(name) for name in LOG_SETTINGS} != {None}:
            raise InputError("The options for reading a log need its file: give --log.")
        return make_setup(fields)
    with path.open("rb") as file:
        setup, notes = setup_from_log(file, path.name, fields)
    for note in (*notes, *setup.warnings()):
        say(note, err=True)
    return setup


setup_options = _gathered("setup", SETUP, _setup)
optional_setup_options = _gathered(
    "setup", SETUP, lambda fields: None if set(fields.values()) == {None} else _setup(fields)
)
player_options = _gathered("player", PLAYER, lambda fields: make_player(**fields))
model_options = _gathered(
    "player",
    {
        name: option
        for name, option in PLAYER.items()
        if _section(name) != "Prompt" or name == "think_first"
    },
    lambda fields: with_effort(make_player(**fields), fields["effort"]),
)
agent_options = _gathered("settings", {name: PLAYER[name] for name in OWN_SETTINGS}, dict)
cap_option = click.option(
    "--budget-usd",
    cls=Option,
    section="Limits",
    metavar="DOLLARS",
    default="",
    callback=lambda context, option, text: read_cap(text),
    help=CAP_HELP,
)


def _load(context: click.Context, option: click.Parameter, ids: tuple[str, ...]) -> None:
    """Load the user's own comparators for as long as the command runs."""
    context.with_resource(loaded(ids))


comparator_option = click.option(
    "--comparator",
    metavar="MODULE:FUNCTION",
    multiple=True,
    callback=_load,
    expose_value=False,
    help="Add a policy from your own file, which is run as code. It may be repeated.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
key_option = click.option(
    "--api-key-env", cls=Option, section="Player", metavar="NAME", default="", help=VARIABLE_HELP
)
pause_option = click.option(
    "--pause-on-invalid",
    cls=Option,
    section="Limits",
    is_flag=True,
    help=f"Stop, with exit 1, the first time that {STREAK} answers in a row are invalid.",
)
