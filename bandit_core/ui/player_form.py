"""The widgets that choose a player."""

import streamlit as st

from bandit_core.errors import BanditError, InputError
from bandit_core.models.client import list_models
from bandit_core.models.player import HOSTED, OFFERED, model_defaults
from bandit_core.models.prices import has_price
from bandit_core.players import NO_AI, PLAYER_SETTINGS, make_player, provider_names
from bandit_core.players.player import Player
from bandit_core.prompts.rounds import Variant
from bandit_core.report.runs import estimate_text
from bandit_core.store import Store
from bandit_core.ui.fields import field
from bandit_core.ui.sidebar import key_of, local_key, player_key
from bandit_core.ui.text import Unanswered, notice
from bandit_core.ui.widgets import choice, kept
from bandit_core.worlds.playable import Playable

OF_A_PLAN = ("shuffle_labels", *Variant.model_fields)  # which sets them for all its players


def pick_player(store: Store, setup: Playable, planning: bool = False) -> tuple[Player, str]:
    """The player and its key. It opens on a model if there is a key, and a comparator if not."""
    provider = choice(
        "Player",
        provider_names(unattended=planning),
        next(filter(key_of, HOSTED), "comparator"),
        **kept("planned provider" if planning else "provider"),
    )
    if provider in NO_AI:
        return make_player(provider, _pick_one(NO_AI[provider].offered(setup))), ""
    if provider == "local":
        base_url, key, models = _local_server(store)
    else:
        base_url, models = "", [id_ for id_, it in OFFERED.items() if it.provider == provider]
    model = st.selectbox(
        "Model",
        models,
        accept_new_options=True,
        placeholder="Type a model id",
        help="Choose one, or type any other id.",
        **kept(f"model {provider} {base_url} {bool(models)}"),
    )
    if not model:
        raise Unanswered("Choose a model, or type its id.")
    player = _with_settings(setup, provider, model, base_url, planning)
    return player, key if provider == "local" else player_key(store, player)


def show_estimate(player: Player, setup: Playable) -> None:
    if player.server:
        title = f"Estimated cost at {player.server.endpoint}"
        notice(estimate_text(player.on(setup).estimate(setup)), title=title)


def _pick_one(offered: dict[str, tuple[str, str]]) -> str:
    chosen = next(iter(offered))
    if len(offered) > 1:
        chosen = st.selectbox(
            "Comparator", offered, format_func=lambda id_: offered[id_][0], **kept(str([*offered]))
        )
    st.caption(offered[chosen][1])
    return chosen


def _local_server(store: Store) -> tuple[str, str, list[str]]:
    typed = field(
        PLAYER_SETTINGS["base_url"], placeholder="http://127.0.0.1:11434/v1", **kept("local url")
    )
    if not typed.strip():
        raise Unanswered("Start Ollama, LM Studio, llama.cpp or vLLM, and type its address above.")
    base_url = make_player("local", "any", typed).account
    key = local_key(store, base_url)
    try:
        return base_url, key, list_models(base_url, key)
    except BanditError as error:
        notice(str(error), "warning", "The server's models could not be listed")
        return base_url, key, []


def _with_settings(
    setup: Playable, provider: str, model: str, base_url: str, planning: bool
) -> Player:
    usual, given = make_player(provider, model, base_url), {"base_url": base_url}
    hidden = {*(OF_A_PLAN if planning else ()), *([] if provider in HOSTED else ["base_url"])}
    if usual.server and has_price(usual.server):
        hidden |= {"input_price", "output_price"}
    hints = model_defaults(provider, model) | {"base_url": usual.record()["base_url"]}
    with st.expander("Model settings"):
        for name, setting in PLAYER_SETTINGS.items():
            if name in hidden or (setting.type is bool and not _fits(usual, name, setup)):
                continue
            hint = {"placeholder": str(hints[name])} if hints.get(name) else {}
            # A setting of the prompt follows the user from model to model.
            key = name if name in OF_A_PLAN else f"{name} {provider} {model}"
            given[name] = field(setting, **hint, **kept(key))
    return make_player(provider, model, **given)


def _fits(player: Player, switch: str, setup: Playable) -> bool:
    try:
        player.varied({switch: True}).on(setup)
    except InputError:
        return False
    return True
