"""A study's plan: checking it, and freezing it under a hash."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, cast

import tomli_w
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_serializer,
)

from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.player_names import full_names
from bandit_core.analysis.scoring.standard import StandardTest
from bandit_core.analysis.verdicts import named_contrasts
from bandit_core.analysis.verdicts.design import Cell, Design, Job, Planned, RunCounts
from bandit_core.analysis.verdicts.rules import (
    ANALYSIS_HELP,
    USUAL,
    estimators,
    newest_rules,
    usual_for,
)
from bandit_core.errors import InputError, checked
from bandit_core.models.keys import check_variable
from bandit_core.play.caps import CAP_HELP, NO_CAP, check_cap, default_cap
from bandit_core.players import make_player, read_player, unnamed
from bandit_core.players.player import Player, first_request, set_fields, setting_words
from bandit_core.policies.comparators import is_own, playable
from bandit_core.prompts.puzzles.forms import MAX_FORM, PUBLIC, refuse_public_game
from bandit_core.prompts.variant import Variant
from bandit_core.settings import Json, setting
from bandit_core.store import Store
from bandit_core.studies.frozen import UNHASHED, frozen_fields, only_set, thawed_fields
from bandit_core.studies.plan_tables import (
    name_in,
    named,
    naming,
    read_setup_table,
    refuse_repeats,
    swept_values,
)
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.setup import Setup

MAX_SEEDS, MAX_GROUPS, MAX_LOOKS, MAX_CONTRASTS = 1_000, 40, 10, 100
FRESH_HELP = "Adopt no finished run, and play everything again."
REUSE_HELP = "Adopt the finished runs. It is your word that the players have not changed since."
REUSE_OR_FRESH = "reuse: it adopts the finished runs, and fresh adopts none. Give only one."


def _none_is_no_cap(value: object, check: ValidatorFunctionWrapHandler) -> object:
    return NO_CAP if value == "none" else check(value)


def _known_analysis(name: str) -> str:
    if name not in newest_rules():
        raise ValueError(f"choose {' or '.join(newest_rules())}")
    return name


def _rising(looks: list[int]) -> list[int]:
    """Check that the looks are a short, rising list of large enough numbers of seeds."""
    if looks != sorted(set(looks)) or len(looks) > MAX_LOOKS or any(n < MIN_SEEDS for n in looks):
        raise ValueError(f"give up to {MAX_LOOKS} rising numbers of seeds, from {MIN_SEEDS} up")
    return looks


def _in_pairs(given: object) -> object:
    """Check that the contrasts are a list of pairs."""
    if not (
        isinstance(given, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in given)
    ):
        raise ValueError('give each as two names, as in [["A", "B"]]')
    return given


Liftable = WrapValidator(_none_is_no_cap)


class Strict(BaseModel):
    """A frozen model that refuses unknown fields, wrong types, infinity and NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class PlannedVariant(Strict, Variant):
    """One of a plan's prompt variants, which may have a name."""

    name: str = ""
    temperature: float | None = None


class Fields(Strict):
    """The fields of a plan's file, checked one by one."""

    name: str = setting(..., "Name", "Shown with the result.", min_length=1, max_length=100)
    description: str = setting("", "Description", "Shown with the result.", max_length=2_000)
    seeds: int = setting(
        ..., "Seeds", f"How many each group plays, up to {MAX_SEEDS:,}.", ge=1, le=MAX_SEEDS
    )
    first_seed: int = setting(
        0, "First seed", "Start past any that you have explored.", ge=0, le=MAX_SEED - MAX_SEEDS
    )
    primary: str = setting(
        ..., "Primary comparator", "The id of the comparator that the verdict is about."
    )
    analysis: Annotated[str, AfterValidator(_known_analysis)] = setting(
        USUAL.id, "Analysis", ANALYSIS_HELP
    )
    looks: Annotated[list[int], AfterValidator(_rising)] = setting(
        [],
        "Looks",
        "The numbers of seeds at which it may stop, as 10, 20, 40. The last is its seeds.",
    )
    contrasts: Annotated[list[list[str]], BeforeValidator(_in_pairs)] = setting(
        [], "Contrasts", named_contrasts.HELP, max_length=MAX_CONTRASTS
    )
    fresh: bool = setting(False, "Play every run again", FRESH_HELP)
    reuse: bool = setting(False, "Reuse the finished runs", REUSE_HELP)
    budget_usd: Annotated[float | None, Field(ge=0), Liftable] = setting(None, "Cap ($)", CAP_HELP)
    max_calls: Annotated[int | None, Field(ge=0, le=10**12), Liftable] = setting(
        None, "Cap (calls)", "A hard cap on calls, failed ones too. The word none lifts it."
    )
    shuffle_labels: bool = setting(
        True, "Shuffle the arm labels by seed", "For every model and outside agent of the plan."
    )
    players: list[Json] = Field(min_length=1, max_length=MAX_GROUPS)
    setups: list[Json] = Field(min_length=1, max_length=MAX_GROUPS)
    prompts: list[PlannedVariant] = Field([PlannedVariant()], min_length=1, max_length=MAX_GROUPS)
    test: Literal[1, 2] | None = None  # the version of the standard test that it is
    form: int | None = Field(None, ge=0, le=MAX_FORM)  # of that test

    @field_serializer("budget_usd", "max_calls")
    def _as_written(self, cap: float | None) -> object:
        return "none" if cap == NO_CAP else cap


