"""What a study saw before its verdicts: its planned looks, and the runs that it adopted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bandit_core.analysis.verdicts.contrasts import Contrast
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.store.records import Adoption
from bandit_core.wording import counted

SECOND_LOOK = (
    "A verdict marked as a second look has runs that were played before this plan fixed its seeds "
    "and analysis, so its error rate is no longer 5%. To keep it at 5%, plan the looks in advance, "
    "or play new seeds."
)
SECOND_LOOK_AHEAD = (
    "This is a second look at those runs, so its verdicts' error rate is no longer 5%. To keep it "
    "at 5%, start past their seeds."
)


def marked(verdict: str, contrast: Contrast) -> str:
    return verdict + " (second look)" * contrast.second_look


def look_rows(result: StudyResult) -> list[dict[str, str]]:
    return [
        {
            "Look": f"{look.seeds} seeds",
            "Boundary of z": f"±{look.boundaries[0]:.2f}",
            "Still open": str(len(look.statistics) - len(look.settled)),
            "Settled": "; ".join(look.settled) or "none",
        }
        for look in result.looks
    ]


def looks_text(result: StudyResult, looks: Sequence[int]) -> str:
    """Empty where the plan has no looks."""
    if not looks:
        return ""
    first = "" if result.looks else " There is no verdict before the first."
    return (
        f"Looks were planned at {', '.join(map(str, looks))} seeds.{first} A contrast keeps the "
        "result of the look that settled it, and a group stops once all of its contrasts are "
        "settled. The intervals are repeated ones, which hold at every look. An estimate from an "
        "early stop tends to overstate the difference."
    )


def adoption_text(result: StudyResult, adoptions: Mapping[int, Adoption]) -> str:
    """Which runs came from where, and what they had shown. Empty where none did."""
    origins = dict.fromkeys(it.origin for it in adoptions.values())
    return " ".join(
        f"It adopted {counted(len(runs), 'finished run')} played "
        + (f"for the earlier study {origin}" if origin else "outside any study")
        + ", the first for each group and seed."
        + _earlier_look(result, runs)
        for origin in origins
        if (runs := {id_ for id_, it in adoptions.items() if it.origin == origin})
    )


def _earlier_look(result: StudyResult, runs: set[int]) -> str:
    assert result.primary, "only a study adopts"
    by_seeds = defaultdict(list)
    for seeds, text in _seen(result, runs, result.primary):
        by_seeds[seeds].append(text)
    rival = COMPARATORS[result.primary].name
    return "".join(
        f" In that earlier look, on {counted(seeds, 'seed')}, mean regret as played, less "
        f"{rival}'s, was {'; '.join(texts)}."
        for seeds, texts in by_seeds.items()
    )


def _seen(result: StudyResult, runs: set[int], rival: str) -> Iterator[tuple[int, str]]:
    for group in (it for it in result.groups if it.runs):
        pairs = zip(group.runs, group.paired[rival].differences, strict=True)
        if seen := [difference for run, difference in pairs if run.id in runs]:
            on = f" on {result.setup_names[group.setup]}" * (len(result.setups) > 1)
            yield len(seen), f"{sum(seen) / len(seen):+z.1f} for {result.names[group.player]}{on}"
