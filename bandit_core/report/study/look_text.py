"""What a study saw before its verdicts: its planned looks, and the runs that it adopted."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np

from bandit_core.analysis.intervals import paired
from bandit_core.analysis.verdicts.boundaries import ALPHA
from bandit_core.analysis.verdicts.contrasts import Contrast
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.text.numbers import mean_text
from bandit_core.store.records import Adoption
from bandit_core.wording import counted

SECOND_LOOK = (
    "A verdict marked as a second look has runs that were played before this plan fixed its seeds "
    "and analysis, so its error rate is no longer 5%. To keep it at 5%, plan the looks in advance, "
    "or play new seeds."
)
STRICTER = (
    "A verdict marked as a second look has seeds that were played before this plan fixed its "
    "terms. Chance has had an earlier try, so it is tested at a level of {levels} in place "
    "of 5%. Its interval is wider to match, and its p-value is scaled up."
)
SECOND_LOOK_AHEAD = (
    "Some of these seeds have been played, so this is a second look, and a verdict needs stronger "
    "evidence. To avoid that, set the first seed (first_seed) past theirs."
)


def second_look_text(result: StudyResult) -> str:
    """Explain what it means that some seeds were played before the plan. Empty if none were."""
    levels = sorted({contrast.level for contrast in result.family if contrast.second_look})
    if stricter := [f"{100 * level:.2g}%" for level in levels if level < ALPHA]:
        return STRICTER.format(levels=" or ".join(stricter))
    return SECOND_LOOK if levels else ""


def marked(verdict: str, contrast: Contrast) -> str:
    """Add "(second look)" to the text if the contrast is one, and has enough seeds to judge."""
    if contrast.second_look and contrast.verdict != "too few seeds":
        return verdict + " (second look)"
    return verdict


def look_rows(result: StudyResult) -> list[dict[str, str]]:
    """A row for each interim analysis ("look") so far: its boundary, and what it settled."""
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
    """Explain the interim analyses planned at these numbers of seeds. Empty if there are none."""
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
    """Say which earlier runs the study adopted, and what they had shown. Empty if none."""
    if not (adoptions and result.primary):
        return ""
    origins = [
        f"{count:,} played " + (f"for the earlier study {id_}" if id_ else "outside any study")
        for id_, count in Counter(adoption.origin for adoption in adoptions.values()).items()
    ]
    seen = "; ".join(_seen(result, adoptions, result.primary))
    text = (
        f"It adopted {counted(len(adoptions), 'finished run')}, the first for each group and seed: "
        f"{' and '.join(origins)}."
    )
    if not seen:
        return text
    return text + (
        " At that earlier look, mean regret as played, less "
        f"{COMPARATORS[result.primary].name}'s, was {seen}."
    )


def _seen(result: StudyResult, runs: Container[int], rival: str) -> Iterator[str]:
    """For each group, word its mean difference from `rival` over the runs with these ids."""
    for group in result.groups:
        if not group.runs:
            continue
        pairs = zip(group.runs, group.paired[rival].differences, strict=True)
        if seen := [difference for run, difference in pairs if run.id in runs]:
            found = paired(np.array(seen))
            seeds = counted(len(seen), "seed")
            on = f" of {result.title_of(group.setup)}" if len(result.setups) > 1 else ""
            figure = mean_text(found.mean, found.interval, "+z.1f")
            yield f"{figure} for {result.short_names[group.player]} on {seeds}{on}"
