"""The kinds of player, each with its own fields, label and turn."""

from collections.abc import Mapping

from bandit_core.errors import InputError
from bandit_core.models.endpoint import PROVIDERS, model_defaults, tidy_url
from bandit_core.players.model_player import ModelPlayer
from bandit_core.players.no_ai import ComparatorPlayer, NoAiPlayer, OwnPolicyPlayer, PersonPlayer
from bandit_core.players.outside_player import OutsidePlayer
from bandit_core.players.player import UNSET, Player
from bandit_core.policies.comparators import is_own
from bandit_core.settings import Json, settings_of

# The provider is the tag. Any other is a model's, which becomes an agent where it has tools.
NO_AI: dict[str, type[NoAiPlayer]] = {"comparator": ComparatorPlayer, "person": PersonPlayer}
OUTSIDE = "outside"
PLAYER_SETTINGS = settings_of(ModelPlayer)
PERSON = PersonPlayer(provider="person", model="person")


def provider_names(unattended: bool = False) -> dict[str, str]:
    """Each provider's display name, by id.

    `unattended` leaves out the players that need someone at the screen.
    """
    others = {id_: kind.title for id_, kind in NO_AI.items() if kind.unattended or not unattended}
    return {id_: provider.name for id_, provider in PROVIDERS.items()} | others


def make_player(provider: str, model: str, base_url: str | None = None, **given: object) -> Player:
    """A new player. A setting that is None takes the model's default."""
    if provider not in (known := [*provider_names(), OUTSIDE]):
        raise InputError(f"provider: choose one of {', '.join(known)}.")
    fields_of_its_kind = _kind(provider, model).model_fields.items()
    defaults = {
        name: field.default for name, field in fields_of_its_kind if not field.is_required()
    }
    if provider in PROVIDERS:
        defaults |= model_defaults(provider, model)
    if given.get("answer") == "prior":
        defaults.pop("names", None)  # it has a default of its own
    fields = {"provider": provider, "model": model, "base_url": tidy_url(provider, base_url)}
    return read_player(
        defaults | fields | {name: value for name, value in given.items() if value is not None}
    )


def with_effort(player: Player, effort: object) -> Player:
    """The player at just this effort, where None sends none: not even its model's usual one."""
    return player.varied({"effort": effort}) if player.server else player


def read_player(record: Mapping[str, object]) -> Player:
    """A player as it was recorded: no default is applied, and it need not be installed."""
    kind = _kind(str(record.get("provider")), str(record.get("model")))
    foreign = (name for name in UNSET if name not in kind.model_fields)
    if given := [name for name in foreign if record.get(name, UNSET[name]) != UNSET[name]]:
        raise InputError(f"{given[0]}: this is one of a model's settings. Leave it out.")
    return kind.read(record)


def _kind(provider: str, model: str) -> type[Player]:
    """The class of player for this provider and model."""
    if provider == "comparator" and is_own(model):
        return OwnPolicyPlayer
    kinds: dict[str, type[Player]] = {OUTSIDE: OutsidePlayer, **NO_AI}
    return kinds.get(provider, ModelPlayer)


def unnamed(table: Json) -> Json:
    """A plan's table of a player or a prompt, less the name that the plan gives it."""
    return {key: value for key, value in table.items() if key != "name"}
