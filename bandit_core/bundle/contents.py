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
from bandit_core.studies.frozen import has_a_log, has_a_private_form
from bandit_core.studies.progress import progress_of

Chosen = tuple[str, ...]  # studies' ids. With none, it is everything in the store
LOGS_HELP = (
    "Also share the runs on your own logs, with their counts and the headlines that were seen."
)
FORMS_LEFT_OUT = (
    "A test in a private form is left out, since its runs show its number and its positions. Share "
    "its report card, or ask with --include-private."
)
LOGS_LEFT_OUT = (
    "What was played on your own logs is left out. To share it, ask with --include-logs."
)


@dataclass(frozen=True)
class Contents:
    studies: list[str]
    all_runs: list[AnyRun]
    runs: list[Run]
    batteries: list[BatteryRun]


def contents_of(
    store: Store, chosen: Chosen = (), logs: bool = True, private: bool = True
) -> Contents:
    """The chosen studies, or everything: without `logs`, all but what was played on a user's log.
    Without `private`, a test in a private form is left out.

    An adopted run whose own study is left out stands under the first that adopted it.
    """
    known = {store.studies.get(id_).id for id_ in chosen}
    studies = [id_ for id_ in store.studies.ids() if id_ in known or not chosen]  # oldest first
    by_hand = [] if chosen else [run for run in store.all_runs() if not run.study]
    if not (chosen or logs):
        studies = [id_ for id_ in studies if not has_a_log(store.studies.get(id_).frozen)]
        by_hand = [run for run in by_hand if not is_on_a_log(run)]
    if not private:
        studies = [id_ for id_ in studies if not has_a_private_form(store.studies.get(id_).frozen)]
    by_id = {}
    for study in reversed(studies):
        for run in store.all_runs(study):
            by_id[run.id] = run if run.study in studies else replace(run, study=study)
    by_id |= {run.id: run for run in by_hand}
    all_runs = [by_id[id_] for id_ in sorted(by_id)]
    runs = [it for it in all_runs if isinstance(it, Run)]
    batteries = [it for it in all_runs if isinstance(it, BatteryRun) and not it.study]
    return Contents(studies, all_runs, runs, batteries)


def is_on_a_log(run: AnyRun) -> bool:
    return isinstance(run, Run) and bool(run.setup.log or run.setup.archive)


def exportable(store: Store, chosen: Chosen, logs: bool, private: bool) -> Contents:
    if not (contents := contents_of(store, chosen, logs, private)).all_runs:
        why = left_out(store, chosen, logs, private)
        raise InputError("\n".join(why) or "There are no runs yet. Play one first.")
    return contents


def left_out(store: Store, chosen: Chosen, logs: bool, private: bool) -> list[str]:
    """What is not shared for want of the user's word, in a sentence for each kind."""
    everything = contents_of(store, chosen)
    without = {
        LOGS_LEFT_OUT: contents_of(store, chosen, logs=logs),
        FORMS_LEFT_OUT: contents_of(store, chosen, private=private),
    }
    return [why for why, rest in without.items() if len(rest.all_runs) < len(everything.all_runs)]


def export_cautions(store: Store, chosen: Chosen, logs: bool, private: bool) -> list[str]:
    """What to know before sharing it."""
    contents = exportable(store, chosen, logs := logs or private, private)
    players = dict.fromkeys(run.player for run in contents.all_runs)
    gone = [
        f"This installation lacks the player {it.label}, so only one that has it can verify this."
        for it in players
        if not it.verifiable
    ]
    about_logs = filter(None, [log_notice(contents.runs)])
    return [*about_logs, *left_out(store, chosen, logs, private), *store.unreadable(), *gone]


def sections_of(
    store: Store,
    contents: Contents,
    comparators: Container[str] = COMPARATORS,
    format_: Format = FORMATS[NEWEST],
) -> list[Section]:
    """A study keeps its own rule of analysis, and the other runs have their format's."""
    sections = [progress_of(store, study).section() for study in contents.studies]
    rule, by_hand = RULES[format_.rule], (run for run in contents.runs if not run.study)
    if groups := compare(by_hand, rule.counts_abandoned, format_.by_origin):
        groups = [it.against(comparators) for it in groups]
        sections.append(Section(unplanned(store, groups, rule.estimator)))
    return [replace(it, result=_against(store, it.result, comparators)) for it in sections]


def _against(store: Store, result: StudyResult, comparators: Container[str]) -> StudyResult:
    """With each group's verdict on each of these, where a study has only its planned ones."""
    groups = [estimated(store, it.against(comparators), result.estimator) for it in result.groups]
    return replace(result, groups=groups)
