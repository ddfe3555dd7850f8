"""The widgets that choose a server and one of its models."""

import streamlit as st

from bandit_core.errors import BanditError, checked
from bandit_core.models.endpoint import OFFERED, PROVIDERS, Model, tidy_url
from bandit_core.models.listing import Prices, list_models
from bandit_core.players import PLAYER_SETTINGS
from bandit_core.store import Store
from bandit_core.ui.shared.fields import field
from bandit_core.ui.shared.key_form import server_key
from bandit_core.ui.shared.plain_text import Unanswered, notice
from bandit_core.ui.shared.widgets import kept

OWN_BUTTON = ("anthropic", "openai")
MORE_HOSTED, LOCAL = "more", "local"
# The buttons under Player. The last two stand for several servers each.
BUTTONS = {id_: PROVIDERS[id_].name for id_ in OWN_BUTTON}
BUTTONS |= {MORE_HOSTED: "Other hosted", LOCAL: PROVIDERS[LOCAL].name}


def pick_model(store: Store, button: str) -> tuple[Model, Prices | None]:
    """Draw the menu of a provider's models. Returns the choice, and its prices if listed."""
    if button in OWN_BUTTON:
        provider, base_url = button, PROVIDERS[button].url
        models: dict[str, Prices | None] = {
            id_: None for id_, offer in OFFERED.items() if offer.provider == provider
        }
    else:
        server, typed = _pick_server(hosted=button == MORE_HOSTED)
        provider, base_url = server.provider, server.base_url
        models = _models(store, server, typed)
    model = st.selectbox(
        "Model",
        models,
        index=0 if len(models) < 20 else None,  # the first of hundreds is no suggestion
        format_func=lambda id_: id_ + _price_text(models.get(id_)),
        accept_new_options=True,
        placeholder="Type a model id",
        help="Choose one, or type any other id.",
        **kept(f"model {provider} {base_url} {bool(models)}"),
    )
    if not model:
        raise Unanswered("Choose a model, or type its id.")
    with checked():
        return Model(provider=provider, model=model, base_url=base_url), models.get(model)


def _pick_server(hosted: bool) -> tuple[Model, bool]:
    """Draw the choice of a server. Returns the server, and whether its address was typed."""
    names = {
        id_: "Any other server" if id_ == LOCAL else known.name
        for id_, known in PROVIDERS.items()
        if known.hosted == hosted and id_ not in OWN_BUTTON
    }
    name_side, address_side = st.columns([2, 3])
    provider = name_side.selectbox(
        "Server", names, format_func=names.__getitem__, **kept(f"server {hosted}")
    )
    with address_side:
        usual = PROVIDERS[provider].url or "http://127.0.0.1:PORT/v1"
        typed = field(PLAYER_SETTINGS["base_url"], placeholder=usual, **kept(f"url {provider}"))
    if not (base_url := tidy_url(provider, typed)):
        raise Unanswered("Choose your server by name, or type its address.")
    with checked():
        return Model(provider=provider, model="any", base_url=base_url), bool(typed.strip())


def _models(store: Store, server: Model, typed: bool) -> dict[str, Prices | None]:
    """Ask a server for its models and prices. A local one's usual address waits for a click."""
    key = server_key(store, server)
    asked = f"list the models at {server.base_url}"
    # Something else may be listening at a named server's usual address.
    if not (server.hosted or typed or st.session_state.get(asked)):
        st.button("List its models", on_click=st.session_state.update, args=[{asked: True}])
        return {}
    if server.hosted and not key:
        raise Unanswered(f"Type your {server.hosted.name} key to see its models.")
    try:
        return (_kept_listing if server.hosted else list_models)(server.base_url, key)
    except BanditError as error:
        notice(str(error), "warning", "The server's models could not be listed")
        return {}


@st.cache_data(ttl=600, max_entries=8, show_spinner="Listing the models")
def _kept_listing(base_url: str, key: str) -> dict[str, Prices | None]:
    return dict(sorted(list_models(base_url, key).items()))


def _price_text(prices: Prices | None) -> str:
    return f" (${prices[0]:g} in, ${prices[1]:g} out, a million tokens)" if prices else ""
