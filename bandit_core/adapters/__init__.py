"""The doors through which an outside agent plays. Each library is an extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from bandit_core.errors import BanditError


class MissingExtra(BanditError, ImportError):
    pass


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This door needs the extra llm-bandit[{extra}], and {error.name} is missing. In LLM "
            f'Bandit\'s folder, run: pip install ".[{extra}]"'
        ) from None