@dataclass(frozen=True)
class Plan:
    """A checked plan: its fields, and the design of runs that they expand to."""

    fields: Fields  # with every player's and set-up's defaults filled in
    design: Design
    registered_as: str = ""  # the study's id, where it was thawed from one
    # The variables that it names for servers' keys, by account. They are no part of the study.
    key_variables: Mapping[str, str] = field(default_factory=dict)
    source: str = ""  # a hash of it as it was written, before any default was filled in

    @property
    def groups(self) -> tuple[Planned, ...]:
        return self.design.groups

    @property
    def seeds(self) -> range:
        return self.design.seeds

    @property
    def test(self) -> StandardTest:
        """The standard test that it is, where its fields name one."""
        assert self.fields.test, "only a test's plan is asked"
        return StandardTest(self.fields.test, self.fields.form or PUBLIC)

    def toml(self) -> str:
        """Write the plan as the text of a plan's file."""
        unused = {
            name
            for name in ("looks", "contrasts", "fresh", "reuse")
            if not getattr(self.fields, name)
        }
        fields = self.fields.model_dump(exclude_none=True, exclude=unused)
        fields["prompts"] = list(map(only_set, fields["prompts"]))
        return tomli_w.dumps(fields, multiline_strings=True)

    def frozen(self) -> str:
        """Write, as JSON, all that decides the result: prompts and episodes too, but no caps."""
        groups = []
        for player, setup in self.groups:
            request = first_request(player, setup)
            tools = [vars(tool) for tool in request.tools]
            sent = {"system": request.system, "message": request.prompt, "schema": request.schema}
            episode = setup.fingerprint(self.design.seeds_of(setup)[0])
            groups.append({**sent, "tools": tools, "episode": episode})
        return json.dumps({"plan": frozen_fields(self.fields), "groups": groups}, sort_keys=True)

    @property
    def id(self) -> str:
        """Its study's id: the one that it was registered under, or the hash of `frozen`."""
        return self.registered_as or plan_id(self.frozen())

    @property
    def rule(self) -> int:
        """The number of the rule of analysis that it gets if it is registered now."""
        return newest_rules()[self.fields.analysis]

    def check_new(self) -> None:
        """Raises if it may not be registered, though a study that has it may be resumed."""
        for player, setup in self.groups:
            player.check_new(setup)
            for seed in self.seeds[-1], self.seeds[0]:
                setup.at(seed)  # raises if it is past an archive's tests
                if not self.fields.test:
                    refuse_public_game(setup, seed)
            if why := estimators()[self.fields.analysis].why_unfit(setup):
                raise InputError(f"analysis, on {self.design.setup_names[setup]}: {why}")
        if (cap := self.caps[0]) is not None:
            check_cap([player for player, _ in self.groups], cap)

    @property
    def caps(self) -> tuple[float | None, int | None]:
        """Its caps in dollars and in calls. None is no cap."""
        usd, calls = self.written_caps
        return None if usd == NO_CAP else usd, None if calls == NO_CAP else calls

    @property
    def written_caps(self) -> tuple[float | None, int | None]:
        """Its caps as its fields give them: None if left out, and `NO_CAP` if lifted."""
        return self.fields.budget_usd, self.fields.max_calls

    def with_caps(self, budget_usd: float | None, max_calls: int | None) -> "Plan":
        caps = {"budget_usd": budget_usd, "max_calls": max_calls}
        written = {name: "none" if cap == NO_CAP else cap for name, cap in caps.items()}
        with checked():
            return replace(self, fields=Fields.model_validate(self.fields.model_dump() | written))

    def choosing(self, reuse: bool, fresh: bool) -> "Plan":
        """Return the plan with the user's choice to reuse or replay finished runs, if any."""
        if reuse and fresh:
            raise InputError(REUSE_OR_FRESH)
        choice = {"reuse": reuse, "fresh": fresh} if reuse or fresh else {}
        return replace(self, fields=self.fields.model_copy(update=choice))

    def with_default_cap(self, store: Store, to_play: RunCounts) -> "Plan":
        """Return the plan with the default dollar cap for `to_play`, unless it sets its own."""
        if self.fields.budget_usd is not None:
            return self
        return self.with_caps(default_cap(store, to_play), self.fields.max_calls)


