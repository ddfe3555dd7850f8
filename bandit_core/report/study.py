"""A study's verdict as tables and sentences."""

from collections.abc import Mapping, Sequence

from bandit_core.analysis.compare import Group
from bandit_core.analysis.intervals import Paired
from bandit_core.analysis.planned import Comparison, StudyResult
from bandit_core.models.prices import dollars
from bandit_core.players.player import Player
from bandit_core.report.figures import interval_text
from bandit_core.report.summary import measures_row, warnings
from bandit_core.store.records import Cap
from bandit_core.worlds.setup import Setup


def comparison_rows(comparisons: Sequence[Comparison], setup: Setup) -> list[dict[str, str]]:
    return [_comparison_row(it) for it in comparisons if it.setup == setup]


def _comparison_row(found: Comparison) -> dict[str, str]:
    paired, p = found.paired, "< 0.001" if found.adjusted_p < 0.001 else f"{found.adjusted_p:.3f}"
    return {
        "Player": found.player,
        "Against": found.against,
        "Seeds": str(len(paired.differences) if paired else 0),
        "Difference": f"{paired.mean:+.1f}" if paired else "",
        "95% bootstrap": interval_text(paired.bootstrap if paired else None, "+.1f"),
        "95% t-interval": interval_text(paired.t if paired else None, "+.1f"),
        "Holm p": p if paired and paired.t else "",
        "Verdict": found.verdict,
    }


def numbered(names: Mapping[Player, str]) -> dict[str, str]:
    """Short names for charts, where the full ones would not fit."""
    return {name: f"Player {n}" for n, name in enumerate(dict.fromkeys(names.values()), start=1)}


def counted_groups(result: StudyResult, setup: Setup) -> dict[str, Group]:
    """By short name."""
    numbers = numbered(result.names)
    own = (group for group in result.groups if group.setup == setup and group.runs)
    return {numbers[result.names[group.player]]: group for group in own}


def numbered_measures(result: StudyResult, setup: Setup) -> list[dict[str, str]]:
    groups = counted_groups(result, setup).items()
    return [measures_row(f"{number}: {result.names[it.player]}", it) for number, it in groups]


def numbered_pairs(result: StudyResult, setup: Setup) -> dict[str, Paired]:
    """The comparisons that have data, under short names."""
    numbers, pairs = numbered(result.names), {}
    for it in result.comparisons:
        if it.setup == setup and it.paired:
            rival = numbers.get(it.rival, it.rival) + it.against.removeprefix(it.rival)
            pairs[f"{numbers[it.player]} - {rival}"] = it.paired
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
