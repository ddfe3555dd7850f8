from functools import partial

import streamlit as st

from bandit_core.analysis.capabilities.by_run import has_capabilities
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.player_names import short_names
from bandit_core.analysis.verdicts.ranking import first_to_show, ranking
from bandit_core.analysis.verdicts.rules import USUAL
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts.ranking_chart import ranking_chart
from bandit_core.report.text.group_text import fallback_text, measures_row, selection_text, warnings
from bandit_core.report.text.verdict_sentence import (
    as_played_sentence,
    best_sentence,
    verdict_sentence,
)
from bandit_core.ui.compare_page.archive_panel import show_archive
from bandit_core.ui.compare_page.comparison import (
    compared,
    rename,
    show_agents,
    show_curves,
    show_details,
)
from bandit_core.ui.compare_page.estimating import estimated_groups
from bandit_core.ui.run_pages.run_panel import recording_notice, why_not_shown
from bandit_core.ui.setup_page.log_form import show_arms
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.examples import empty_state, offer_examples
from bandit_core.ui.shared.plain_text import grid, lead, notice, small, warn
from bandit_core.ui.shared.shell import open_page
from bandit_core.ui.shared.widgets import pick_from_address
from bandit_core.wording import counted
from bandit_core.worlds.named_setups import setup_name

HOW_TO_READ = """
**Regret** is the reward, such as clicks, given up by not always choosing the best arm. A **seed**
fixes the luck of one game, or **episode**. **Adjusted** regret has that luck taken out.

Diamonds are the players. Grey dots are the **comparators**: textbook algorithms, with no AI.
{usual} are the usual ones, and Uniform is random play.

A bar is a 95% interval. "Cannot be told apart" means too little evidence, and not that they are
equal. A verdict holds for this set-up only. Here it is exploratory: any accepted run counts.
"""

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
by_id = {str(run.id): run for run in accepted}
names = short_names(store)
opened = by_id.get(st.query_params.get("run", "")) or first_to_show(accepted)
with (pickers := st.container(horizontal=True, vertical_alignment="bottom")):
    setups = {run.setup: run for run in [*accepted, opened]}
    labels = {str(run.id): setup_name(setup) for setup, run in setups.items()}
    missing = partial(why_not_shown, store)
    setup = by_id[pick_from_address("Set-up", "run", labels, str(opened.id), missing)].setup
all_groups = compared([run for run in runs if run.setup == setup], opened.answerer, names)
groups = {group.player: group for group in all_groups if group.runs}
if not groups:
    notice("\n".join(map(selection_text, all_groups)), "warning")
    empty_state(store, "No run of this set-up counts.", "setup", "Set up a run")
with pickers:
    own = (run for run in [*accepted, opened] if run.setup == setup and run.answerer in groups)
    labels = {
        str(run.id): names[answerer] for answerer, run in {run.answerer: run for run in own}.items()
    }
    player = by_id[pick_from_address("Player", "run", labels, next(iter(labels)))].answerer
    rename(store, player, names[player])
    offer_examples(store)
if waiting := [
    run for run in runs if run.status == "complete" and not (run.decision or run.recording)
]:
    label = f"Not counted until you accept them: {counted(len(waiting), 'run')} on Review"
    st.page_link("pages/review.py", label=label, icon=":material/arrow_forward:")

answer = st.container()
ready = estimated_groups(
    store, sorted(groups.values(), key=lambda group: group.player != player), USUAL
)
if len(ready) < len(groups):
    with answer:
        lead(as_played_sentence(names[player], groups[player].runs))
else:
    judged = ready[0]
    standing = ranking({names[group.player]: group for group in ready})
    quantity = judged.estimator.quantity
    with answer, st.container(gap="xsmall"):
        for sentence in best_sentence(standing, quantity), verdict_sentence(names[player], judged):
            if sentence:
                lead(sentence)
        recording_notice(store, max(judged.runs, key=lambda run: run.recording))
        if found := warnings(judged):
            warn("\n".join(found))
        show_archive(store, judged)
        chart_side, words_side = st.columns([5, 2], gap="medium")
        with chart_side:
            show(ranking_chart(standing.entries, quantity))
            if len({group.seeds for group in ready}) > 1:
                st.caption(
                    "The players' seeds differ, and the comparators play them all. So go by the "
                    "sentences, each of which is on its player's own seeds."
                )
        usual = " and ".join(COMPARATORS[id_].name for id_ in setup.headline)
        words_side.caption(HOW_TO_READ.format(usual=usual))
        for other in ready[1:]:
            notice(" ".join([verdict_sentence(names[other.player], other), *warnings(other)]))
    if has_capabilities(setup):
        show_agents(store, setup)
    drawn = groups | {player: judged}
    show_curves(store, {names[answerer]: group for answerer, group in drawn.items()}, names[player])
    show_details(store, names[player], judged)
show_arms(setup)

st.header("Every player, as played")
grid([measures_row(names[answerer], group) for answerer, group in groups.items()])
st.caption(
    f"Means over each player's own seeds, with the luck left in, and 95% t-intervals from "
    f"{MIN_SEEDS} seeds. Only the latest accepted, complete run of a seed counts."
)
for group in [*ready, *(uncounted for uncounted in all_groups if not uncounted.runs)]:
    fallbacks = fallback_text(store, group) if group.runs else "No run of it counts."
    small(f"{names[group.player]}: {fallbacks} {selection_text(group)}")
