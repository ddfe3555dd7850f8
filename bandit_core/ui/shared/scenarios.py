"""The buttons that fill in the form with a scenario."""

import streamlit as st

from bandit_core.ui.shared.fields import first_value
from bandit_core.ui.shared.kept_forms import ASKED
from bandit_core.worlds.catalogue import find_world, setup_settings
from bandit_core.worlds.named_setups import MY_OWN, SCENARIOS, Scenario, scenario_of
from bandit_core.worlds.setup import Setup


def choose_scenario(scenario: Scenario) -> None:
    """Fill in the form with a scenario's values. Call it before the form is drawn."""
    st.session_state[ASKED] = {}
    for name, setting in setup_settings().items():
        st.query_params.pop(setting.form.address or name, None)
    st.session_state["world"] = scenario.world
    st.session_state["played"] = None
    for name, setting in find_world(scenario.world).settings.items():
        st.session_state[setting.form.address or name] = scenario.fields.get(
            name, first_value(setting)
        )


def pick_scenario(setup: Setup | None) -> None:
    """Draw a button for each scenario, marking the one that the form now holds, if any.

    `setup` is None when the form makes no set-up.
    """
    reads_log = st.session_state.get("world") == SCENARIOS[MY_OWN].world
    shown = MY_OWN if reads_log else scenario_of(setup) if setup else None

    st.caption("Scenario")
    # Buttons, since a busy browser would send a pill's old value again, as if it were a click.
    with st.container(horizontal=True, gap="xsmall", key="scenarios"):
        for name, scenario in SCENARIOS.items():
            label = f"**{name}**" if name == shown else name  # a new type would lose the focus
            st.button(label, f"scenario {name}", on_click=choose_scenario, args=[scenario])
    if shown:
        st.caption(SCENARIOS[shown].about)
    elif setup:
        st.text(f"Your own: {setup.label}")
