import streamlit as st

from bandit_core.analysis.compare import compare
from bandit_core.analysis.curves import comparator_curves, run_curves
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.names import distinct_names
from bandit_core.policies.comparators import COMPARATORS, playable
from bandit_core.report.charts import differences_chart, regret_curves
from bandit_core.report.luck import comparators_luck
from bandit_core.report.summary import (
    EXPLORATORY,
    fallback_text,
    headline_verdict,
    measures_row,
    paired_rows,
    selection_text,
    versus_rows,
    warnings,
)
from bandit_core.ui.charts import show
from bandit_core.ui.examples import empty_state
from bandit_core.ui.logs import show_arms
from bandit_core.ui.luck import PAIRED, adjusted_groups, show_luck
from bandit_core.ui.runs import recording_notice
from bandit_core.ui.shell import open_page
from bandit_core.ui.text import grid, notice
from bandit_core.ui.widgets import pick_from_address

store = open_page()
runs = store.runs()
accepted = [run for run in runs if run.decision == "accepted"]
if not accepted:
    st.title("Compare")
    if runs:
        empty_state(
            store, "Only accepted runs are compared, and there are none.", "review", "Review runs"
        )
    empty_state(store, "There is nothing to compare yet.", "setup", "Set up a run")

# The address names a set-up and a player by one of their accepted runs.
by_id = {str(run.id): run for run in reversed(accepted)}
opened = by_id.get(st.query_params.get("run", ""), accepted[-1])
setups = {run.setup: run for run in [*accepted, opened]}
setup_side, player_side = st.columns(2)
with setup_side:
    labels = {str(run.id): setup.label for setup, run in setups.items()}
    setup = by_id[pick_from_address("Set-up", "run", labels, str(opened.id))].setup
all_groups = compare(run for run in runs if run.setup == setup)
names = distinct_names([group.player for group in all_groups])
groups = {group.player: group for group in all_groups if group.runs}
if not groups:
    notice("\n".join(map(selection_text, all_groups)), "warning")
    empty_state(store, "No run of this set-up counts.", "setup", "Set up a run")
players = {
    run.player: run for run in [*accepted, opened] if run.setup == setup and run.player in groups
}
with player_side:
    labels = {str(run.id): names[player] for player, run in players.items()}
    group = groups[by_id[pick_from_address("Player", "run", labels, next(iter(labels)))].player]
adjusted = adjusted_groups(store, all_groups)
if adjusted is None:
    grid([measures_row(names[player], group) for player, group in groups.items()])
    st.stop()
all_groups, groups = adjusted, {it.player: it for it in adjusted if it.runs}
group = groups[group.player]
notice(headline_verdict(names[group.player], group), title="Exploratory verdict")
recording_notice(store, max(group.runs, key=lambda run: run.recording))
if found := warnings(group):
    notice("\n".join(found), "warning")

curve_side, difference_side = st.columns(2, gap="medium")
comparators = {id_: COMPARATORS[id_].name for id_ in group.versus}
with curve_side:
    st.subheader("Regret on the same seeds")
    chart = st.container()
    every = st.toggle("Show every comparator", key="every", bind="query-params")
    strongest = max(playable(setup), key=lambda id_: group.versus[id_].mean)
    drawn = list(comparators) if every else [*setup.headline, strongest]
    curves = comparator_curves(drawn, setup, group.seeds, setup.horizon)
    name = f"The player ({group.player.nature})"
    curves[name] = run_curves(store, group.runs)
    with chart:
        show(regret_curves(curves, setup.horizon, height=330))
        st.caption(comparators_luck(group, setup.headline[0]))
with difference_side:
    st.subheader("Differences, with the luck taken out")
    show(differences_chart(group.verdicts, comparators))
    st.caption(
        "A dot is one seed: the player's adjusted regret less the comparator's expected regret. "
        f"The diamond is their mean. From {MIN_SEEDS} seeds, the bar is its 95% interval. "
        "Left of 0, the player did better."
    )

grid(versus_rows(group))
st.caption(f'"Beats" and "loses to" need the interval to exclude zero. {EXPLORATORY}')
show_arms(setup)
with st.expander(PAIRED):
    grid(paired_rows(group))
if group.luck:
    st.header("Each seed, before and after")
    show_luck(group.luck, setup.headline[0])
notice(selection_text(group))

st.header("Every player of this set-up")
grid([measures_row(names[player], group) for player, group in groups.items()])
st.caption(
    f"Means over each player's own seeds, with 95% t-intervals from {MIN_SEEDS} seeds. "
    "Only the latest accepted, complete run of a seed counts."
)
for other in all_groups:
    if not other.runs:
        st.text(f"{names[other.player]} has no run that counts. {selection_text(other)}")
    elif found := warnings(other):
        st.text(f"{names[other.player]}: {' '.join(found)} {fallback_text(store, other)}")
