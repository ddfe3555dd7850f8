"""Building a study's plan by clicking, or from a file."""

from typing import Any

import streamlit as st

from bandit_core.players import PLAYER_SETTINGS
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS, playable
from bandit_core.prompts.rounds import Variant
from bandit_core.settings import settings_of
from bandit_core.store import Store
from bandit_core.studies.plan import Plan, make_plan, read_plan
from bandit_core.ui.fields import field
from bandit_core.ui.player_form import connection_test, pick_player
from bandit_core.ui.setup_form import pick_setup
from bandit_core.ui.text import Unanswered, explained, notice
from bandit_core.ui.widgets import kept
from bandit_core.worlds.setup import Setup

OWN, SHUFFLE = PLAYER_SETTINGS["system_prompt"], PLAYER_SETTINGS["shuffle_labels"]
VARIANTS: dict[str, dict[str, object]] = {"Standard": {}} | {
    it.label: {name: True} for name, it in settings_of(Variant).items() if it.type is bool
}


def pick_plan(store: Store) -> Plan:
    with st.expander("Use a plan file instead"):
        file = st.file_uploader("A plan, in TOML", type="toml")
    if file:
        if (plan := read_plan(file.getvalue())).key_variables:
            notice("A plan cannot choose a variable here. Give each server's key in the sidebar.")
        return plan
    setups: dict[Setup, str] = st.session_state.setdefault("planned setups", {})
    players: dict[Player, str] = st.session_state.setdefault("planned players", {})
    setup_side, player_side = st.columns(2, gap="medium", border=True)
    with setup_side:
        setup = pick_setup(store)
        if st.button("Add this set-up", icon=":material/add:"):
            setups[setup] = setup.label
        _listed("set-up", setups)
    with player_side:
        with explained():
            player, key = pick_player(store, setup, planning=True)
            buttons, tested = st.container(horizontal=True), st.container()
            with buttons:
                if st.button("Add this player", icon=":material/add:"):
                    players[player] = player.label
                connection_test(store, setup, player, key, tested)
        _listed("player", players)
    fields = _fields(list(setups) or [setup])
    if not (setups and players):
        raise Unanswered("Add at least one set-up and one player.")
    return make_plan(
        {
            **fields,
            "players": [player.written() for player in players],
            "setups": [setup.record() for setup in setups],
        }
    )


def _listed(kind: str, chosen: dict[Any, str]) -> None:
    for index, (item, name) in enumerate(list(chosen.items())):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"✓ {name}", width="stretch")
            if st.button("Remove", f"remove {kind} {index} of {len(chosen)}"):
                del chosen[item]
                st.rerun()


def _fields(setups: list[Setup]) -> dict[str, object]:
    shared = [id_ for id_ in playable(setups[0]) if all(id_ in playable(it) for it in setups)]
    name, seeds, primary, dollars, calls = st.columns([3, 2, 3, 2, 2])
    fields = {
        "name": name.text_input("Name", "my-study", **kept("study name")),
        "seeds": seeds.number_input("Seeds", value=20, **kept("study seeds")),
        "primary": primary.selectbox(
            "Primary comparator",
            shared,
            format_func=lambda id_: COMPARATORS[id_].name,
            help="The one that the verdict is about.",
            **kept("primary"),
        ),
        "budget_usd": dollars.number_input(
            "Cap ($)", value=None, placeholder="None", **kept("budget")
        ),
        "max_calls": calls.number_input(
            "Cap (calls)", value=None, step=1, placeholder="None", **kept("calls")
        ),
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.pills(
            "Prompt variants, each its own group",
            [*VARIANTS, OWN.label],
            selection_mode="multi",
            default="Standard",
            **kept("variants"),
        )
        shuffle = st.checkbox(SHUFFLE.label, True, help=SHUFFLE.help, **kept("shuffled"))
    prompts = [VARIANTS[name] for name in VARIANTS if name in chosen]
    if OWN.label in chosen:
        own = field(OWN, **kept("own prompt"))
        if not own.strip():
            raise Unanswered("Write the system prompt, or turn that variant off.")
        prompts.append({"system_prompt": own})
    return {**fields, "shuffle_labels": shuffle, "prompts": prompts or [{}]}
