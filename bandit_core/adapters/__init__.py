"""The interfaces ("doors") through which an outside agent plays. Each needs an optional extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from bandit_core.errors import BanditError


class MissingExtra(BanditError, ImportError):
    """An adapter's optional library is not installed."""


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into a message that says which extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This door needs the extra llm-bandit[{extra}], and {error.name} is missing. In LLM "
            f'Bandit\'s folder, run: pip install ".[{extra}]"'
        ) from None
