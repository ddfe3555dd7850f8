"""A user's own message for each round. It has named placeholders, and nothing in it is run."""

import re
from collections.abc import Callable, Mapping

PLACEHOLDERS = (
    *("round", "horizon", "rounds_left", "arms"),
    *("table", "history", "ages", "last_choices", "names"),
)
NEED_A_HISTORY = ("history", "ages")
# Braces with a quote between them are an example of JSON, and stay as they are.
_PLACEHOLDER = re.compile(r"""\{([^{}"'\n]*)\}""")


def placeholders_in(template: str) -> list[str]:
    return [name.strip() for name in _PLACEHOLDER.findall(template)]


def check_template(template: str) -> str:
    """Return the template, or raise a ValueError if its placeholders cannot be used."""
    listed = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
    used = placeholders_in(template)
    if unknown := [name for name in used if name not in PLACEHOLDERS]:
        raise ValueError(f"there is no placeholder {{{unknown[0][:40]}}}. Choose from {listed}")
    if template and not used:
        raise ValueError(f"it has no placeholder, so every round would read alike. Use {listed}")
    if len(used) > 50:
        raise ValueError("it has over 50 placeholders. Use fewer")
    return template


def fill(template: str, parts: Mapping[str, Callable[[], object]]) -> str:
    """Replace each placeholder with the result of calling its function in `parts`."""
    return _PLACEHOLDER.sub(lambda found: str(parts[found[1].strip()]()), template)
