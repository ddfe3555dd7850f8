"""Reading a plan from its file, with any log that it names."""

import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from bandit_core.errors import InputError
from bandit_core.players import PLAYER_SETTINGS
from bandit_core.policies.comparators import is_own
from bandit_core.settings import Json
from bandit_core.shipped import READY_PLANS
from bandit_core.studies.frozen import CAPS, written
from bandit_core.studies.plan_tables import OF_THE_PLAN, naming, swept_values
from bandit_core.worlds.catalogue import setup_settings
from bandit_core.worlds.log_files.log_setup import setup_from_log

MAX_PLAN_BYTES = 1_000_000
TOO_LONG = "a number that is too long for TOML. Write one of at most 18 digits."

OpenLog = Callable[[str], BinaryIO]


def logs_in(folder: Path) -> OpenLog:
    """Return a function that opens a log by its path from this folder."""

    def open_log(name: str) -> BinaryIO:
        try:
            if (path := folder / name).is_file():
                return path.open("rb")
        except (OSError, ValueError):
            pass
        raise InputError(
            f"log: {name[:200]} cannot be opened. Give its path from the plan's folder."
        )

    return open_log


def read_fields(data: bytes) -> Json:
    """Parse a plan's TOML into its fields, tidying the spelling of names and choices."""
    if len(data) > MAX_PLAN_BYTES:
        raise InputError("The file is over 1 MB, so it is not a plan. Give a TOML file.")
    try:
        fields: Json = _tidy(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise InputError("The plan is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"The plan is not valid TOML: {error}.") from None
    except ValueError:  # Python reads no integer of thousands of digits
        raise InputError(f"The plan has {TOO_LONG}") from None
    return fields


def with_logs_read(fields: Json, open_log: OpenLog) -> Json:
    """Return the fields with each log that a set-up names replaced by its counts."""
    if not isinstance(fields.get("setups"), list):
        return fields
    tables = []
    for number, table in enumerate(fields["setups"]):
        with naming(f"Set-up {number + 1}"):
            has_log = isinstance(table, dict) and "log" in table
            tables.append(_with_its_log(table, open_log) if has_log else table)
    return fields | {"setups": tables}


def _with_its_log(table: Json, open_log: OpenLog) -> Json:
    """Replace the log's name in a table by its counts, so that the study does not need the file."""
    kept = {name: table[name] for name in OF_THE_PLAN if name in table}
    fields = {name: value for name, value in table.items() if name not in (*OF_THE_PLAN, "log")}
    setting, values = swept_values(table)
    # With the largest value, since delays are cut off at the horizon.
    with open_log(path := str(table["log"])) as file:
        setup, _ = setup_from_log(
            file, Path(path).name, fields | ({setting: values[-1]} if values else {})
        )
    return {name: value for name, value in written(setup).items() if name != setting} | kept


def _tidy(value: Any, name: str = "") -> Any:
    """Normalise the spelling of field names and choices, in which letter case means nothing.

    Raises for a field that is given twice, or an integer that is too long.
    """
    if isinstance(value, dict):
        tidied = {key.lower().replace("-", "_"): item for key, item in value.items()}
        if len(tidied) < len(value):
            raise InputError(f"{name or 'The plan'} has one field twice, in two spellings.")
        return {key: _tidy(item, key) for key, item in tidied.items()}
    if isinstance(value, list):
        return [_tidy(item, name) for item in value]
    if isinstance(value, int) and value.bit_length() > 63:
        raise InputError(f"{name} has {TOO_LONG}")
    is_choice = isinstance(value, str) and name in _choices() and not is_own(value)
    return value.strip().lower() if is_choice else value


@cache
def _choices() -> set[str]:
    """Return the names of the fields whose text is a choice from a list."""
    declared = (setup_settings() | PLAYER_SETTINGS).values()
    of_the_plan = {"provider", "primary", "analysis", "world", *CAPS}
    return of_the_plan | {setting.name for setting in declared if setting.choices}


@cache
def ready_plans() -> dict[str, Json]:
    """Read the plans that ship with the package, by name. Each lacks only its players."""
    files = sorted(READY_PLANS.glob("*.toml"))
    plans = (with_logs_read(read_fields(file.read_bytes()), logs_in(READY_PLANS)) for file in files)
    return {plan["name"]: plan for plan in plans}
