"""The question that is asked where a log's rows could be about different things."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bandit_core.errors import InputError
from bandit_core.wording import listed
from bandit_core.worlds.log_files.log_columns import LogFile
from bandit_core.worlds.log_files.unused_columns import Split
from bandit_core.worlds.parts.readers import MAX_SEGMENTS

MOST_VALUES, SHOWN_CHARACTERS = 4, 40  # that are offered to keep; and of each


class Answer(NamedTuple):
    """One choice: what it says, and the setting that makes it."""

    text: str
    setting: str
    value: str | bool

    @property
    def flag(self) -> str:
        flag = f"--{self.setting.replace('_', '-')}"
        return f"{flag} {shlex.quote(self.value)}" if isinstance(self.value, str) else flag


class Question(InputError):
    """An error that asks what a column means, and lists the answers that let the log be read."""

    def __init__(self, splits: Sequence[Split], how: LogFile) -> None:
        split = splits[0]
        name, values = split.column.name, split.column.values
        some = ", ".join(value[:SHOWN_CHARACTERS] for value in values[:3])
        if split.into_sets:
            self.asked = f"The column {name} splits the rows into sets of arms ({some}"
        else:
            self.asked = f"Rows with the same {how.arm_column} differ in the column {name} ({some}"
        self.asked += ", ...)." if values[3:] else ")."
        if others := [other.column.name for other in splits[1:6] if other.into_sets]:
            self.asked += f" The rows are also split by {listed(others)}."
        self.asked += " What does it mean?"
        self.answers = list(_answers(split, how))
        lines = (f"  {answer.text}: {answer.flag}" for answer in self.answers)
        super().__init__("\n".join([self.asked, *lines]))


def _answers(split: Split, how: LogFile) -> Iterator[Answer]:
    """Yield the meanings that the splitting column could have, each with its setting."""
    name, values = split.column.name, split.column.values
    if split.by_capitals:
        yield Answer("Names that differ in capitals are different arms", "match_case", True)
    if split.into_sets and not (how.test_column and split.same_arms):  # which would pool those
        yield Answer(f"Each {name} is a test of its own", "test_column", name)
    for value in values[: MOST_VALUES if split.same_arms else 1] if split.into_sets else []:
        where = "; ".join(filter(None, [how.where, f"{name}={value}"]))
        yield Answer(f"Keep only {value[:SHOWN_CHARACTERS]}", "where", where)
    has_room = len(values) <= MAX_SEGMENTS and not (how.test_column or how.columns["segment"])
    if split.into_sets and split.same_arms and has_room:
        yield Answer(f"Each {name} is a kind of reader", "segment_column", name)
    if split.same_arms:
        yield Answer(f"Each {name} is an arm", "arm_column", name)
    pooled = "Add the rows up" if split.same_arms else "Let all the arms meet in one game"
    yield Answer(f"Nothing. {pooled}", "pool_tests", True)


def ask_if_split(splits: Sequence[Split], how: LogFile) -> None:
    """Raise a `Question` about the first split, unless the user has said to add the rows up."""
    if splits and not how.pool_tests:
        raise Question(splits, how)
