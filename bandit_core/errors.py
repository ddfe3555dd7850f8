"""Errors that a person reads. Each message names the cause and the way out."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

# By pydantic's type of error.
WORDING = {
    "greater_than_equal": "give {ge:,} or more",
    "greater_than": "give more than {gt:,}",
    "less_than_equal": "give {le:,} or less",
    "less_than": "give less than {lt:,}",
    "literal_error": "choose {expected}",
    "missing": "it is needed. Add it",
    "extra_forbidden": "there is no such setting here. Check its spelling, or leave it out",
    "string_too_short": "fill it in",
    "string_too_long": "shorten it to {max_length:,} characters",
    "too_short": "give at least {min_length:,}",
    "too_long": "give at most {max_length:,}",
    "finite_number": "give an ordinary number",
    "string_type": "give text",
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "give a whole number"),
    **dict.fromkeys(["float_type", "float_parsing"], "give a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "give true or false"),
}
TABLES = {"setups": "Set-up", "players": "Player", "prompts": "Prompt"}  # of a plan


class BanditError(Exception):
    """An error whose message is shown to the user as it is, with no traceback."""


class InputError(BanditError):
    """What was asked for cannot be done as asked."""


class StoreError(BanditError):
    """The store cannot be read or written."""


def _place(path: tuple[int | str, ...]) -> str:
    """Name a field's place, counting from 1: "Prompt 2: temperature", or "rates, number 3"."""
    match path:
        case (str(name), int(index), *rest):
            item = f"{TABLES[name]} " if name in TABLES else f"{name}, number "
            return ": ".join(filter(None, [f"{item}{index + 1}", _place(tuple(rest))]))
    return ".".join(map(str, path))


@contextmanager
def checked() -> Iterator[None]:
    """Turn a pydantic error into an `InputError` with one line for each field.

    The input is left out, since it may hold an API key.
    """
    try:
        yield
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            field = _place(problem["loc"])
            message = problem["msg"].removeprefix("Value error, ").rstrip(".")
            if problem["type"] in WORDING:
                message = WORDING[problem["type"]].format(**problem.get("ctx", {}))
            lines.append(f"{field}: {message}." if field else f"{message}.")
        raise InputError("\n".join(lines)) from None
