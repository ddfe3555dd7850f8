"""Help in sections: options by what they set, and commands by what a person is trying to do."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import click

SECTIONS = ("Player", "Prompt", "World", "Delay", "Log", "Limits", "Options")


class Option(click.Option):
    """A command-line option that names the section of the help in which it is listed."""

    def __init__(self, *given: Any, section: str, **named: Any) -> None:
        super().__init__(*given, **named)
        self.section = section


def section_of(option: click.Parameter) -> str:
    return option.section if isinstance(option, Option) else "Options"


class Command(click.Command):
    """A command whose help lists its options in sections."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        by_section = defaultdict(list)
        for option in self.get_params(ctx):
            if record := option.get_help_record(ctx):
                by_section[section_of(option)].append(record)
        for section in filter(by_section.get, SECTIONS):
            with formatter.section(section):
                formatter.write_dl(by_section[section])


class Group(click.Group):
    """A group whose help lists its commands by task."""

    def __init__(self, by_task: Mapping[str, Sequence[click.Command]], help: str) -> None:
        super().__init__(
            commands=[command for own in by_task.values() for command in own], help=help
        )
        self.by_task = by_task

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in self.by_task.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(f"{command.name:<9}", command.get_short_help_str(90)) for command in commands]
                )
