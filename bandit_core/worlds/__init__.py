"""What is true: rates, delays and luck. A player sees only an `Observation` of it."""

from collections.abc import Mapping

from bandit_core.errors import InputError, checked
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.drift import DriftSetup
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.log import LogSetup
from bandit_core.worlds.probes import ProbeSetup
from bandit_core.worlds.restless import RestlessSetup

WORLDS: dict[str, type[Setup]] = {
    "clicks": ClickSetup,
    "drift": DriftSetup,
    "restless": RestlessSetup,
    "log": LogSetup,
}
# A battery of probes is stored as a run, but is no world to play.
STORED: dict[str, type[Setup]] = {**WORLDS, "probes": ProbeSetup}


def make_setup(fields: Mapping[str, object]) -> Setup:
    """A checked set-up. A field that is None takes its default."""
    given = {name: value for name, value in fields.items() if value is not None}
    world = str(given.get("world", "clicks"))
    if world not in STORED:
        raise InputError(f"world: choose one of {', '.join(WORLDS)}, not {world[:40]}.")
    known = STORED[world].model_fields
    if strays := [name for name in given if name not in known]:
        raise InputError(
            f"{strays[0]}: the world {world} has no such setting. It has {', '.join(known)}."
        )
    with checked():
        return STORED[world].model_validate(given)
