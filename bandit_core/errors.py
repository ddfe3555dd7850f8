"""Errors that a person reads. Each message names the cause and the way out."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class BanditError(Exception):
    """Shown as it is, with no traceback."""


class InputError(BanditError):
    """What was asked for cannot be done as asked."""


class StoreError(BanditError):
    """The store cannot be read or written."""


@contextmanager
def checked() -> Iterator[None]:
    """Turn pydantic's report into one line a field. The input is left out: it may hold a key."""
    try:
        yield
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            field = ".".join(str(part) for part in problem["loc"])
            message = problem["msg"].removeprefix("Value error, ").rstrip(".")
            lines.append(f"{field}: {message}." if field else f"{message}.")
        raise InputError("\n".join(lines)) from None
