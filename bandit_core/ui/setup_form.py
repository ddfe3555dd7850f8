"""The widgets that choose a set-up."""

import streamlit as st

from bandit_core.agent.sandbox import why_unusable
from bandit_core.store import Store
from bandit_core.ui.fields import bookmarked_fields, field
from bandit_core.ui.logs import pick_log, pick_played_log
from bandit_core.ui.widgets import bookmarked, choice, kept
from bandit_core.worlds import make_setup, worlds
from bandit_core.worlds.delays import Delay
from bandit_core.worlds.log_file import LOG_SETTINGS, log_setup
from bandit_core.worlds.setup import Setup, World


def pick_setup(store: Store) -> Setup:
    name = choice("World", {id_: it.title for id_, it in worlds().items()}, **bookmarked("world"))
    world = worlds()[name]
    if world.reads_log:
        return pick_played_log(store) or _log_setup(world)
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


def _log_setup(world: World) -> Setup:
    counts, own_delays = pick_log()
    replaced = Delay.model_fields if own_delays else {}
    fields = bookmarked_fields(it for it in world.settings.values() if it.name not in replaced)
    largest = field(LOG_SETTINGS["keep_largest"], placeholder="All", **kept("keep largest"))
    return log_setup(counts, fields | {"own_delays": own_delays}, largest)