def plan_id(frozen: str) -> str:
    """Hash a frozen plan's text into its study's id."""
    return hashlib.sha256(frozen.encode()).hexdigest()[:16]


def thaw(frozen: str) -> Plan:
    """Rebuild a plan from its frozen text, as it was registered, whatever today's defaults are."""
    return replace(_plan(thawed_fields(frozen), read_player), registered_as=plan_id(frozen))


def make_plan(given: Mapping[str, object], comparators: Sequence[str] = ()) -> Plan:
    """Check and build a new plan, with today's defaults. The user's own `comparators` join it."""
    if "test" in given or "form" in given:
        raise InputError(
            "test: the standard test needs no plan. Take it with `score`, or on Score."
        )
    if isinstance(looks := given.get("looks"), list) and looks:
        given = {"seeds": looks[-1], **given}
    plan = _plan(given := _with_own_players(given, comparators), _new_player)
    for number, table in enumerate(cast(list[Json], given["setups"])):
        if (swept := swept_values(table)[0]) in table:
            raise InputError(
                f"Set-up {number + 1}: {swept} is both given and swept. Leave one out."
            )

    hashed = {name: value for name, value in given.items() if name not in UNHASHED}
    code = "".join(table.get("code", "") for table in plan.fields.players)  # of the user's policies
    source = plan_id(json.dumps(hashed, sort_keys=True, default=str) + code)
    return replace(
        plan, source=source, key_variables=_key_variables(cast(list[Json], given["players"]))
    )


def extended(plan: Plan, changes: Json, comparators: Sequence[str] = ()) -> Plan:
    """Build a new plan that is this one but for the changes."""
    fields = plan.fields.model_dump(exclude_none=True) | changes
    return replace(make_plan(fields, comparators), key_variables=plan.key_variables)


def _with_own_players(given: Mapping[str, object], ids: Sequence[str]) -> Mapping[str, object]:
    """Add the user's own comparators to the players, so that the store holds their moves."""
    if not (isinstance(tables := given.get("players"), list) and tables):
        return given
    listed = [table.get("model") for table in tables if isinstance(table, dict)]
    own = dict.fromkeys(filter(is_own, [*ids, str(given.get("primary"))]))
    more = [{"provider": "comparator", "model": id_} for id_ in own if id_ not in listed]
    return {**given, "players": tables + more}


def make_test_plan(given: Mapping[str, object]) -> Plan:
    """Build the standard test's plan. Its player is taken as given, with no default filled in."""
    return _plan(given, read_player)


def _key_variables(tables: list[Json]) -> dict[str, str]:
    """Collect, by account, the environment variables that the players name for their keys."""
    found: dict[str, str] = {}
    for number, table in enumerate(tables):
        if "api_key_env" in table:
            player = _new_player(unnamed(table))
            name = table["api_key_env"]
            with naming(f"Player {number + 1}"):
                check_variable(player.server, name)
                if (
                    found.setdefault(player.account, name) != name
                    or [*found.values()].count(name) > 1
                ):
                    raise InputError("api_key_env: give each server one variable of its own.")
    return found


def _plan(given: Mapping[str, object], to_player: Callable[[Json], Player]) -> Plan:
    """Check the fields, and expand them into its design. `to_player` reads a player's table."""
    with checked():
        fields = Fields.model_validate(given)
    if fields.reuse and fields.fresh:
        raise InputError(REUSE_OR_FRESH)
    if fields.looks and fields.looks[-1] != fields.seeds:
        raise InputError(f"looks: the last must be the number of seeds, {fields.seeds}.")
    players = []
    tables = []
    seeds = range(fields.first_seed, fields.first_seed + fields.seeds)
    for number, table in enumerate(fields.players):
        with naming(f"Player {number + 1}"):
            player = to_player(unnamed(table)).varied({"shuffle_labels": False})  # the plan says
            players.append((name_in(table), player))
    for number, table in enumerate(fields.setups):
        with naming(f"Set-up {number + 1}"):
            tables.append(read_setup_table(table, seeds))
        own = [entrant.comparator for _, entrant in players if is_own(entrant.comparator or "")]
        if fields.primary not in (allowed := _playable_in_all(tables[-1].names)) + own:
            raise InputError(f"primary: for set-up {number + 1}, choose from {', '.join(allowed)}.")
    setup_names = {setup: name for table in tables for setup, name in table.names.items()}
    groups, cells = _groups(fields, players, list(setup_names))
    labels = full_names([player for player, _ in groups])
    names = {player: name or labels[player] for (player, _), name in groups.items()}
    refuse_repeats(
        {repr(entrant.record()): name for entrant, name in names.items()}.values(), "players"
    )
    refuse_repeats(setup_names.values(), "set-ups")
    sweeps = tuple(table.sweep for table in tables if table.sweep)
    filled = {
        "players": [named({"name": name}, set_fields(player)) for name, player in players],
        "setups": [table.filled for table in tables],
        "analysis": given.get("analysis", usual_for(setup_names).id),
    }
    design = Design(
        tuple(groups),
        seeds,
        fields.primary,
        names,
        setup_names,
        sweeps,
        looks=tuple(fields.looks),
        cells=cells,
    )
    named_pairings = named_contrasts.named_pairings(design, fields.contrasts)
    design = replace(design, named_contrasts=named_pairings)
    plan = Plan(fields.model_copy(update=filled), design)
    return replace(plan, design=_as_test(plan.test, fields, design)) if fields.test else plan


