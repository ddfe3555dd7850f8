"""The verdict on a run's player over all its seeds, large enough for a room."""

from bandit_core.analysis.player_names import short_names
from bandit_core.analysis.verdicts.ranking import ranking
from bandit_core.analysis.verdicts.rules import USUAL
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.charts.ranking_chart import ranking_chart
from bandit_core.report.text.verdict_sentence import verdict_sentence
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.compare_page.comparison import compared
from bandit_core.ui.compare_page.estimating import estimated_groups
from bandit_core.ui.present_page.race_panel import FONT
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import lead, small

MOST_PLAYERS = 5
HOW_TO_READ = (
    "Regret is the clicks given up by not always pulling the best arm. A diamond is a player, a "
    "grey dot is a textbook algorithm, and a bar is a 95% interval. Compare has the details."
)


def show_verdict(store: Store, run: Run, scale: float) -> None:
    """Draw the players with accepted runs of this run's set-up, beside the usual comparators."""
    names = short_names(store)
    counted = [
        group for group in compared(store.runs(run.setup), run.answerer, names) if group.runs
    ]
    if not counted:
        lead("One game is partly luck. For a verdict, play five seeds and accept them on Review.")
        return
    counted.sort(key=lambda group: (group.player != run.answerer, -len(group.runs)))
    del counted[MOST_PLAYERS:]
    if len(groups := estimated_groups(store, counted, USUAL)) < len(counted):
        return
    for group in groups[:2]:
        lead(verdict_sentence(names[group.player], group))
    usual = {COMPARATORS[id_].name for id_ in (*run.setup.headline, "greedy", "uniform", "engine")}
    entries = ranking({names[group.player]: group for group in groups}).entries
    shown = [entry for entry in entries if entry.is_player or entry.name in usual]
    font = round((FONT + 4 if len(shown) < 9 else FONT) * scale)
    show(ranking_chart(shown, groups[0].estimator.quantity, font), "verdict", font)
    small(HOW_TO_READ)
