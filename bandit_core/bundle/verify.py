"""Verifying a bundle, by playing its log into a throwaway store. Importing copies from there."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import BinaryIO

from bandit_core.analysis.verdicts.control import past_test
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.bundle.contents import contents_of, sections_of
from bandit_core.bundle.derived import check_plan, check_table
from bandit_core.bundle.format import (
    CALLS,
    MANIFEST,
    REPORT,
    RUNS,
    CallRecord,
    Format,
    RunRecord,
    StudyRecord,
    plan_file,
)
from bandit_core.bundle.mismatch import Mismatch, expect
from bandit_core.bundle.read import Bundle
from bandit_core.bundle.recheck import recheck
from bandit_core.bundle.result_tables import tables_of
from bandit_core.cache import afresh
from bandit_core.errors import InputError
from bandit_core.play.session import Session
from bandit_core.players import read_player
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.prompts.battery import battery_or_setup
from bandit_core.store import Store
from bandit_core.store.recordings import add_recordings
from bandit_core.studies.adoption import foresees
from bandit_core.studies.plan import Plan, plan_id, thaw
from bandit_core.studies.progress import progress_of
from bandit_core.studies.schedule import take_looks

PROVES = (
    "This shows that the tables' numbers follow from the log. It does not show who or what wrote "
    "the log: answers, stop reasons, sandbox output, times, tokens and costs are taken as logged. "
    "Of an outside agent's run it shows only that the rewards follow from the pulls, and not that "
    "the agent chose them without knowing the episode. "
    "The report inside is not evidence, and its figures were not checked; "
    "the command report makes a fresh one."
)


@dataclass(frozen=True)
class Verified:
    """The outcome of verifying a bundle that passed: its number of runs, and what is unchecked."""

    runs: int
    altered: list[str]  # files that were changed after the export, though in no checked number
    withheld: list[str]  # studies whose ids cannot be checked, for want of their private parts
    added: int = 0  # runs that an import added or extended

    @property
    def cautions(self) -> list[str]:
        """Warnings about the parts of the bundle that passed unchecked."""
        changed = (
            f"Changed since the export, in nothing that is checked: {', '.join(self.altered)}. "
            "Do not trust what it says: the command report makes a fresh one."
        )
        withheld = (
            f"Private parts of a plan are withheld, so the id of {', '.join(self.withheld)} is "
            "taken as given. To check it, ask for an export with --include-private."
        )
        cautions = []
        if self.altered:
            cautions.append(changed)
        if self.withheld:
            cautions.append(withheld)
        return cautions


def verify(file: BinaryIO) -> Verified:
    """Check that a bundle's tables follow from its log, and raise Mismatch if they do not."""
    with opened(file) as (_, verified):
        return verified


def import_bundle(store: Store, file: BinaryIO) -> Verified:
    """Verify a bundle, and add its new runs to the store: all of them or none."""
    with opened(file) as (checked, verified):
        return replace(verified, added=add_recordings(store, checked))


@contextmanager
def opened(file: BinaryIO) -> Iterator[tuple[Store, Verified]]:
    """Verify a bundle, and yield a temporary store that holds it, with the outcome.

    Raises Mismatch at the first thing that does not follow from the log.
    """
    bundle = Bundle(file)
    if unknown := [id_ for id_ in bundle.manifest.reported_on if id_ not in COMPARATORS]:
        raise InputError(
            f"This bundle reports on the comparator {unknown[0]}, which this installation lacks. "
            "Open it with the version that wrote it."
        )
    with Store.temporary() as store:
        with afresh():  # a verdict on a stranger's bundle rests on nothing that was kept
            _check(store, bundle)
        withheld = [study.id for study in bundle.manifest.studies if study.hash_as_shared]
        yield store, Verified(bundle.manifest.runs, _altered(bundle), withheld)


def _check(store: Store, bundle: Bundle) -> None:
    """Replay the bundle into an empty store, and check its files against the result."""
    manifest = bundle.manifest
    plans = {study.id: _checked_plan(store, study) for study in manifest.studies}
    expect(MANIFEST, "number of studies", len(manifest.studies), len(plans))
    _check_names(bundle, plans)
    seen: set[object] = set()
    for record, calls in bundle.runs():
        with store.db.transaction():
            _check_run(store, record, calls, plans, seen, manifest.traits)
    for plan in plans.values():
        take_looks(store, plan)
    contents = contents_of(store)
    expect(MANIFEST, "number of runs", manifest.runs, len(contents.all_runs))
    sections = sections_of(store, contents, manifest.reported_on, manifest.traits)
    for name, rows in tables_of(store, contents, sections, manifest.traits).items():
        if name in bundle.names:
            check_table(bundle, name, rows)
    for study in plans:
        check_plan(bundle, progress_of(store, study).plan)
    if manifest.traits.hashed:  # last, since the other checks can say what was changed
        for name in (RUNS, CALLS):
            expect(name, "SHA-256", manifest.files.get(name), bundle.sha256(name))


