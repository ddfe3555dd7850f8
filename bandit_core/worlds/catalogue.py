"""The worlds, each a choice of parts, and making a set-up of one from its settings."""

from collections.abc import Mapping

from bandit_core.errors import InputError
from bandit_core.settings import Json, Setting
from bandit_core.worlds.archive import ArchiveSetup
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.parts.delays import LogDelay
from bandit_core.worlds.parts.drift import Drift
from bandit_core.worlds.parts.logged_rates import Log
from bandit_core.worlds.parts.past_tests import PastTests
from bandit_core.worlds.restless import RestlessSetup
from bandit_core.worlds.setup import Setup, World

WORLDS = {
    "clicks": World("Delayed clicks", ClickSetup),
    "drift": World("Drifting clicks", ClickSetup, {"change": Drift}),
    "restless": World("Restless machines", RestlessSetup),
    "log": World("My log", ClickSetup, {"source": Log, "lag": LogDelay}),
    "drifting-log": World(
        "My log, drifting", ClickSetup, {"source": Log, "lag": LogDelay, "change": Drift}
    ),
    "archive": World("My past tests", ArchiveSetup, {"source": PastTests, "lag": LogDelay}),
}


def find_world(name: object) -> World:
    if (world := WORLDS.get(str(name))) is None:
        raise InputError(f"world: choose one of {', '.join(WORLDS)}, not {str(name)[:40]}.")
    return world


def setup_settings() -> dict[str, Setting]:
    """The settings of every world, by name. Where two worlds share one, the first's stands."""
    found: dict[str, Setting] = {}
    for world in WORLDS.values():
        found |= {name: setting for name, setting in world.settings.items() if name not in found}
    return found


def make_setup(fields: Mapping[str, object]) -> Setup:
    """Build and validate a set-up from its settings. A field that is None takes its default."""
    given = {"world": "clicks"} | {
        name: value for name, value in fields.items() if value is not None
    }
    world = find_world(given["world"])
    for name in (name for name in given if name not in world.fields):
        having = [
            id_ for id_, other in WORLDS.items() if name in other.settings and not other.reads_log
        ]
        way_out = f"Give --world {having[0]}." if having else f"It has {', '.join(world.settings)}."
        raise InputError(f"{name}: the world {given['world']} has no such setting. {way_out}")
    return world.make(given)


def with_stored_split(record: Json) -> Json:
    """Fill in the split of a stored restless set-up that names none.

    Such a run was played on the test's machines, whatever its task.
    """
    return {"split": "test"} | record if record.get("world") == "restless" else record
