"""The widgets that choose a set-up."""

import streamlit as st

from bandit_core.agent.sandbox import why_unusable
from bandit_core.store import Store
from bandit_core.ui.fields import bookmarked_fields
from bandit_core.ui.logs import pick_log, pick_played_log
from bandit_core.ui.widgets import bookmarked, choice
from bandit_core.worlds import make_setup, worlds
from bandit_core.worlds.delays import Delay
from bandit_core.worlds.log_file import log_setup
from bandit_core.worlds.setup import Setup, World


def pick_setup(store: Store) -> Setup:
    name = choice("World", {id_: it.title for id_, it in worlds().items()}, **bookmarked("world"))
    world = worlds()[name]
    if world.reads_log:
        return pick_played_log(store, name) or _log_setup(name, world)
    unusable = _unusable_sandboxes(world)
    fields = bookmarked_fields(world.settings.values(), without=unusable)
    for problem in unusable.values():
        st.text(f"Not offered. {problem}")
    return make_setup({"world": name, **fields})


def _unusable_sandboxes(world: World) -> dict[str, str]:
    if not (setting := world.settings.get("sandbox")):
        return {}
    with st.spinner("Checking the sandboxes"):
        return {kind: problem for kind in setting.choices if (problem := why_unusable(kind))}


def _log_setup(name: str, world: World) -> Setup:
    counts, file, how = pick_log()
    replaced = [*Delay.model_fields] if how.delay_column else []
    replaced += ["segments", "overlap"] if how.segment_column else []
    fields = bookmarked_fields(it for it in world.settings.values() if it.name not in replaced)
    setup = log_setup(counts, file, how, fields | {"world": name})
    if readers := setup.suggested_readers:
        chosen = {"readers_per_pull": readers}
        label = f"Use {readers:,} readers a pull"
        st.button(label, type="primary", on_click=st.session_state.update, args=[chosen])
    return setup
