"""What a bundle or a report covers: each study, and then the runs that were played by hand."""

from collections.abc import Container
from dataclasses import dataclass, replace

from bandit_core.analysis.verdicts.compare import compare, estimated
from bandit_core.analysis.verdicts.planned import StudyResult, unplanned
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.bundle.format import FORMATS, NEWEST, Format
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, is_own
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
    """The studies and runs that a bundle or report covers.

    `runs` are those on a bandit, and `batteries` are the runs of probes that belong to no study.
    """

    studies: list[str]
    all_runs: list[AnyRun]
    runs: list[Run]
    batteries: list[BatteryRun]


def contents_of(
    store: Store, chosen: Chosen = (), logs: bool = True, private: bool = True
) -> Contents:
    """Gather the chosen studies and their runs, or everything if none is chosen.

    Without `logs`, "everything" leaves out what was played on a user's log. Without `private`, a
    test in a private form is left out. An adopted run whose own study is left out stands under the
    first that adopted it.
    """
    known = {store.studies.get(id_).id for id_ in chosen}
    studies = [id_ for id_ in store.studies.ids() if id_ in known or not chosen]  # oldest first
    by_hand = [] if chosen else [run for run in store.all_runs() if not run.study]
    if not (chosen or logs):
        studies = [id_ for id_ in studies if not has_a_log(store.studies.get(id_).frozen)]
        by_hand = [run for run in by_hand if not run.setup.from_a_log]
    if not private:
        studies = [id_ for id_ in studies if not has_a_private_form(store.studies.get(id_).frozen)]
    by_id = {}
    for study in reversed(studies):
        for run in store.all_runs(study):
            by_id[run.id] = run if run.study in studies else replace(run, study=study)
    by_id |= {run.id: run for run in by_hand}
    all_runs = [by_id[id_] for id_ in sorted(by_id)]
    runs = [run for run in all_runs if isinstance(run, Run)]
    batteries = [run for run in all_runs if isinstance(run, BatteryRun) and not run.study]
    return Contents(studies, all_runs, runs, batteries)


def exportable(store: Store, chosen: Chosen, logs: bool, private: bool) -> Contents:
    """Gather what `contents_of` does, but raise InputError, saying why, if it has no runs."""
    if not (contents := contents_of(store, chosen, logs, private)).all_runs:
        why = left_out(store, chosen, logs, private)
        raise InputError("\n".join(why) or "There are no runs yet. Play one first.")
    return contents


def left_out(store: Store, chosen: Chosen, logs: bool, private: bool) -> list[str]:
    """A sentence for each kind of run that is not shared because the user did not ask for it."""
    everything = contents_of(store, chosen)
    without = {
        LOGS_LEFT_OUT: contents_of(store, chosen, logs=logs),
        FORMS_LEFT_OUT: contents_of(store, chosen, private=private),
    }
    return [why for why, rest in without.items() if len(rest.all_runs) < len(everything.all_runs)]


def export_cautions(store: Store, chosen: Chosen, logs: bool, private: bool) -> list[str]:
    """Warnings to show before an export: what it reveals, leaves out or cannot have verified."""
    contents = exportable(store, chosen, logs := logs or private, private)
    players = dict.fromkeys(run.player for run in contents.all_runs)
    gone = [
        f"This installation lacks the player {player.label}, "
        "so only one that has it can verify this."
        for player in players
        if not (player.installed or is_own(player.comparator or ""))  # whose log holds its moves
    ]
    about_logs = filter(None, [log_notice(contents.runs)])
    return [*about_logs, *left_out(store, chosen, logs, private), *store.unreadable(), *gone]


def sections_of(
    store: Store,
    contents: Contents,
    comparators: Container[str] = COMPARATORS,
    format_: Format = FORMATS[NEWEST],
) -> list[Section]:
    """Analyse the contents into a section for each study, and one for the runs played by hand.

    A study keeps its own rule of analysis, and the other runs have their format's.
    """
    sections = [progress_of(store, study).section() for study in contents.studies]
    sections = [
        replace(section, result=_against(store, section.result, comparators))
        for section in sections
    ]
    rule = RULES[format_.rule]
    by_hand = (run for run in contents.runs if not run.study)
    if groups := compare(by_hand, rule.counts_abandoned, format_.by_origin):
        groups = [group.against(comparators) for group in groups]
        sections.append(Section(unplanned(store, groups, rule.estimator)))
    return sections


def _against(store: Store, result: StudyResult, comparators: Container[str]) -> StudyResult:
    """Give every group a verdict on each of these comparators, and not just the planned ones."""
    groups = [
        estimated(store, group.against(comparators), result.estimator) for group in result.groups
    ]
    return replace(result, groups=groups)
