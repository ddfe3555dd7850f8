"""A study's verdict as tables and sentences."""

from bandit_core.analysis.estimators.estimator import PAIRED, Difference
from bandit_core.analysis.player_names import ShortName
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.contrasts import Comparison
from bandit_core.analysis.verdicts.control import CONTROL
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
    return [
        {
            **_sides(result, it),
            **difference_cells(it.difference, result.estimator),
            "Holm p": p_text(it.holm_p) if it.paired and it.paired.t else "",
            "Verdict": marked(it.verdict, it),
        }
        for it in result.comparisons
        if it.setup == setup
    ]


def paired_comparison_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    """The same with the luck left in, unless the verdicts are those already."""
    shown = () if result.estimator == PAIRED else result.comparisons
    own = (it for it in shown if it.setup == setup and it.paired)
    return [_sides(result, it) | difference_cells(it.paired, PAIRED) for it in own]


def _sides(result: StudyResult, found: Comparison) -> dict[str, str]:
    player, *rival = (result.short_names[it] for it, _ in found.groups)
    against = (rival[0] if rival else found.rival) + found.against.removeprefix(found.rival)
    seeds = len(found.paired.differences) if found.paired else 0
    return {"Player": player, "Against": against, "Seeds": str(seeds)}


def control_sentences(result: StudyResult, setup: Setup) -> list[str]:
    """The verdict of each player that was asked once, in a newsroom's words."""
    return [
        control_sentence(name, group, planned_control(result, group))
        for name, group in counted_groups(result, setup).items()
        if group.player.asks_once
    ]


def planned_control(result: StudyResult, group: Group) -> Comparison | None:
    """The study's comparison of the group with its control, where it plans one."""
    own = (found for found in result.comparisons if found.groups == ((group.player, group.setup),))
    return next((found for found in own if found.comparator == CONTROL), None)


def counted_groups(result: StudyResult, setup: Setup) -> dict[str, Group]:
    """Those of the set-up that have a run that counts, by short name."""
    own = (group for group in result.groups if group.setup == setup and group.runs)
    return {result.short_names[group.player]: group for group in own}


def measures_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    return [measures_row(name, group) for name, group in counted_groups(result, setup).items()]


def named_differences(result: StudyResult, setup: Setup) -> dict[str, Difference]:
    """The comparisons that have data, each under both its sides' names."""
    found: dict[str, Difference] = {}
    for it in result.comparisons:
        if it.setup == setup and it.difference:
            sides, place = _sides(result, it), result.short_names[it.groups[0][0]].place
            found[ShortName(f"{sides['Player']}\nless {sides['Against']}", place)] = it.difference
    return found


def cautions(result: StudyResult) -> list[str]:
    """What to read beside the verdicts."""
    of_setups = list(dict.fromkeys(text for setup in result.setups for text in setup.warnings()))
    found = list(filter(None, [second_look_text(result), *of_setups]))
    found += [
        f"{result.short_names[it.player]}: {text}"
        for it in result.groups
        for text in [most_pending_text(it), *warnings(it)]
        if text and text not in of_setups
    ]
    found = list(dict.fromkeys(found))  # a player on several set-ups has the same ones
    found += [f"Missing: {line}" for line in result.missing]
    return found + [f"Rejected in review, and counted if complete: {it}" for it in result.rejected]


def caps_text(budget_usd: float | None, max_calls: int | None) -> str:
    usd = "none" if budget_usd is None else cap_dollars(budget_usd)
    return f"dollar cap {usd}, cap on calls {'none' if max_calls is None else max_calls}"


def cap_text(cap: Cap) -> str:
    return f"From {cap.at}: {caps_text(*cap.amounts)}."