def _check_names(bundle: Bundle, studies: Iterable[str]) -> None:
    """Raise Mismatch if the zip lacks a file that it needs, or holds one that was not exported."""
    manifest = bundle.manifest
    names = Counter(bundle.names)
    listed = {MANIFEST, RUNS, CALLS, REPORT, *manifest.traits.columns, *manifest.files}
    listed |= set(map(plan_file, studies))
    spare = {REPORT} if manifest.traits.hashed else set()  # since it is no evidence
    if absent := sorted(listed - spare - set(names)):
        raise Mismatch(f"The zip lacks {absent[0]}. Get the zip that `export` wrote.")
    if strays := sorted(names - Counter(listed)):
        raise Mismatch(f"The zip holds a file that was not exported, {strays[0]}. Take it out.")


def _altered(bundle: Bundle) -> list[str]:
    """The files that are missing, or whose hashes differ from the manifest's."""
    hashes = bundle.manifest.files
    return [
        name for name in hashes if name not in bundle.names or bundle.sha256(name) != hashes[name]
    ]


def _checked_plan(store: Store, study: StudyRecord) -> Plan:
    """Check a study's frozen plan and its hash, add the study to the store, and return the plan."""
    expect(f"Study {study.id}", "hash", study.hash_as_shared or study.id, plan_id(study.frozen))
    if study.rule not in RULES:
        raise InputError(
            f"Study {study.id} names rule of analysis {study.rule}, which this version lacks. "
            "Upgrade LLM Bandit to open it."
        )
    plan = thaw(study.frozen)
    expect(f"Study {study.id}", "frozen plan", study.frozen, plan.frozen())
    for _, setup in plan.groups:
        if why := RULES[study.rule].estimator.why_unfit(setup):
            raise Mismatch(f"Study {study.id}: {why}")
    expect(f"Study {study.id}", "analysis", RULES[study.rule].estimator.id, plan.fields.analysis)
    if study.id not in store.studies.ids():
        store.studies.add(study.id, study.frozen, study.rule, study.created_at, recording=True)
        store.studies.set_seen_groups(study.id, study.seen_groups)
        for cap in study.caps:
            store.studies.set_cap(study.id, cap)
    return replace(plan, registered_as=study.id)


def _check_run(
    store: Store,
    record: RunRecord,
    lines: list[CallRecord],
    plans: Mapping[str, Plan],
    seen: set[object],
    format_: Format,
) -> None:
    """Check one run's record, and replay its calls into the store. `seen` catches repeats."""
    where = f"Run {record.uid}"
    setup = battery_or_setup(record.setup)
    player = read_player(record.player).on(setup)
    studies = [record.study, *(adoption.study for adoption in record.adoptions)]
    for study in filter(plans.__contains__, studies):
        for _, planned in plans[str(study)].groups:
            if planned == setup and (listed := planned.past_test(record.seed)):
                own = past_test(setup, record.seed)
                expect(where, "test", (own.base_rate, own.rates), (listed.base_rate, listed.rates))
    expect(where, "set-up", setup.record(), setup.at(record.seed).record())
    expect(where, "episode", record.fingerprint, setup.fingerprint(record.seed))
    if record.uid in seen:
        raise Mismatch(f"{where}: it is in the bundle twice.")
    seen.add(record.uid)
    _check_studies(store, record, (player, setup, record.seed), plans, seen)
    for line in lines:
        expect(where, "AI-generated mark", line.ai_generated, line.call.ai_generated)
        if not format_.hashed:
            newer = (line.call.judge, line.call.sent + line.call.reasoning + line.call.dialect)
            expect(where, "judge, request, reasoning and dialect", newer, (1, ""))
    identity = record.model_dump(include={"uid", "created_at", "study", "source"})
    run_id = store.add_run(
        setup, player, record.seed, record.system_prompt, recording=True, **identity
    )
    run = store.any_run(run_id)
    if format_.labelled:
        expect(where, "arm behind each label", record.arms_by_label, run.arms_by_label)
    recheck(Session(store, run), [line.call for line in lines], record.moves)
    store.set_status(run_id, "stopped", record.message)
    for review in record.reviews:
        store.add_review(run_id, review)
    for adoption in record.adoptions:
        if adoption.origin is None or adoption.origin in plans:  # or else it is taken as logged
            frozen_at = store.studies.get(adoption.study).created_at
            origin = plans.get(adoption.origin or "")
            again = run.created_at < frozen_at and not foresees(
                store, origin, plans[adoption.study]
            )
            expect(where, "mark of a second look", adoption.second_look, again)
        store.studies.adopt(run_id, adoption)


def _check_studies(
    store: Store, record: RunRecord, place: object, plans: Mapping[str, Plan], seen: set[object]
) -> None:
    """Check that each study holding the run planned it, and adopted it if the run is older."""
    where = f"Run {record.uid}"
    adoptions = {adoption.study: adoption for adoption in record.adoptions}
    expect(where, "number of adoptions", len(record.adoptions), len(adoptions))
    adopters = {study for study, adoption in adoptions.items() if not adoption.is_its_own}
    for adoption in [] if record.study in adopters else record.adoptions:
        expect(where, "origin", adoption.origin, record.study)
    for study in filter(None, dict.fromkeys([record.study, *adoptions])):
        if (study, place) in seen:
            raise Mismatch(f"{where}: it is in the bundle twice.")
        seen.add((study, place))
        if not (study in plans and place in plans[study].design.places):
            raise Mismatch(f"{where}: its study's plan has no such run.")
        if study not in adopters and record.created_at < store.studies.get(study).created_at:
            raise Mismatch(f"{where}: it is dated before its plan was frozen.")
