"""What a bundle or a report covers: each study, and then the runs that were played by hand."""

from collections.abc import Container
from dataclasses import dataclass, replace

from bandit_core.analysis.verdicts.compare import compare, estimated
from bandit_core.analysis.verdicts.planned import StudyResult, unplanned
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.bundle.format import FORMATS, NEWEST, Format
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.report.paper.section import Section
from bandit_core.report.text.run_text import log_notice
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, BatteryRun, Run
from bandit_core.studies.progress import progress_of

Chosen = tuple[str, ...]  # studies' ids. With none, it is everything in the store


@dataclass(frozen=True)
class Contents:
    studies: list[str]
    all_runs: list[AnyRun]
    runs: list[Run]
    batteries: list[BatteryRun]


def contents_of(store: Store, chosen: Chosen = ()) -> Contents:
    """An adopted run whose own study is not chosen stands under the first that adopted it."""
    known = {store.studies.get(it).id for it in chosen}
    studies = [it for it in store.studies.ids() if it in known or not chosen]  # oldest first
    by_id = {} if chosen else {run.id: run for run in store.all_runs()}
    for study in reversed(studies if chosen else []):
        for run in store.all_runs(study):
            by_id[run.id] = run if run.study in chosen else replace(run, study=study)
    all_runs = [by_id[id_] for id_ in sorted(by_id)]
    runs = [it for it in all_runs if isinstance(it, Run)]
    batteries = [it for it in all_runs if isinstance(it, BatteryRun) and not it.study]
    return Contents(studies, all_runs, runs, batteries)


def exportable(store: Store, chosen: Chosen = ()) -> Contents:
    if not (contents := contents_of(store, chosen)).all_runs:
        raise InputError("There are no runs yet. Play one first.")
    return contents


def export_cautions(store: Store, contents: Contents) -> list[str]:
    """What to know before sharing it."""
    players = dict.fromkeys(run.player for run in contents.all_runs)
    gone = [
        f"This installation lacks the player {it.label}, so only one that has it can verify this."
        for it in players
        if not it.verifiable
    ]
    return [*filter(None, [log_notice(contents.runs)]), *store.unreadable(), *gone]


def sections_of(
    store: Store,
    contents: Contents,
    comparators: Container[str] = COMPARATORS,
    format_: Format = FORMATS[NEWEST],
) -> list[Section]:
    """A study keeps its own rule of analysis, and the other runs have their format's."""
    sections = [progress_of(store, study).section() for study in contents.studies]
    rule, by_hand = RULES[format_.rule], (run for run in contents.runs if not run.study)
    if groups := compare(by_hand, rule.counts_abandoned):
        groups = [it.against(comparators) for it in groups]
        sections.append(Section(unplanned(store, groups, rule.estimator)))
    return [replace(it, result=_against(store, it.result, comparators)) for it in sections]


def _against(store: Store, result: StudyResult, comparators: Container[str]) -> StudyResult:
    """With each group's verdict on each of these, where a study has only its planned ones."""
    groups = [estimated(store, it.against(comparators), result.estimator) for it in result.groups]
    return replace(result, groups=groups)
