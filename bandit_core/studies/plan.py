"""A study's plan: reading it, checking it, and freezing it under a hash."""

import hashlib
import json
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, cast

import tomli_w
from pydantic import BaseModel, ConfigDict, Field

from bandit_core.analysis.planned import ADJUSTED_RULE, PAIRED_RULE
from bandit_core.errors import InputError, checked
from bandit_core.models.keys import check_variable
from bandit_core.play.caps import check_cap
from bandit_core.players import PLAYER_SETTINGS, make_player, read_player
from bandit_core.players.player import Player
from bandit_core.policies.comparators import playable
from bandit_core.prompts.rounds import Variant
from bandit_core.settings import Json
from bandit_core.studies.frozen import CAPS, frozen_fields, only_set, thawed_fields, written
from bandit_core.worlds import make_setup, setup_settings
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.setup import Setup

MAX_PLAN_BYTES = 1_000_000
MAX_SEEDS, MAX_GROUPS = 1_000, 40


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class PlannedVariant(Strict, Variant):
    pass


class Fields(Strict):
    name: str = Field(min_length=1, max_length=100)
    description: str = Field("", max_length=2_000)
    seeds: int = Field(ge=1, le=MAX_SEEDS)
    first_seed: int = Field(0, ge=0, le=MAX_SEED - MAX_SEEDS)
    primary: str
    analysis: Literal["adjusted", "paired"] = "adjusted"
    budget_usd: float | None = Field(None, ge=0)
    max_calls: int | None = Field(None, ge=0, le=10**12)
    shuffle_labels: bool = True
    players: list[Json] = Field(min_length=1, max_length=MAX_GROUPS)
    setups: list[Json] = Field(min_length=1, max_length=MAX_GROUPS)
    prompts: list[PlannedVariant] = Field([PlannedVariant()], min_length=1, max_length=MAX_GROUPS)


@dataclass(frozen=True)
class Plan:
    fields: Fields  # with every player's and set-up's defaults filled in
    groups: tuple[tuple[Player, Setup], ...]
    thawed_from: str = ""  # the frozen text, where it is a registered study's
    # The variables that it names for servers' keys, by account. They are no part of the study.
    key_variables: Mapping[str, str] = field(default_factory=dict)
    source: str = ""  # a hash of it as it was written, before any default was filled in

    @property
    def seeds(self) -> range:
        return range(self.fields.first_seed, self.fields.first_seed + self.fields.seeds)

    def toml(self) -> str:
        return tomli_w.dumps(self.fields.model_dump(exclude_none=True), multiline_strings=True)

    def frozen(self) -> str:
        """All that decides the result, the prompts and episodes included. The caps do not."""
        groups = []
        for player, setup in self.groups:
            request = player.first_request(setup)
            tools = [vars(tool) for tool in request.tools]
            sent = {"system": request.system, "message": request.prompt, "schema": request.schema}
            groups.append({**sent, "tools": tools, "episode": setup.fingerprint(self.seeds[0])})
        return json.dumps({"plan": frozen_fields(self.fields), "groups": groups}, sort_keys=True)

    @property
    def id(self) -> str:
        return plan_id(self.thawed_from or self.frozen())

    @property
    def rule(self) -> int:
        """Of analysis, if it is registered now."""
        return ADJUSTED_RULE if self.fields.analysis == "adjusted" else PAIRED_RULE

    def as_it_once_was(self) -> "Plan":
        """A file that names no analysis may be older than the choice, and was then paired."""
        if "analysis" in self.fields.model_fields_set:
            return self
        return replace(self, fields=self.fields.model_copy(update={"analysis": "paired"}))

    def check_new(self) -> None:
        """Raises if it may not be registered, though a study that has it may be resumed."""
        for player, setup in self.groups:
            player.check_new(setup)

    @property
    def caps(self) -> tuple[float | None, int | None]:
        return self.fields.budget_usd, self.fields.max_calls

    def with_caps(self, budget_usd: float | None, max_calls: int | None) -> "Plan":
        caps = {"budget_usd": budget_usd, "max_calls": max_calls}
        with checked():
            return replace(self, fields=Fields.model_validate(self.fields.model_dump() | caps))


