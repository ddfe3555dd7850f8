from functools import partial

import streamlit as st

from bandit_core.analysis.baselines import BAR_SEEDS, baselines, is_quick, role
from bandit_core.play.caps import default_cap
from bandit_core.play.start import create_run, next_seed
from bandit_core.players import make_player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.bar import notes
from bandit_core.report.charts import bar_to_clear, delay_picture
from bandit_core.report.run_charts import true_curves
from bandit_core.ui.charts import show
from bandit_core.ui.controls import start_once
from bandit_core.ui.logs import describe
from bandit_core.ui.player_form import connection_test, pick_player, show_estimate
from bandit_core.ui.rounds import show_request
from bandit_core.ui.setup_form import pick_setup
from bandit_core.ui.shell import open_page
from bandit_core.ui.text import explained, grid, notice
from bandit_core.worlds.episode import MAX_SEED

store = open_page()
st.title("Can a language model play the bandit?")
st.caption(
    "Each round a player pulls one arm, and learns only what that arm pays. Classical policies, "
    "the comparators, play the very same episode. Whoever gives up the least reward wins."
)
episode_side, player_side = st.columns(2, gap="medium")

with episode_side:
    setup = pick_setup(store)
    for warning in setup.warnings():
        notice(warning, "warning")
    if setup.log:
        describe(setup.log)
    elif setup.delays:
        show(delay_picture(setup.delays.arrival_shares(setup.horizon), setup.only_clicks))
    else:
        show(true_curves(setup.episode([MAX_SEED]).means[0], height=220))
        st.caption("An example of this task. The model is not told that the machines change.")

player = make_player("comparator", "uniform")  # until one is chosen

with player_side, explained():
    player, key = pick_player(store, setup)
    player = player.on(setup)
    player.check_new(setup)
    show_estimate(player, setup)
    suggested = next_seed(store, setup, player)
    controls, tested = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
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
        cap = default_cap(setup, player)
        if cap is not None or (player.server and player.estimate(setup).likely_usd):
            cap = st.number_input("Cap ($)", value=cap, step=1.0, placeholder="None")
        start = st.button("Start", type="primary", icon=":material/play_arrow:")
        step = player.unattended and st.button("Play one round")
        connection_test(store, setup, player, key, tested)
    seed = suggested if seed is None else seed
    create = partial(create_run, store, setup, player, seed, key, cap)
    start_once(store, start or step, create, key, "play" if start else "step")

# Drawn only when opened, which spares the browser a large script at the start.
if (prompt := st.expander("The exact round 1 prompt", key="prompt", on_change="rerun")).open:
    with prompt, explained():
        show_request(player.first_request(setup))

st.header("The bar to clear")
st.caption(
    "Regret is the expected reward given up by not playing the best arm each round. "
    f"Each comparator's mean over seeds 0 to {BAR_SEEDS - 1}, with its 95% interval."
)
if not is_quick(setup) and st.session_state.get("bar of") != setup:
    about = "At this size they take up to half a minute."
    st.button(
        "Play the comparators",
        help=about,
        on_click=st.session_state.update,
        args=[{"bar of": setup}],
    )
    st.stop()
with st.spinner("The comparators are playing"):
    bar = baselines(setup)
chart_side, notes_side = st.columns([3, 2], gap="medium")
with chart_side:
    show(bar_to_clear(bar, {id_: role(id_, setup, bar) for id_ in bar}))
with notes_side:
    for note in notes(setup, bar):
        notice(note)
with st.expander("How each comparator plays"):
    grid([{"Comparator": COMPARATORS[id_].name, "How": COMPARATORS[id_].about} for id_ in bar])
