"""The widgets that choose a player."""

from typing import get_args

import streamlit as st

from bandit_core.errors import BanditError
from bandit_core.models.client import list_models
from bandit_core.models.player import (
    HOSTED,
    OFFERED,
    PERSON,
    PROVIDERS,
    Effort,
    Player,
    make_player,
)
from bandit_core.models.prices import has_price
from bandit_core.policies.comparators import COMPARATORS, playable
from bandit_core.store import Store
from bandit_core.ui.sidebar import key_of, local_key, player_key
from bandit_core.ui.text import Unanswered, notice
from bandit_core.ui.widgets import choice, kept
from bandit_core.worlds.episode import Setup

SHUFFLE_HELP = "The luck stays the same, and a liking for one number averages out."


def pick_player(store: Store, setup: Setup, planning: bool = False) -> tuple[Player, str]:
    """The player and its key. It opens on a model if there is a key, and a comparator if not."""
    default = next(filter(key_of, HOSTED), "comparator")
    names = {id_: it.name for id_, it in PROVIDERS.items() if not (planning and id_ == "person")}
    provider = choice(
        "Player", names, default, **kept("planned provider" if planning else "provider")
    )
    if provider == "person":
        st.caption("You, or the room, choose each arm, and see only what the model would.")
        return PERSON, ""
    if provider == "comparator":
        comparator = st.selectbox(
            "Comparator",
            playable(setup),
            format_func=lambda id_: COMPARATORS[id_].name,
            **kept(f"comparator {setup.world}"),
        )
        st.caption(f"No AI: a classical policy plays, for free. {COMPARATORS[comparator].about}")
        return make_player(provider, comparator), ""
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


def _local_server(store: Store) -> tuple[str, str, list[str]]:
    typed = st.text_input(
        "Server address",
        placeholder="http://127.0.0.1:11434/v1",
        help="Usually `http://127.0.0.1:PORT/v1`. The port is 11434 for Ollama, 1234 for "
        "LM Studio, 8080 for llama.cpp and 8000 for vLLM.",
        **kept("local url"),
    )
    if not typed.strip():
        raise Unanswered("Start Ollama, LM Studio, llama.cpp or vLLM, and type its address above.")
    base_url = make_player("local", "any", typed).base_url
    key = local_key(store, base_url)
    try:
        return base_url, key, list_models(base_url, key)
    except BanditError as error:
        notice(str(error), "warning", "The server's models could not be listed")
        return base_url, key, []


def _with_settings(
    setup: Setup, provider: str, model: str, base_url: str, planning: bool
) -> Player:
    usual = make_player(provider, model, base_url)
    more: dict[str, object] = {}
    with st.expander("Model settings"):
        if not planning:  # a plan has its own settings for the prompt
            more["shuffle_labels"] = st.checkbox(
                "Shuffle the arm labels by seed", help=SHUFFLE_HELP, **kept("shuffle")
            )
        if not planning and setup.kind == "drift":
            more["told_of_change"] = st.checkbox(
                "Tell it that the rates may change", **kept("told")
            )
        left, right = st.columns(2)
        effort = left.selectbox(
            "Reasoning effort",
            get_args(Effort),
            index=None,
            placeholder=usual.effort or "The model's own",
            **kept(f"effort {model}"),
        )
        max_tokens = right.number_input(
            "Token cap, thinking included",
            value=None,
            step=1_000,
            placeholder=str(usual.max_tokens),
            **kept(f"cap {model}"),
        )
        if not has_price(usual):
            for side, kind in ((left, "input"), (right, "output")):
                more[f"{kind}_price"] = side.number_input(
                    f"{kind.capitalize()} price ($ a million tokens)",
                    value=None,
                    **kept(f"{kind} price {model}"),
                )
        if provider in HOSTED:
            base_url = st.text_input(
                "Base URL, for a proxy on this machine",
                placeholder=HOSTED[provider].url,
                **kept(f"url {provider}"),
            )
    return make_player(provider, model, base_url, effort=effort, max_tokens=max_tokens, **more)
