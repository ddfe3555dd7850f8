"""A study's verdict as tables and sentences."""

import re

from bandit_core.analysis.compare import Group
from bandit_core.analysis.estimator import PAIRED, Difference
from bandit_core.analysis.planned import Comparison, StudyResult
from bandit_core.analysis.roster import ShortName
from bandit_core.models.prices import dollars
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.figures import p_text
from bandit_core.report.summary import difference_cells, measures_row, most_pending_text, warnings
from bandit_core.store.records import Cap
from bandit_core.worlds.setup import Setup

SHORT_NAME = 30  # characters


def comparison_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    return [
        {
            **_sides(result, it),
            **difference_cells(it.difference, result.estimator),
            "Holm p": p_text(it.holm_p) if it.paired and it.paired.t else "",
            "Verdict": it.verdict,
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
    """A player that the plan does not name stands under its short name."""
    short = {name: result.roster[it] for it, name in result.names.items() if name == it.label}
    rival = short.get(found.rival, found.rival) + found.against.removeprefix(found.rival)
    seeds = len(found.paired.differences) if found.paired else 0
    return {"Player": short.get(found.player, found.player), "Against": rival, "Seeds": str(seeds)}


def short_names(result: StudyResult) -> dict[str, ShortName]:
    """For charts, by full name. One that would not fit, or that is taken, stands as a number."""
    # A model's id is left out where every model in the study is the same one.
    models = {it.model for it in result.names if it.server}
    shared = f"{models.pop()}, " if len(models) == 1 else ""
    taken, found = {it.name for it in COMPARATORS.values()}, dict[str, ShortName]()
    for player, name in result.names.items():
        if name in found:
            continue
        known = result.roster[player]
        short = known if name == player.label else name
        short = short.removeprefix(shared) if len(short) > SHORT_NAME else short
        if len(short) > SHORT_NAME or short in taken or re.fullmatch(r"Player \d+", short):
            short = f"Player {len(found) + 1}"
        taken.add(short)
        found[name] = ShortName(short, known.place)
    return found


def counted_groups(result: StudyResult, setup: Setup) -> dict[str, Group]:
    """By short name."""
    numbers = short_names(result)
    own = (group for group in result.groups if group.setup == setup and group.runs)
    return {numbers[result.names[group.player]]: group for group in own}


def numbered_measures(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    groups = counted_groups(result, setup).items()
    return [measures_row(_in_full(result, short, group.player), group) for short, group in groups]


def _in_full(result: StudyResult, short: str, player: Player) -> str:
    name = result.names[player]
    return short if short in (name, result.roster[player]) else f"{short}: {name}"


def numbered_pairs(result: StudyResult, setup: Setup) -> dict[str, Difference]:
    """The comparisons that have data, under short names."""
    numbers, pairs = short_names(result), dict[str, Difference]()
    for it in result.comparisons:
        if it.setup == setup and it.difference:
            rival = numbers.get(it.rival, it.rival) + it.against.removeprefix(it.rival)
            pairs[ShortName(f"{numbers[it.player]} - {rival}", numbers[it.player].place)] = (
                it.difference
            )
    return pairs


def cautions(result: StudyResult) -> list[str]:
    """What to read beside the verdicts."""
    of_setups = list(dict.fromkeys(text for setup in result.setups for text in setup.warnings()))
    found = of_setups + [
        f"{result.names[it.player]}: {text}"
        for it in result.groups
        for text in [most_pending_text(it), *warnings(it)]
        if text and text not in of_setups
    ]
    found += [f"Missing: {line}" for line in result.missing]
    return found + [f"Rejected in review, and counted if complete: {it}" for it in result.rejected]


def caps_text(budget_usd: float | None, max_calls: int | None) -> str:
    usd = "none" if budget_usd is None else dollars(budget_usd)
    return f"dollar cap {usd}, cap on calls {'none' if max_calls is None else max_calls}"


def cap_text(cap: Cap) -> str:
    return f"From {cap.at}: {caps_text(*cap.amounts)}."
