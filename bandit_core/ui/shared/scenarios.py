"""A few named set-ups, each of which fills in the form."""

from dataclasses import dataclass
from functools import lru_cache

import streamlit as st

from bandit_core.settings import Json
from bandit_core.ui.shared.fields import first_value
from bandit_core.worlds.catalogue import find_world, make_setup
from bandit_core.worlds.setup import Setup


@dataclass(frozen=True)
class Scenario:
    """A named set-up, as the values that it puts in the form."""

    name: str
    about: str
    fields: Json

    @property
    def world(self) -> str:
        return str(self.fields.get("world", "clicks"))


MY_OWN = "My own headlines"
QUICK_GAME = Scenario(
    "A quick game",
    "Three stories, 30 rounds and short delays.",
    {"rates": "0.15, 0.75, 0.35", "delay": "geometric", "mean_delay": 1.0, "horizon": 30},
)
SCENARIOS = {
    scenario.name: scenario
    for scenario in (
        QUICK_GAME,
        Scenario("Late clicks", "Ten stories and 200 rounds. Two stories' clicks are slow.", {}),
        Scenario(
            "The original study",
            "As published: the best story's clicks are slow, which gives it away.",
            {"slow_arms": "best"},
        ),
        Scenario(
            "Only clicks come back",
            "A miss is never reported, so silence must be weighed by its age.",
            {"delay": "geometric", "feedback": "clicks"},
        ),
        Scenario("Tastes change", "The best story turns bad part-way.", {"world": "drift"}),
        Scenario(
            "Machines that drift",
            "Payouts rise and fall. A model plays with notes and code.",
            {"world": "restless", "task": "train"},
        ),
        Scenario(MY_OWN, "Replay your own A/B test or click log.", {"world": "log"}),
    )
}


@lru_cache(maxsize=100)
def scenario_of(setup: Setup) -> str | None:
    """The name of the scenario that makes exactly this set-up, if any."""
    ready = (
        scenario for scenario in SCENARIOS.values() if not find_world(scenario.world).reads_log
    )
    return next((scenario.name for scenario in ready if make_setup(scenario.fields) == setup), None)


def setup_name(setup: Setup) -> str:
    """A set-up's name for a menu: its scenario and size, or else its own label."""
    name = scenario_of(setup)
    return f"{name}: {setup.arms} arms, {setup.horizon} rounds" if name else setup.label


def choose_scenario(scenario: Scenario) -> None:
    """Fill in the form with a scenario's values. Call it before the form is drawn."""
    st.session_state["world"] = scenario.world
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

    # Streamlit puts a value that is set by code in the address only if it knew the key before.
    for scenario in SCENARIOS.values():
        for name, setting in find_world(scenario.world).settings.items():
            if name in scenario.fields:
                st.session_state.setdefault(setting.form.address or name, first_value(setting))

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
