"""A study's verdict as tables and sentences."""

from collections.abc import Mapping

from bandit_core.analysis.compare import Difference, Group
from bandit_core.analysis.planned import Comparison, StudyResult
from bandit_core.models.prices import dollars
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.figures import p_text
from bandit_core.report.summary import difference_cells, measures_row, warnings
from bandit_core.store.records import Cap
from bandit_core.worlds.setup import Setup

SHORT_NAME = 20  # characters


def comparison_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    return [
        {
            **_sides(it),
            **difference_cells(it.difference, result.adjusted),
            "Holm p": p_text(it.holm_p) if it.paired and it.paired.t else "",
            "Verdict": it.verdict,
        }
        for it in result.comparisons
        if it.setup == setup
    ]


def paired_comparison_rows(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    """The same with the luck left in, where the verdict has it taken out."""
    own = (it for it in result.comparisons if it.setup == setup and it.adjusted)
    return [_sides(it) | difference_cells(it.paired, adjusted=False) for it in own]


def _sides(found: Comparison) -> dict[str, str]:
    seeds = len(found.paired.differences) if found.paired else 0
    return {"Player": found.player, "Against": found.against, "Seeds": str(seeds)}


def short_names(names: Mapping[Player, str]) -> dict[str, str]:
    """For charts. A name that would not fit, or that is a comparator's, stands as a number."""
    taken = {comparator.name for comparator in COMPARATORS.values()}
    return {
        name: name if len(name) <= SHORT_NAME and name not in taken else f"Player {n}"
        for n, name in enumerate(dict.fromkeys(names.values()), start=1)
    }


def counted_groups(result: StudyResult, setup: Setup) -> dict[str, Group]:
    """By short name."""
    numbers = short_names(result.names)
    own = (group for group in result.groups if group.setup == setup and group.runs)
    return {numbers[result.names[group.player]]: group for group in own}


def numbered_measures(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    groups = counted_groups(result, setup).items()
    return [
        measures_row(": ".join(dict.fromkeys([short, result.names[group.player]])), group)
        for short, group in groups
    ]


def numbered_pairs(result: StudyResult, setup: Setup) -> dict[str, Difference]:
    """The comparisons that have data, under short names."""
    numbers, pairs = short_names(result.names), {}
    for it in result.comparisons:
        if it.setup == setup and it.difference:
            rival = numbers.get(it.rival, it.rival) + it.against.removeprefix(it.rival)
            pairs[f"{numbers[it.player]} - {rival}"] = it.difference
    return pairs


def cautions(result: StudyResult) -> list[str]:
    """What to read beside the verdicts."""
    found = [f"{result.names[it.player]}: {text}" for it in result.groups for text in warnings(it)]
    found += [f"Missing: {line}" for line in result.missing]
    return found + [f"Rejected in review, and counted if complete: {it}" for it in result.rejected]


def cap_text(cap: Cap) -> str:
    usd = "none" if cap.budget_usd is None else dollars(cap.budget_usd)
    calls = "none" if cap.max_calls is None else cap.max_calls
    return f"From {cap.at}: dollar cap {usd}, cap on calls {calls}."
