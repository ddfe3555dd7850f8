"""Writes docs/reference.md from the commands' and the settings' own declarations."""

from pathlib import Path

import click

from bandit_core.cli import main
from bandit_core.cli.help import SECTIONS, section_of
from bandit_core.cli.options import PLAYER, SETUP
from bandit_core.settings import settings_of
from bandit_core.studies.plan import Fields

PAGE = Path(__file__).parents[1] / "docs/reference.md"
OPENING = """# Commands, flags and plan fields

`make reference` writes this page from the declarations in the code. Do not edit it.

Run `python -m bandit_core`, or `llm-bandit` once it is installed. It shares the app's store. With
`--json`, a command prints [one JSON value](formats.md#json). The exit code is 0 for done, 1 for a
stopped run or study or a failed check, and 2 for bad input or a store that cannot be used.

SETUP stands for the flags under [World](#world), [Delay](#delay) and [Log](#log), and PLAYER for
those under [Player](#player) and [Prompt](#prompt). Each is also a field of a plan's `[[setups]]`
or `[[players]]`, with underscores in place of its dashes. A prompt's flags and `temperature` are
also fields of `[[prompts]]`, but a plan sets `shuffle_labels` once, at its top.
"""
SHARED = {"SETUP": SETUP.keys(), "PLAYER": PLAYER.keys()}


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(
        "| " + " | ".join(it.replace("|", "\\|") for it in row) + " |" for row in lines
    )


def flag_rows(options):
    context = click.Context(main)
    records = (option.get_help_record(context) for option in options)
    return [[f"`{flag}`", " ".join(about.split())] for flag, about in filter(None, records)]


def command_text(name, command):
    if isinstance(command, click.Group):
        return "\n\n".join(
            command_text(f"{name} {it}", own) for it, own in command.commands.items()
        )
    own, words = {it.name: it for it in command.params if it.name != "as_json"}, [name]
    words += [it.human_readable_name for it in own.values() if isinstance(it, click.Argument)]
    for word, names in SHARED.items():
        if names <= own.keys():
            words.append(word)
            own = {key: it for key, it in own.items() if key not in names}
    about = " ".join(command.help.split("\n\n")[0].split())
    rows = flag_rows(it for it in own.values() if isinstance(it, click.Option))
    flags = [table(["Flag", "Meaning"], rows)] if rows else []
    return "\n\n".join([f"### {name}", f"`{' '.join(words)}`: {about}", *flags])


def reference():
    parts = [OPENING.strip()]
    for task, commands in main.by_task.items():
        parts += [f"## {task}", *(command_text(it.name, it) for it in commands)]
    parts.append("## Settings")
    shared = [it for it in main.commands["play"].params if it.name in {*SETUP, *PLAYER}]
    for section in SECTIONS:
        if rows := flag_rows(it for it in shared if section_of(it) == section):
            parts += [f"### {section}", table(["Flag", "Meaning"], rows)]
    fields = [
        [f"`{name}`", default_text(Fields.model_fields[name]), it.help]
        for name, it in settings_of(Fields).items()
    ]
    parts += ["## Plan fields", table(["Field", "Default", "Meaning"], fields)]
    return "\n\n".join(parts) + "\n"


def default_text(field):
    if field.is_required():
        return "Needed"
    return str(field.default).lower() if isinstance(field.default, str | int) else ""


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
