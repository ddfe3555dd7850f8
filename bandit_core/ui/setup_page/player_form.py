"""The widgets that choose a player."""

import time

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bandit_core.errors import InputError
from bandit_core.models.endpoint import Model, model_defaults
from bandit_core.models.listing import Prices
from bandit_core.models.prices import has_price
from bandit_core.play.caps import default_cap
from bandit_core.play.check import check
from bandit_core.play.estimate import estimate
from bandit_core.players import (
    NO_AI,
    OUTSIDE,
    PLAYER_SETTINGS,
    make_player,
    provider_names,
    read_player,
    with_effort,
)
from bandit_core.players.player import Player, disclosure
from bandit_core.prompts.variant import Named, Variant
from bandit_core.report.text.run_text import ASSUMED_PRICE, estimate_text
from bandit_core.report.text.server_text import checked_text
from bandit_core.settings import Json, Setting
from bandit_core.store import CallFilter, Store
from bandit_core.ui.setup_page.server_form import BUTTONS, OWN_BUTTON, pick_model
from bandit_core.ui.shared.fields import cap_field, field, row
from bandit_core.ui.shared.key_form import has_key, player_key
from bandit_core.ui.shared.plain_text import Unanswered, in_the_pages_words, notice
from bandit_core.ui.shared.widgets import choice, kept
from bandit_core.worlds.playable import Playable

PRICES = ("input_price", "output_price")
OF_A_PLAN = ("shuffle_labels", *Variant.model_fields)  # which sets them for all its players


def pick_player(
    store: Store,
    setup: Playable,
    planning: bool = False,
    outside: bool = False,
    usual_effort: bool = True,
) -> tuple[Player, str]:
    """Draw the form that chooses a player, and return the player and its API key.

    It opens on a model if there is a key, and on a comparator if not.
    """
    others = {id_: name for id_, name in provider_names(planning).items() if id_ in NO_AI}
    button = choice(
        "Player",
        BUTTONS | others | ({OUTSIDE: "Outside agent"} if outside else {}),
        next(filter(has_key, OWN_BUTTON), "comparator"),
        **kept(f"planned provider {outside}" if planning else "provider"),
    )
    if button == OUTSIDE:
        if not (name := st.text_input("The name that it plays under", **kept("agent name"))):
            raise Unanswered("Type the name that your agent gives when it opens a run.")
        return make_player(OUTSIDE, name), ""
    if button in NO_AI:
        player = make_player(button, _pick_one(NO_AI[button].offered(setup)))
    else:
        player = _with_settings(setup, *pick_model(store, button), planning, usual_effort)
    if setup.names and isinstance(player, Named) and player.naming == "hidden" and not planning:
        names = field(PLAYER_SETTINGS["names"], **kept("names"))
        player = read_player(player.record() | {"names": names})
    return player, player_key(store, player)


def check_connection(
    store: Store, setup: Playable, player: Player, key: str, place: DeltaGenerator
) -> None:
    """Draw the Test connection button for a model, with its result in `place`."""
    if not player.server:
        return
    # The result stands only while all that it could have depended on does.
    inputs = (player, setup, hash(key), store.count_calls(CallFilter()))
    if st.session_state["arrived"] or st.session_state.get("checked", [inputs])[0] != inputs:
        st.session_state.pop("checked", None)
    if st.button("Test connection", help="Makes a call or a few, and stores no run."):
        with place, st.spinner("Testing", show_time=True):
            st.session_state["checked"] = (
                inputs,
                check(store, setup, player, key),
                time.strftime("%H:%M"),
            )
    if "checked" in st.session_state:
        _, found, at = st.session_state["checked"]
        with place:
            text = in_the_pages_words(checked_text(found, setup.horizon))
            notice(text, "good" if found.ok else "error", f"Tested at {at}")


