"""A plan's tables of set-ups, and the names that it gives to things."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bandit_core.analysis.verdicts.design import Sweep
from bandit_core.errors import InputError
from bandit_core.settings import Json
from bandit_core.studies.frozen import written
from bandit_core.worlds.catalogue import make_setup, setup_settings
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.setup import Setup

OF_THE_PLAN = ("name", "sweep")  # keys of a table that are no setting
MAX_NAME, MAX_VALUES = 60, 40


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Put `place` before the message of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def name_in(table: Json) -> str:
    """Return a table's checked name, or an empty one if it has none."""
    name = table.get("name", "")
    if not isinstance(name, str) or len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"name: give one line of at most {MAX_NAME} characters, in quotes.")
    return name.strip()


def named(table: Json, fields: Json) -> Json:
    """Return `fields`, with the table's name first if it has one."""
    return ({"name": name} if (name := name_in(table)) else {}) | fields


def refuse_repeats(names: Iterable[str], kind: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"Two {kind} are named {name}. Give each a name of its own.")


def numeric_settings() -> list[str]:
    return [name for name, setting in setup_settings().items() if setting.type in (int, float)]


def swept_values(table: Json) -> tuple[str, list[float]]:
    """Return the setting that a table sweeps and its rising values; both empty with no sweep."""
    if "sweep" not in table:
        return "", []
    if not isinstance(sweep := table["sweep"], dict) or len(sweep) != 1:
        raise InputError("sweep: give one setting, as in sweep = { mean_delay = [0, 5, 20] }.")
    [(setting, values)] = sweep.items()
    if setting not in numeric_settings():
        raise InputError(f"sweep: choose a numeric setting from {', '.join(numeric_settings())}.")
    numbers = isinstance(values, list) and all(type(value) in (int, float) for value in values)
    if not (numbers and 2 <= len(set(values)) == len(values) <= MAX_VALUES):
        raise InputError(f"sweep: give {setting} a list of 2 to {MAX_VALUES} different numbers.")
    return setting, sorted(values)


@dataclass(frozen=True)
class SetupTable:
    """One of a plan's set-up tables, expanded into its set-ups."""

    filled: Json  # with its defaults
    names: dict[Setup, str]  # one set-up, or one for each value of its sweep
    sweep: Sweep | None


def read_setup_table(table: Json, seeds: Container[int] = range(MAX_SEED + 1)) -> SetupTable:
    """Expand a plan's table into its set-ups. Of an archive, it keeps the tests of these seeds."""
    name = name_in(table)
    setting, values = swept_values(table)
    fields = {key: given for key, given in table.items() if key not in OF_THE_PLAN}
    if not values:
        setup = make_setup(fields).within(seeds)
        return SetupTable(named(table, written(setup)), {setup: name or setup.label}, None)
    setups = [make_setup(fields | {setting: value}).within(seeds) for value in values]
    by_setup = {setup: setup.record()[setting] for setup in setups}
    words = setting.replace("_", " ")
    names = {
        setup: f"{name}, {words} {by_setup[setup]:g}" if name else setup.label for setup in setups
    }
    shared = {key: given for key, given in written(setups[0]).items() if key != setting}
    filled = named(table, shared | {"sweep": {setting: list(by_setup.values())}})
    whole = f"{setups[0].label}, and the same with {words} up to {values[-1]:g}"
    return SetupTable(filled, names, Sweep(name or whole, setting, by_setup))
