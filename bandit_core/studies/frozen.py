"""The fields of a frozen plan, format 1. Their text is hashed, so it never changes."""

import json
from contextlib import suppress

from pydantic import BaseModel

from bandit_core.errors import InputError
from bandit_core.players.player import UNSET, is_set
from bandit_core.prompts.variant import Variant
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.wording import counted
from bandit_core.worlds.catalogue import find_world
from bandit_core.worlds.setup import Setup

CAPS = ("budget_usd", "max_calls")
UNHASHED = (*CAPS, "fresh", "reuse")
ALWAYS_WRITTEN = ("world", "horizon", "delay", "task")
# What a frozen plan means by leaving a field out. These were the defaults when it was released,
# and stand here so that a default can change without changing a registered study.
LEFT_OUT: Json = {"first_seed": 0, "shuffle_labels": True, "prompts": [{}], "analysis": "paired"}
LEFT_OUT_OF_A_SETUP: Json = {
    "rates": [0.17, 0.06, 0.33, 0.24, 0.13, 0.55, 0.24, 0.28, 0.395, 0.24],
    "slow_arms": "best",
    "drift": "swap",
    "with_replacement": False,
    "machines": 5,
    "sandbox": "monty",
    "context_tokens": 8_000,
    "one_pull_a_turn": False,
    "no_notes": False,
    "split": "test",
    "mean_delay": None,
    "feedback": "all",
    "slow_shape": 0.2,
    "fast_shape": 1.0,
    "lost_share": 0.9,
    "rates_from": "",
    "arms": None,
    "readers_per_pull": 1,
    "segments": 1,
    "overlap": 0.0,
    "state_rules": False,
}


class _Outline(BaseModel):
    """The least that a frozen plan must hold in order not to count as damaged."""

    name: str
    setups: list[Json]
    prompts: list[Json] = []


def _short(whole: Json, changed: Json, left_out: Json) -> Json:
    """Drop the fields that need not be written.

    Those are the ones at their value in `left_out`, and those in neither it nor `changed`.
    """
    return {
        name: value
        for name, value in whole.items()
        if name in ALWAYS_WRITTEN
        or (value != left_out[name] if name in left_out else name in changed)
    }


def written(setup: Setup) -> Json:
    """Write a set-up as a plan's table, which means the same in a new plan and in a frozen one."""
    record = setup.record()
    table = _short(record, setup.record(exclude_defaults=True), LEFT_OUT_OF_A_SETUP)
    # A new plan that left these out would get other values than a frozen one.
    if setup.delays and setup.delays.has_slow_arms:
        table["slow_arms"] = record["slow_arms"]
    if record.get("task") == "train":
        table["split"] = record["split"]
    return table


def frozen_fields(fields: BaseModel) -> Json:
    """Return a plan's fields as they are hashed: without caps, choice of reuse or most defaults."""
    changed = fields.model_dump(exclude=set(UNHASHED), exclude_defaults=True)
    whole = fields.model_dump()
    variants, setups = map(only_set, whole["prompts"]), map(_frozen_setup, whole["setups"])
    tables = {"prompts": list(variants), "setups": list(setups)}
    return _short(whole | changed | tables, changed, LEFT_OUT)


def _frozen_setup(table: Json) -> Json:
    table = _short(table, table, LEFT_OUT_OF_A_SETUP)
    # A log's own delays were hashed as "instant", and a study's id must not change.
    return table | {"delay": "instant"} if table.get("own_delays") else table


def only_set(settings: Json) -> Json:
    """Drop the settings that are unset, and an empty name."""
    return {
        name: value
        for name, value in settings.items()
        if is_set(name, value) and (name, value) != ("name", "")
    }


def fields_in(frozen: str) -> Json:
    """Parse the fields of a frozen plan, with no defaults filled in. Raises if it is damaged."""
    try:
        fields: Json = json.loads(frozen)["plan"]
        _Outline.model_validate(fields)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(
            "The study's frozen plan is damaged. Restore a copy of the store or the bundle."
        ) from None
    return fields


def frozen_name(frozen: str) -> str:
    """Return a frozen plan's name, or a stand-in, so that a damaged study breaks no list."""
    try:
        return str(fields_in(frozen)["name"])
    except InputError:
        return "A damaged study"


def frozen_title(frozen: str) -> str:
    """Return a frozen plan's name and size, which tell a study from those that it grew from."""
    with suppress(InputError, LookupError, TypeError):
        fields = fields_in(frozen)
        players, seeds = counted(len(fields["players"]), "player"), counted(fields["seeds"], "seed")
        return f"{fields['name']}: {players}, {seeds}"
    return frozen_name(frozen)


def first_players_name(frozen: str) -> str:
    """The name that the plan gives its first player, if any."""
    return str(fields_in(frozen)["players"][0].get("name", ""))


def has_a_log(frozen: str) -> bool:
    """Whether the plan holds counts from one of the user's logs."""
    return any("tally" in table for table in fields_in(frozen)["setups"])


def has_a_private_form(frozen: str) -> bool:
    """Whether the plan is a standard test in any form but the public one."""
    return bool(fields_in(frozen).get("form"))


def is_test(frozen: str) -> bool:
    """Whether it is the standard test. A damaged plan is not."""
    with suppress(InputError):
        return "test" in fields_in(frozen)
    return False


def thawed_fields(frozen: str) -> Json:
    """Parse a frozen plan's fields, filling in those left out with the defaults of format 1."""
    fields = LEFT_OUT | fields_in(frozen)
    standard = {name: UNSET[name] for name in Variant.model_fields}
    prompts = [standard | table for table in fields["prompts"]]
    return fields | {"prompts": prompts, "setups": list(map(_thawed_setup, fields["setups"]))}


def _thawed_setup(table: Json) -> Json:
    known = find_world(table.get("world")).fields
    return {name: value for name, value in LEFT_OUT_OF_A_SETUP.items() if name in known} | table


def in_private_forms(store: Store) -> set[int]:
    """The ids of the runs that would show a private form's positions."""
    private = (
        id_ for id_ in store.studies.ids() if has_a_private_form(store.studies.get(id_).frozen)
    )
    return {run.id for study in private for run in store.all_runs(study)}
