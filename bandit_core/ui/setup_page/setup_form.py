"""The widgets that choose a set-up."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bandit_core.agent.sandbox import why_unusable
from bandit_core.errors import BanditError
from bandit_core.store import Store
from bandit_core.ui.setup_page.log_form import offer_more_readers, pick_log, pick_played_log
from bandit_core.ui.shared.address import bookmarked, one_of
from bandit_core.ui.shared.fields import bookmarked_fields
from bandit_core.ui.shared.plain_text import in_the_pages_words
from bandit_core.ui.shared.scenarios import pick_scenario
from bandit_core.ui.shared.widgets import choice, kept
from bandit_core.worlds.catalogue import WORLDS, make_setup, setup_settings
from bandit_core.worlds.log_files.log_setup import log_setup
from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.setup import Setup, World


def pick_setup(store: Store) -> Setup:
    """Draw the scenarios, with every setting folded below them, and return the chosen set-up."""
    scenarios = st.container(gap="xsmall")
    log_side = st.container()
    setup = None
    # A bookmark's settings are in view. After that, only the user opens or shuts the fold.
    settings = st.expander("All settings", st.session_state.setdefault("unfolded", is_bookmarked()))
    try:
        with settings:
            # An archive is read as a log is, and so needs no entry of its own.
            titles = {id_: offered.title for id_, offered in WORLDS.items() if id_ != "archive"}
            name = bookmarked("world", "clicks", one_of(titles), partial(choice, "World", titles))
        if (world := WORLDS[name]).reads_log:
            with log_side:
                setup = pick_played_log(store, name) or _log_setup(name, world, settings)
        else:
            with settings:
                setup = _synthetic_setup(name, world)
    except BanditError:
        with scenarios:
            pick_scenario(None)
        raise
    with scenarios:
        pick_scenario(setup)
    return setup


def is_bookmarked() -> bool:
    """Whether the address bar holds any setting of a set-up."""
    return any(name in st.query_params for name in ("world", *setup_settings()))


def _synthetic_setup(name: str, world: World) -> Setup:
    unusable = _unusable_sandboxes(world)
    fields = bookmarked_fields(world.settings.values(), without=unusable)
    for problem in unusable.values():
        st.text(f"Not offered. {problem}")
    return make_setup({"world": name, **fields})


def _unusable_sandboxes(world: World) -> dict[str, str]:
    """The world's sandboxes that do not work on this computer, each with the reason."""
    if not (setting := world.settings.get("sandbox")):
        return {}
    with st.spinner("Checking the sandboxes"):
        return {kind: problem for kind in setting.choices if (problem := why_unusable(kind))}


def _log_setup(name: str, world: World, settings: DeltaGenerator) -> Setup:
    """Draw the form for a click log, with the world's fields in `settings`. Returns the set-up."""
    above = st.container()  # what was left out must be in view when Start is
    counts, file, how = pick_log()
    replaced = [*Delay.model_fields] if how.delay_column else []
    replaced += ["segments", "overlap"] if how.segment_column else []
    replaced += ["with_replacement", "segments", "overlap"] if how.test_column else []
    with settings:
        fields = bookmarked_fields(
            setting for setting in world.settings.values() if setting.name not in replaced
        )
        if how.test_column:
            about = "Plays this many arms of each test, and leaves out the tests that have fewer."
            fields["arms"] = st.number_input(
                "Arms of each test",
                value=None,
                step=1,
                placeholder="All",
                help=about,
                **kept("test arms"),
            )
    setup, notes = log_setup(counts, file, how, fields | {"world": name})
    for note in notes:
        above.text(in_the_pages_words(note))
    offer_more_readers(setup, "readers_per_pull")
    return setup
