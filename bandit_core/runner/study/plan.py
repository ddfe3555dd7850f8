"""A study's plan: reading it, checking it, and freezing it under a hash."""

import hashlib
import json
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import tomli_w
from pydantic import BaseModel, ConfigDict, Field

from bandit_core.errors import InputError, checked
from bandit_core.models.messages import Json
from bandit_core.models.player import Player, make_player
from bandit_core.policies.comparators import playable
from bandit_core.runner.play import check_cap, check_player
from bandit_core.runner.players import first_request
from bandit_core.worlds import WORLDS, make_setup
from bandit_core.worlds.episode import MAX_SEED, Setup, fingerprint

MAX_PLAN_BYTES = 1_000_000
MAX_SEEDS, MAX_GROUPS = 1_000, 40
CAPS = ("budget_usd", "max_calls")
CHOICES = {
    "provider",
    "primary",
    "world",
    "delay",
    "slow_arms",
    "drift",
    "task",
    "sandbox",
    "effort",
}


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Variant(Strict):
    """Of the prompt. One with nothing set is the standard prompt."""

    reason_first: bool = False
    hide_pending: bool = False
    told_of_change: bool = False
    system_prompt: str = ""


class Fields(Strict):
    name: str = Field(min_length=1, max_length=100)
    description: str = Field("", max_length=2_000)
    seeds: int = Field(ge=1, le=MAX_SEEDS)
    first_seed: int = Field(0, ge=0, le=MAX_SEED - MAX_SEEDS)
    primary: str
    budget_usd: float | None = Field(None, ge=0)
    max_calls: int | None = Field(None, ge=0, le=10**12)
    shuffle_labels: bool = True
    players: list[Json] = Field(min_length=1, max_length=MAX_GROUPS)
    setups: list[Json] = Field(min_length=1, max_length=MAX_GROUPS)
    prompts: list[Variant] = Field([Variant()], min_length=1, max_length=MAX_GROUPS)


@dataclass(frozen=True)
class Plan:
    fields: Fields  # with every player's and set-up's defaults filled in
    groups: tuple[tuple[Player, Setup], ...]

    @property
    def seeds(self) -> range:
        return range(self.fields.first_seed, self.fields.first_seed + self.fields.seeds)

    def toml(self) -> str:
        return tomli_w.dumps(self.fields.model_dump(exclude_none=True), multiline_strings=True)

    def frozen(self) -> str:
        """All that decides the result, the prompts and episodes included. The caps do not."""
        groups = []
        for player, setup in self.groups:
            request = first_request(setup, player)
            tools = [vars(tool) for tool in request.tools]
            sent = {"system": request.system, "message": request.prompt, "schema": request.schema}
            groups.append({**sent, "tools": tools, "episode": fingerprint(setup, self.seeds[0])})
        plan = self.fields.model_dump(exclude=set(CAPS), exclude_defaults=True)
        return json.dumps({"plan": plan, "groups": groups}, sort_keys=True)


def plan_id(frozen: str) -> str:
    return hashlib.sha256(frozen.encode()).hexdigest()[:16]


def thaw(frozen: str) -> Plan:
    return make_plan(json.loads(frozen)["plan"])


def read_plan(data: bytes) -> Plan:
    if len(data) > MAX_PLAN_BYTES:
        raise InputError("The file is over 1 MB, so it is not a plan. Give a TOML file.")
    try:
        return make_plan(_tidy(tomllib.loads(data.decode("utf-8-sig"))))
    except UnicodeDecodeError:
        raise InputError("The plan is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"The plan is not valid TOML: {error}.") from None


def _tidy(value: Any, name: str = "") -> Any:
    """Letter case means nothing in a field's name, or in a choice from a list."""
    if isinstance(value, dict):
        tidied = {key.lower().replace("-", "_"): item for key, item in value.items()}
        if len(tidied) < len(value):
            raise InputError(f"{name or 'The plan'} has one field twice, in two spellings.")
        return {key: _tidy(item, key) for key, item in tidied.items()}
    if isinstance(value, list):
        return [_tidy(item, name) for item in value]
    return value.strip().lower() if isinstance(value, str) and name in CHOICES else value


def make_plan(given: Mapping[str, object]) -> Plan:
    with checked():
        fields = Fields.model_validate(given)
    players, setups = [], []
    for number, table in enumerate(fields.players):
        with _naming(f"players.{number}"):
            players.append(_player(table, fields))
    for number, table in enumerate(fields.setups):
        with _naming(f"setups.{number}"):
            setups.append(make_setup(table))
            if setups[-1].world not in WORLDS:
                raise InputError(f"world: choose one of {', '.join(WORLDS)}.")
        if fields.primary not in (allowed := playable(setups[-1])):
            raise InputError(f"primary: for setups.{number}, choose from {', '.join(allowed)}.")
    filled = {
        "players": [player.model_dump(exclude_defaults=True) for player in players],
        "setups": [_written(setup) for setup in setups],
    }
    return Plan(fields.model_copy(update=filled), _groups(fields, players, setups))


def _player(table: Json, fields: Fields) -> Player:
    if "shuffle_labels" in table:
        raise InputError("shuffle_labels: set it at the top of the plan, for every player.")
    for name in ("provider", "model", "base_url"):
        if not isinstance(table.get(name, "" if name == "base_url" else None), str):
            raise InputError(f"{name}: give it, as text in quotes.")
    player = make_player(**table)
    if player.provider == "person":
        raise InputError("provider: a study runs unattended, so a person cannot play in it.")
    if fields.budget_usd is not None:
        check_cap(player, fields.budget_usd)
    return player


def _written(setup: Setup) -> Json:
    usual = {"world", "horizon", "delay", "task"}
    changed = setup.model_dump(mode="json", exclude_defaults=True)
    return setup.model_dump(mode="json", include=usual) | changed


def _groups(
    fields: Fields, players: list[Player], setups: list[Setup]
) -> tuple[tuple[Player, Setup], ...]:
    """Every player in every variant on every set-up, except where a world has no such thing."""
    groups: dict[tuple[Player, Setup], None] = {}
    for number, player in enumerate(players):
        for index, variant in enumerate(fields.prompts if player.is_model else [Variant()]):
            with _naming(f"players.{number}" + (f" with prompts.{index}" if index else "")):
                settings = player.model_dump() | variant.model_dump(exclude_defaults=True)
                settings["shuffle_labels"] = fields.shuffle_labels and player.is_model
                varied = make_player(**settings)
                groups |= dict.fromkeys((varied, setup) for setup in _fitting(varied, setups))
            if len(groups) > MAX_GROUPS:
                raise InputError(f"The plan has over {MAX_GROUPS} groups. Split it in two.")
    return tuple(groups)


def _fitting(player: Player, setups: list[Setup]) -> list[Setup]:
    fitting, misfit = [], InputError()
    for setup in setups:
        try:
            check_player(setup, player)
            fitting.append(setup)
        except InputError as error:
            misfit = error
    if not fitting:
        raise misfit
    return fitting


@contextmanager
def _naming(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{field}: {error}") from None