def _as_test(test: StandardTest, fields: Fields, design: Design) -> Design:
    """Add the standard test's puzzles and seeds to the design.

    Raises if the plan differs from the test: no other may pass for it, as one in a bundle might.
    """
    fixed = test.plan_fields(fields.seeds)
    player = design.groups[0][0]
    own_seeds = test.section_seeds(fields.seeds)
    if (
        design.looks
        or design.named_contrasts
        or (player.logs_calls and player.record()["prompt_version"] != test.version)
        or design.groups != tuple((player, setup) for setup in own_seeds)
        or any(getattr(fields, name) != value for name, value in fixed.items() if name != "setups")
    ):
        raise InputError("test: this plan is not the standard test.")
    fixed_settings = Variant.model_fields.keys() - ({"think_first"} if test.version > 1 else set())
    if varied := [name for name in set_fields(player) if name in fixed_settings]:
        raise InputError(f"{varied[0]}: the standard test has one prompt for all. Leave it out.")
    puzzles, seeds = test.puzzle_runs(may_remember=player.outside)
    jobs = (Job(turn, seed, player, puzzles) for turn, seed in enumerate(seeds))
    return replace(design, own_seeds=own_seeds, puzzles=tuple(jobs))


def _playable_in_all(setups: Iterable[Setup]) -> list[str]:
    """List the built-in comparators that can play every one of the set-ups."""
    first, *others = map(playable, setups)
    return [id_ for id_ in first if all(id_ in ids for ids in others) and not is_own(id_)]


def _new_player(table: Json) -> Player:
    """Make a player from its table in a new plan, with today's defaults. A person is refused."""
    if "shuffle_labels" in table:
        raise InputError("shuffle_labels: set it at the top of the plan, for every player.")
    for name in ("provider", "model", "base_url"):
        if not isinstance(table.get(name, "" if name == "base_url" else None), str):
            raise InputError(f"{name}: give it, as text in quotes.")
    player = make_player(**{name: value for name, value in table.items() if name != "api_key_env"})
    if player.at_the_screen:
        raise InputError("provider: a study runs unattended, so a person cannot play in it.")
    return player


def _groups(
    fields: Fields, players: list[tuple[str, Player]], setups: list[Setup]
) -> tuple[dict[Planned, str], dict[Player, set[Cell]]]:
    """List every player in every variant on every set-up, except where a world has no such thing.

    Each has the player's name, or none where the plan gives none. With them come `Design.cells`.
    """
    groups: dict[Planned, str] = {}
    cells: dict[Player, set[Cell]] = {}
    for number, (name, player) in enumerate(players):
        for index, variant in enumerate(fields.prompts):
            place = f"Player {number + 1}"
            if index:
                place += f" with prompt {index + 1}"
            with naming(place):
                settings = unnamed(only_set(variant.model_dump()))
                varied = player.varied(settings | {"shuffle_labels": fields.shuffle_labels})
                prompt = name_in({"name": variant.name}) if player.server else ""
                if name and not prompt and player.server:
                    prompt = ", ".join(setting_words(settings))
                says_its_nature = varied.outside or varied.asks_once
                usual = player.model if says_its_nature else player.short_label()
                both = ", ".join(filter(None, [name or usual, prompt]))
                if says_its_nature:
                    both += f" ({varied.nature})"
                for group in _fitting(varied, setups):
                    groups.setdefault(group, both if name or prompt else "")
                    cells.setdefault(group[0], set()).add(Cell(number, index))
            if len(groups) > MAX_GROUPS:
                raise InputError(f"The plan has over {MAX_GROUPS} groups. Split it in two.")
    return groups, cells


def _fitting(player: Player, setups: list[Setup]) -> list[tuple[Player, Setup]]:
    """Pair the player with each set-up that it can play. Raises if there is none."""
    fitting = []
    misfit = InputError()
    for setup in setups:
        try:
            fitting.append((player.on(setup), setup))
        except InputError as error:
            misfit = error
    if not fitting:
        raise misfit
    return fitting
