"""What a bundle reports on: each study, and then the runs that were played by hand."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

from bandit_core.analysis.compare import Group, compare
from bandit_core.analysis.names import distinct_names
from bandit_core.analysis.planned import Comparison
from bandit_core.models.player import Player
from bandit_core.runner.study.progress import Progress, progress_of
from bandit_core.store import Store
from bandit_core.store.records import Run


@dataclass(frozen=True)
class Section:
    groups: list[Group]
    names: dict[Player, str]
    progress: Progress | None = None  # of a study
    comparisons: list[Comparison] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)


def sections_of(
    store: Store, studies: Sequence[str], runs: Sequence[Run], comparators: Container[str]
) -> list[Section]:
    sections = []
    for study in studies:
        progress = progress_of(store, study)
        sections.append(Section(progress=progress, **vars(progress.result())))
    if groups := compare(run for run in runs if not (run.study or run.is_probe)):
        sections.append(Section(groups, distinct_names([group.player for group in groups])))
    return [replace(it, groups=[g.against(comparators) for g in it.groups]) for it in sections]
