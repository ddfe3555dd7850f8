"""What is true: rates, delays and luck. A player sees only an `Observation` of it."""

from collections.abc import Mapping

from bandit_core.errors import InputError, checked
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.episode import Setup

WORLDS: dict[str, type[Setup]] = {"clicks": ClickSetup}


def make_setup(fields: Mapping[str, object]) -> Setup:
    """A checked set-up. A field that is None takes its default."""
    given = {name: value for name, value in fields.items() if value is not None}
    world = str(given.get("world", "clicks"))
    if world not in WORLDS:
        raise InputError(f"world: choose one of {', '.join(WORLDS)}.")
    with checked():
        return WORLDS[world].model_validate(given)
