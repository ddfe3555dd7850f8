"""What is true: rates, delays and luck. A player sees only an `Observation` of it."""

from collections.abc import Mapping
from importlib import import_module

from bandit_core.errors import InputError
from bandit_core.settings import Setting
from bandit_core.worlds.setup import Setup, World


def world_in(file: str) -> World:
    world: World = import_module(f"bandit_core.worlds.{file}").WORLD
    return world


WORLDS: dict[str, World | type[Setup]] = {
    "clicks": world_in("clicks"),
    "drift": world_in("drift"),
    "restless": world_in("restless"),
    "log": world_in("log"),
    "drifting-log": world_in("drifting_log"),
}


def worlds() -> dict[str, World]:
    """A set-up's class may be listed as it is, with its `title` and its usual parts."""
    return {
        name: it if isinstance(it, World) else World(it.title, it) for name, it in WORLDS.items()
    }


def find_world(name: object) -> World:
    if (world := worlds().get(str(name))) is None:
        raise InputError(f"world: choose one of {', '.join(WORLDS)}, not {str(name)[:40]}.")
    return world


def setup_settings() -> dict[str, Setting]:
    """Of every world. Where two worlds have a setting, the first one's declaration stands."""
    found: dict[str, Setting] = {}
    for world in worlds().values():
        found |= {name: it for name, it in world.settings.items() if name not in found}
    return found


def make_setup(fields: Mapping[str, object]) -> Setup:
    """A checked set-up. A field that is None takes its default."""
    given = {"world": "clicks"} | {name: it for name, it in fields.items() if it is not None}
    return find_world(given["world"]).make(given)
