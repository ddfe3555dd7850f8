"""Writes docs/reference.md from the commands' and the settings' own declarations."""

from pathlib import Path

import click

from bandit_core.cli import main
from bandit_core.cli.shared.help import SECTIONS, section_of
from bandit_core.cli.shared.options import PLAYER, SETUP
from bandit_core.settings import settings_of
from bandit_core.studies.plan import Fields

PAGE = Path(__file__).parents[1] / "docs/reference.md"
OPENING = """# Commands, flags and plan fields

`make reference` writes this page from the code. Do not edit it.

Run `python -m bandit_core`, or `llm-bandit` once it is installed. With `--json`, a command prints
[one JSON value](formats.md#json). The exit code is 0 for done, 1 for a stopped run or study or a
failed check, and 2 for bad input or a store that cannot be used.

SETUP stands for the flags under [World](#world), [Delay](#delay) and [Log](#log), and PLAYER for
those under [Player](#player) and [Prompt](#prompt). Each is also a field of a plan's `[[setups]]`
or `[[players]]`, with underscores in place of its dashes. A prompt's flags and `temperature` are
also fields of `[[prompts]]`, but a plan sets `shuffle_labels` once, at its top.
"""
SHARED = {"SETUP": SETUP.keys(), "PLAYER": PLAYER.keys()}


def help_of(option):
    """An option's flag with the value that it takes, and its help on one line."""
    flag, about = option.get_help_record(click.Context(main))
    return flag.removesuffix(" RANGE"), " ".join(about.split())


def flag_list(options, explained):
    """List the options, and add them to `explained`. Those already there are only named."""
    lines, repeats = [], []
    for option in options:
        if option.hidden:
            continue
        flag, about = help_of(option)
        if about and (flag, about) in explained:
            repeats.append(f"`{option.opts[0]}`")
        else:
            lines.append(f"- `{flag}` {about}".rstrip())
            explained.add((flag, about))
    if repeats:
        lines.append(f"- As above: {', '.join(repeats)}.")
    return "\n".join(lines)


def command_parts(name, command, explained):
    """A command's heading, summary and flags, or those of each command in a group."""
    if isinstance(command, click.Group):
        for word, subcommand in command.commands.items():
            yield from command_parts(f"{name} {word}", subcommand, explained)
        return
    params = {param.name: param for param in command.params if param.name != "as_json"}
    words = [name]
    for param in params.values():
        if isinstance(param, click.Argument):
            words.append(param.human_readable_name)
    for word, names in SHARED.items():
        if names <= params.keys():
            words.append(word)
            params = {key: param for key, param in params.items() if key not in names}
    yield f"### `{' '.join(words)}`"
    yield " ".join(command.help.split("\n\n")[0].split())
    options = [param for param in params.values() if isinstance(param, click.Option)]
    yield flag_list(options, explained)


def plan_field(name, setting, explained):
    """A plan field's line, which points to its flag if that has the same help."""
    flag = f"--{name.replace('_', '-')}"
    same_as_flag = any(
        usage.split()[0] == flag and about == setting.help for usage, about in explained
    )
    about = f"As `{flag}`." if same_as_flag else setting.help
    field = Fields.model_fields[name]
    if field.is_required():
        about += " Required."
    elif field.default != "" and isinstance(field.default, str | int):
        about += f" Default: {str(field.default).lower()}."
    return f"- `{name}` {about}"


def reference():
    explained = set()
    parts = [OPENING.strip(), "## Settings"]
    shared = [param for param in main.commands["play"].params if param.name in {*SETUP, *PLAYER}]
    for section in SECTIONS:
        if options := [option for option in shared if section_of(option) == section]:
            parts += [f"### {section}", flag_list(options, explained)]
    for task, commands in main.by_task.items():
        parts.append(f"## {task}")
        for command in commands:
            parts += command_parts(command.name, command, explained)
    fields = [plan_field(name, setting, explained) for name, setting in settings_of(Fields).items()]
    parts += ["## Plan fields", "\n".join(fields)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
