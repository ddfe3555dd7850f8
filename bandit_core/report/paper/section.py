"""What a report has a section for: a study, or the runs that were played by hand."""

from collections.abc import Mapping
from dataclasses import dataclass

from bandit_core.analysis.verdicts.design import Design
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.store.records import Adoption, Study


@dataclass(frozen=True)
class StudyFacts:
    """What a report tells of a study besides its results: its plan, and how much was played."""

    record: Study
    name: str
    description: str
    primary: str
    design: Design
    complete: int  # of its runs
    planned: int
    adoptions: Mapping[int, Adoption]  # by run


@dataclass(frozen=True)
class Section:
    """One part of a report: the results of a study, or of the runs that were played by hand."""

    result: StudyResult  # with no planned comparisons, where it is no study's
    study: StudyFacts | None = None
