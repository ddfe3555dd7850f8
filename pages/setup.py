import streamlit as st

from bandit_core.play.caps import read_cap
from bandit_core.play.start import create_run, next_seed, runs_by_seed, seed_to_play
from bandit_core.players import make_player
from bandit_core.players.player import first_request
from bandit_core.ui.run_pages.controls import start_once
from bandit_core.ui.run_pages.round_panel import show_request
from bandit_core.ui.setup_page.player_form import (
    check_connection,
    pick_cap,
    pick_player,
    show_estimate,
)
from bandit_core.ui.setup_page.setup_form import pick_setup
from bandit_core.ui.setup_page.welcome import is_first_visit, welcome
from bandit_core.ui.shared.kept_forms import last_player, remembered
from bandit_core.ui.shared.plain_text import explained, notice
from bandit_core.ui.shared.shell import open_page

store = open_page()
state = st.session_state
st.title("Can a language model play the bandit?")
with st.container():
    if first_visit := is_first_visit(store):
        welcome(store)
        st.header("Or set up any run")
    elif (
        fold := st.expander(
            "New here? The game, and three ways in", key="way in", on_change="rerun"
        )
    ).open:
        with fold:
            welcome(store)
episode_side, player_side = st.columns(2, gap="medium")

setup = None
# A mistake is told on the player's side, where it is in view however long the form.
with player_side, explained(), episode_side:
    setup = pick_setup(store)
if setup is None:
    st.stop()
reloaded = "provider" not in state  # and so a new session

player = make_player("comparator", "uniform")  # until one is chosen
with player_side, explained(), remembered(last_player(store.home), reloaded):
    player, key = pick_player(store, setup)
    player = player.on(setup)
    player.check_new(setup)
    show_estimate(store, player, setup)
    suggested = next_seed(store, setup, player)
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    tested = st.container()
    with controls:
        seed = st.number_input(
            "Seed",
            value=None,
            step=1,
            placeholder=f"{suggested}, new",
            key="seed",
            bind="query-params",
            help="It fixes the episode's luck. Left empty, it is this player's next unplayed one.",
        )
        typed_cap = pick_cap(store, player, setup, "cap")
        start = st.button("Start", type="primary", icon=":material/play_arrow:")
        about = "Enough for a verdict. It costs five times the estimate, within the same cap."
        five = player.unattended and st.button("Play five seeds", help=about)
        step = player.unattended and st.button("Play one round")
        check_connection(store, setup, player, key, tested)
    cap = read_cap(typed_cap)
    again = False
    if seed is not None and (earlier := runs_by_seed(store, setup, player).get(seed)):
        instead = f" So Start plays seed {suggested}." if player.server else ""
        said = st.empty()
        again = bool(player.server) and st.checkbox("Play it again", key=f"again {earlier.id}")
        with said:
            replaces = " Once accepted, the new run will replace that one on Compare."
            after = instead if instead and not again else replaces
            notice(f"Seed {seed} was played as run {earlier.id}.{after}", "warning")

    def create() -> int:
        assert setup
        chosen = seed_to_play(store, setup, player, seed, again)
        return create_run(store, setup, player, chosen, key, cap)

    if five:
        from bandit_core.ui.study_page.study_controls import start_five_seeds  # slow to import

        start_five_seeds(store, setup, player, key, seed, cap)
    state.pop("five seeds", None)
    start_once(store, start or step, create, key, "play" if start else "step")

# These load the chart libraries, which takes a second. The browser draws the form meanwhile.
from bandit_core.ui.setup_page.baseline_panel import show_baselines  # noqa: E402
from bandit_core.ui.setup_page.episode_panel import show_episode  # noqa: E402

with episode_side:
    show_episode(setup, player)

# Drawn only when opened, which spares the browser a large script at the start.
if (prompt := st.expander("The exact round 1 prompt", key="prompt", on_change="rerun")).open:
    with prompt, explained():
        show_request(first_request(player, setup))
show_baselines(setup, first_visit and state["arrived"])