def show_estimate(store: Store, player: Player, setup: Playable) -> None:
    """Draw what a run of a model is likely to cost, and the player's disclosure if it has one."""
    if player.server:
        title = f"Estimated cost at {player.server.endpoint}"
        found = estimate(store, player.on(setup), setup)
        assumed = f" {ASSUMED_PRICE}" if found.likely_usd is None else ""
        notice(estimate_text(found) + assumed, title=title)
    if disclosure(player):
        notice(disclosure(player), "warning")


def pick_cap(store: Store, player: Player, setup: Playable, name: str) -> str:
    """Draw the spending cap's field, and return its text. A free player gets no field, and ""."""
    if estimate(store, playing := player.on(setup), setup).likely_usd == 0:
        return ""
    return cap_field(f"{default_cap(store, {(playing, setup): 1}):.2f}", **kept(name))


def _pick_one(offered: dict[str, tuple[str, str]]) -> str:
    """Choose an id from `offered`, which holds each one's name and description."""
    chosen = next(iter(offered))
    if len(offered) > 1:
        chosen = st.selectbox(
            "Comparator", offered, format_func=lambda id_: offered[id_][0], **kept(str([*offered]))
        )
    st.caption(offered[chosen][1])
    return chosen


def _with_settings(
    setup: Playable, model: Model, listed: Prices | None, planning: bool, usual_effort: bool
) -> Player:
    """Draw the settings that apply to the model, and return the player that they make."""
    provider = model.provider
    usual = make_player(model.provider, model.model, model.base_url)
    given: Json = {"base_url": model.base_url}
    hidden = {
        "names",
        *(set(OF_A_PLAN) - {"prior_strength"} if planning else ()),
        *([] if provider in OWN_BUTTON else ["base_url"]),
    }
    hidden.add("temperature" if provider == "anthropic" else "workspace_id")
    if model.hosted and has_price(model):  # a local server may be a proxy that charges
        hidden.update(PRICES)
    elif listed:
        hidden.update(PRICES)
        given |= dict(zip(PRICES, listed, strict=True))
    hints = model_defaults(provider, model.model) | {"base_url": model.base_url}
    hints["effort"] = (usual_effort and hints.get("effort")) or "Its own"
    shown = [
        setting
        for name, setting in PLAYER_SETTINGS.items()
        if name not in hidden and _fits(usual, setting, setup)
    ]
    with st.expander("Model settings"), st.container(gap="xsmall"):
        # Numbers and menus share a row, as do switches, and each text has its own.
        texts = [setting for setting in shown if setting.type is str and not setting.choices]
        switches = [setting for setting in shown if setting.type is bool]
        others = [setting for setting in shown if setting not in texts + switches]
        rows = [others[at : at + 3] for at in range(0, len(others), 3)]
        for together in filter(None, [*rows, switches, *([setting] for setting in texts)]):
            with row():
                for setting in together:
                    hint = (
                        {}
                        if setting in switches or setting.form.names
                        else {"placeholder": str(hints.get(setting.name) or "")}
                    )
                    given[setting.name] = field(
                        setting,
                        () if _can_ask_once(setup) else ["prior"],
                        **hint,
                        **kept(_field_name(setting.name, model)),
                    )
    player = make_player(provider, model.model, **given)
    return player if usual_effort else with_effort(player, given["effort"])


def _field_name(setting: str, model: Model) -> str:
    """The key of a setting's widget, which decides when its value is kept.

    A setting of the prompt follows the user from model to model, and an address its provider.
    """
    if setting in OF_A_PLAN:
        return setting
    return f"{setting} {model.provider} {'' if setting == 'base_url' else model.model}"


def _can_ask_once(setup: Playable) -> bool:
    return bool(setup.archive)


def _fits(player: Player, setting: Setting, setup: Playable) -> bool:
    """Whether a setting applies to this player on this set-up."""
    if setting.name == "shuffle_labels":
        return not setup.shuffles_itself
    if setting.name == "prior_strength":
        return _can_ask_once(setup)
    if setting.name not in OF_A_PLAN:
        return True
    tried = True if setting.type is bool else (setting.choices or ["{table}"])[-1]
    try:
        player.varied({setting.name: tried}).on(setup)
    except InputError:
        return False
    return True
