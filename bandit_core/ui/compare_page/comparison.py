"""Compare's groups, and one player's comparison in detail."""

from collections.abc import Mapping
from functools import lru_cache, partial

import streamlit as st

from bandit_core.analysis.curves import comparator_curves, group_curves
from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.verdicts.compare import Group, compare, in_groups
from bandit_core.analysis.verdicts.planned import unplanned
from bandit_core.analysis.verdicts.rules import USUAL, estimators
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.card.capability_card import CapabilityCard, capability_cards
from bandit_core.report.charts.interval_charts import differences_chart
from bandit_core.report.charts.luck_chart import luck_chart
from bandit_core.report.charts.regret_charts import regret_curves
from bandit_core.report.text.group_text import EXPLORATORY, versus_rows
from bandit_core.report.text.verdict_sentence import as_played_sentence, comparators_luck
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.compare_page.capability_panel import show_capabilities
from bandit_core.ui.compare_page.estimating import estimated_groups
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import grid, lead
from bandit_core.ui.shared.widgets import action
from bandit_core.worlds.setup import Setup


def compared(runs: list[Run], player: Player, names: Mapping[Player, str]) -> list[Group]:
    """Group the runs by player, and compare each group with the comparators.

    While the comparators are still playing the seeds, the page ends here with a sentence on
    `player`'s runs. After that, comparing is quick.
    """
    episodes = (runs[0].setup, frozenset(run.seed for run in runs if run.can_be_accepted))
    by_player = {answerer: own for (answerer, _), own in in_groups(runs).items()}
    sentence = st.container()
    if not worked_out("Comparing the runs", episodes, partial(compare, runs)):
        with sentence:
            lead(as_played_sentence(names[player], by_player[player]))
        st.stop()
    return [_group(tuple(own)) for own in by_player.values()]


@lru_cache(maxsize=40)  # under its runs, so a decision costs only its own group's time
def _group(runs: tuple[Run, ...]) -> Group:
    return compare(runs)[0]


def show_agents(store: Store, setup: Setup) -> None:
    """Draw the capability cards of all that played this set-up, whichever tools each had."""
    runs = [run for run in store.runs() if run.setup.without_tools == setup.without_tools]
    inputs = (store, tuple(runs), tuple(store.nicknames.all().items()))

    def cards() -> list[CapabilityCard]:
        return capability_cards(store, unplanned(store, compare(runs), USUAL))

    st.header("Why each agent lost")
    st.caption("Exploratory, from the accepted runs. A study's own verdicts, on Study, may differ.")
    for card in worked_out("Reading the agents' pulls", inputs, cards) or []:
        show_capabilities(card)


def rename(store: Store, player: Player, name: str) -> None:
    """Draw the Rename button, which gives the player a nickname. `name` is its present one."""
    with st.popover("Rename"):
        st.text(player.label)
        key = f"new name of {name}"
        st.text_input("A short name", placeholder="Leave it empty for its own", key=key)
        action("Save the name", lambda: store.nicknames.give(player, st.session_state[key]))


def show_curves(store: Store, groups: Mapping[str, Group], judged: str) -> None:
    """Draw the regret curves of `judged`, the comparators and any other players the user picks.

    `groups` are keyed by the player's name, and `judged` is one of those names.
    """
    group = groups[judged]
    by_text = {str(name): name for name in groups}
    st.header("Round by round")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        others = [name for name in by_text if name != judged]
        over = st.multiselect("Lay other players over it", others) if others else []
        every = st.toggle("Show every comparator", key="every", bind="query-params")
    playing = {groups[name].player.comparator for name in [judged, *over]}
    drawn = [id_ for id_ in (group.paired if every else group.setup.headline) if id_ not in playing]
    curves = comparator_curves(drawn, group.setup, group.seeds, group.setup.horizon)
    curves |= {by_text[name]: group_curves(store, groups[name]) for name in [judged, *over]}
    show(regret_curves(curves, group.setup.horizon, height=330))
    st.caption(comparators_luck(group, group.setup.headline[0]))


def show_details(store: Store, name: str, group: Group) -> None:
    """Draw a group's verdict against each comparator, with seeds and other analyses folded."""
    st.header("Against each comparator")
    st.text(name)
    grid(versus_rows(group))
    st.caption(
        f'Below zero, the player did better. "Open" is no evidence either way. {EXPLORATORY}'
    )
    if len({tuple(estimates.values) for estimates in group.estimates.values()}) > 1:
        st.caption(
            "No model of this player fits every seed, so each row takes out its own comparator's "
            "luck. Only the first row then matches the gap on the chart."
        )
    if example := group.estimates[group.setup.headline[0]].example:
        st.text(example)
    if (fold := st.expander("Each seed, and its luck", key="seeds", on_change="rerun")).open:
        with fold:
            names = {id_: COMPARATORS[id_].name for id_ in group.verdicts}
            show(differences_chart(group.verdicts, names))
            st.caption(
                "A dot is one seed's difference, and the diamond is their mean. From "
                f"{MIN_SEEDS} seeds, the bar is its 95% interval."
            )
            if example:
                show(luck_chart(group, group.setup.headline[0]))
    fitting = (
        estimator for estimator in estimators().values() if not estimator.why_unfit(group.setup)
    )
    for other in (estimator for estimator in fitting if estimator != group.estimator):
        if (fold := st.expander(other.title, key=other.id, on_change="rerun")).open:
            with fold:
                for found in estimated_groups(store, [group], other):
                    grid(versus_rows(found))
