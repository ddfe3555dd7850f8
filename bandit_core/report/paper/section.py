"""What a report has a section for: a study, or the runs that were played by hand."""

from collections.abc import Mapping
from dataclasses import dataclass

from bandit_core.analysis.verdicts.design import Design
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.store.records import Adoption, Study


@dataclass(frozen=True)
class StudyFacts:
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
    result: StudyResult  # with no planned comparisons, where it is no study's
    study: StudyFacts | None = None
