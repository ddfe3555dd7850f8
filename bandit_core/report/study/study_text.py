"""A study's verdict as tables and sentences."""

from bandit_core.analysis.estimators.estimator import PAIRED, Difference
from bandit_core.analysis.player_names import ShortName
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.contrasts import Comparison
from bandit_core.analysis.verdicts.control import CONTROL, has_a_control
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.models.prices import cap_dollars
from bandit_core.report.study.look_text import marked, second_look_text
from bandit_core.report.text.archive_text import control_sentence
from bandit_core.report.text.group_text import (
    difference_cells,
    measures_row,
    most_pending_text,
    warnings,
)
from bandit_core.report.text.numbers import p_text
from bandit_core.store.records import Cap
from bandit_core.worlds.setup import Setup


def comparison_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    """A row for each planned comparison on the set-up: its difference, p-value and verdict."""
    return [
        {
            **_sides(result, comparison),
            **difference_cells(comparison.difference, result.estimator),
            "Holm p": p_text(comparison.holm_p)
            if comparison.paired and comparison.paired.t
            else "",
            "Verdict": marked(comparison.verdict, comparison),
        }
        for comparison in result.comparisons
        if comparison.setup == setup
    ]


def paired_comparison_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    """The set-up's comparisons by plain paired differences, with no adjustment for luck.

    Empty if the verdicts already use those.
    """
    shown = () if result.estimator == PAIRED else result.comparisons
    own = (comparison for comparison in shown if comparison.setup == setup and comparison.paired)
    return [
        _sides(result, comparison) | difference_cells(comparison.paired, PAIRED)
        for comparison in own
    ]


def _sides(result: StudyResult, found: Comparison) -> dict[str, str]:
    """The first cells of a comparison's row: the player, its rival and the number of seeds."""
    player, *rival = (result.short_names[side] for side, _ in found.groups)
    against = (rival[0] if rival else found.rival) + found.against.removeprefix(found.rival)
    seeds = len(found.paired.differences) if found.paired else 0
    return {"Player": player, "Against": against, "Seeds": str(seeds)}


def control_sentences(result: StudyResult, setup: Setup) -> list[str]:
    """Say how each player that is asked once a test did against its control."""
    return [
        control_sentence(name, group, planned_control(result, group))
        for name, group in counted_groups(result, setup).items()
        if has_a_control(group.player)
    ]


def planned_control(result: StudyResult, group: Group) -> Comparison | None:
    """The study's comparison of the group with its control, where it plans one."""
    own = (found for found in result.comparisons if found.groups == ((group.player, group.setup),))
    return next((found for found in own if found.comparator == CONTROL), None)


def counted_groups(result: StudyResult, setup: Setup) -> dict[str, Group]:
    """The set-up's groups that have a run that counts, by the player's short name."""
    own = (group for group in result.groups if group.setup == setup and group.runs)
    return {result.short_names[group.player]: group for group in own}


def measures_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    """A row of mean reward, regret and cost for each group on the set-up with a counted run."""
    return [measures_row(name, group) for name, group in counted_groups(result, setup).items()]


def named_differences(result: StudyResult, setup: Setup) -> dict[str, Difference]:
    """The differences of the set-up's comparisons that have data, each named for both its sides."""
    found: dict[str, Difference] = {}
    for comparison in result.comparisons:
        if comparison.setup == setup and comparison.difference:
            sides = _sides(result, comparison)
            place = result.short_names[comparison.groups[0][0]].place
            found[ShortName(f"{sides['Player']}\nless {sides['Against']}", place)] = (
                comparison.difference
            )
    return found


def cautions(result: StudyResult) -> list[str]:
    """The warnings to show beside a study's verdicts, with its missing and rejected runs."""
    of_setups = list(dict.fromkeys(text for setup in result.setups for text in setup.warnings()))
    found = list(filter(None, [second_look_text(result), *of_setups]))
    found += [
        f"{result.short_names[group.player]}: {text}"
        for group in result.groups
        for text in [most_pending_text(group), *warnings(group)]
        if text and text not in of_setups
    ]
    found = list(dict.fromkeys(found))  # a player on several set-ups has the same ones
    found += [f"Missing: {line}" for line in result.missing]
    return found + [
        f"Rejected in review, and counted if complete: {line}" for line in result.rejected
    ]


def caps_text(budget_usd: float | None, max_calls: int | None) -> str:
    """Word a study's caps on dollars and on calls, where None is no cap."""
    usd = "none" if budget_usd is None else cap_dollars(budget_usd)
    return f"dollar cap {usd}, cap on calls {'none' if max_calls is None else max_calls}"


def cap_text(cap: Cap) -> str:
    """Word one entry in the history of a study's caps, with the time that it took effect."""
    return f"From {cap.at}: {caps_text(*cap.amounts)}."