def plan_id(frozen: str) -> str:
    return hashlib.sha256(frozen.encode()).hexdigest()[:16]


def thaw(frozen: str) -> Plan:
    """The plan as it was registered, whatever today's defaults are."""
    return replace(_plan(thawed_fields(frozen), read_player), thawed_from=frozen)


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
    return value.strip().lower() if isinstance(value, str) and name in _choices() else value


@cache
def _choices() -> set[str]:
    declared = (setup_settings() | PLAYER_SETTINGS).values()
    return {"provider", "primary", "analysis", "world", *(it.name for it in declared if it.choices)}


def make_plan(given: Mapping[str, object]) -> Plan:
    """A new plan, with today's defaults filled in."""
    plan = _plan(given, _new_player)
    if plan.fields.budget_usd is not None:
        for number, table in enumerate(plan.fields.players):
            with _naming(f"players.{number}"):
                check_cap(read_player(table), plan.fields.budget_usd)
    uncapped = {name: it for name, it in given.items() if name not in CAPS}
    source = plan_id(json.dumps(uncapped, sort_keys=True, default=str))
    return replace(
        plan, source=source, key_variables=_key_variables(cast(list[Json], given["players"]))
    )


def _key_variables(tables: list[Json]) -> dict[str, str]:
    found: dict[str, str] = {}
    for number, table in enumerate(tables):
        if "api_key_env" in table:
            player, name = _new_player(table), table["api_key_env"]
            with _naming(f"players.{number}"):
                check_variable(player.server, name)
                if (
                    found.setdefault(player.account, name) != name
                    or [*found.values()].count(name) > 1
                ):
                    raise InputError("api_key_env: give each server one variable of its own.")
    return found


def _plan(given: Mapping[str, object], to_player: Callable[[Json], Player]) -> Plan:
    with checked():
        fields = Fields.model_validate(given)
    players, setups = [], []
    for number, table in enumerate(fields.players):
        with _naming(f"players.{number}"):
            players.append(to_player(table))
    for number, table in enumerate(fields.setups):
        with _naming(f"setups.{number}"):
            setups.append(make_setup(table))
        if fields.primary not in (allowed := playable(setups[-1])):
            raise InputError(f"primary: for setups.{number}, choose from {', '.join(allowed)}.")
    filled = {"players": [it.written() for it in players], "setups": list(map(written, setups))}
    return Plan(fields.model_copy(update=filled), _groups(fields, players, setups))


def _new_player(table: Json) -> Player:
    if "shuffle_labels" in table:
        raise InputError("shuffle_labels: set it at the top of the plan, for every player.")
    for name in ("provider", "model", "base_url"):
        if not isinstance(table.get(name, "" if name == "base_url" else None), str):
            raise InputError(f"{name}: give it, as text in quotes.")
    player = make_player(**{name: it for name, it in table.items() if name != "api_key_env"})
    if not player.unattended:
        raise InputError("provider: a study runs unattended, so a person cannot play in it.")
    return player


def _groups(
    fields: Fields, players: list[Player], setups: list[Setup]
) -> tuple[tuple[Player, Setup], ...]:
    """Every player in every variant on every set-up, except where a world has no such thing."""
    groups: dict[tuple[Player, Setup], None] = {}
    for number, player in enumerate(players):
        for index, variant in enumerate(fields.prompts):
            with _naming(f"players.{number}" + (f" with prompts.{index}" if index else "")):
                settings = only_set(variant.model_dump())
                varied = player.varied(settings | {"shuffle_labels": fields.shuffle_labels})
                groups |= dict.fromkeys(_fitting(varied, setups))
            if len(groups) > MAX_GROUPS:
                raise InputError(f"The plan has over {MAX_GROUPS} groups. Split it in two.")
    return tuple(groups)


def _fitting(player: Player, setups: list[Setup]) -> list[tuple[Player, Setup]]:
    fitting, misfit = [], InputError()
    for setup in setups:
        try:
            fitting.append((player.on(setup), setup))
        except InputError as error:
            misfit = error
    if not fitting:
        raise misfit
    return fitting


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
