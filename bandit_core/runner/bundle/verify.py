"""Verifying and importing. Both load the log into a store; verifying uses a throwaway one."""

import io
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO

from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.runner.bundle.export import Writer, derived_files
from bandit_core.runner.bundle.format import (
    CALLS,
    MANIFEST,
    RUNS,
    StudyRecord,
)
from bandit_core.runner.bundle.load import add_run, extend_run, load_study
from bandit_core.runner.bundle.read import Bundle, Mismatch
from bandit_core.runner.bundle.recheck import expect, recheck
from bandit_core.runner.play import check_player
from bandit_core.runner.study.plan import Plan, plan_id, thaw
from bandit_core.store import CallFilter, Store
from bandit_core.worlds import make_setup
from bandit_core.worlds.episode import fingerprint

PROVES = (
    "This shows that the numbers follow from the log. It does not show who or what wrote the log: "
    "answers, stop reasons, sandbox output, times, tokens and costs are taken as logged."
)


def verify(file: BinaryIO) -> Bundle:
    """Raises Mismatch at the first thing that does not follow from the log."""
    bundle = Bundle(file)
    if unknown := [id_ for id_ in bundle.manifest.comparators if id_ not in COMPARATORS]:
        raise InputError(
            f"This bundle reports on the comparator {unknown[0]}, which this installation lacks. "
            "Open it with the version that wrote it."
        )
    with TemporaryDirectory() as folder, closing((store := Store(Path(folder))).db):
        plans = {study.id: _checked_plan(store, study) for study in bundle.manifest.studies}
        _check_runs(store, bundle, plans)
        _check_derived_files(store, bundle, list(plans))
    return bundle


def _checked_plan(store: Store, study: StudyRecord) -> Plan:
    expect(f"Study {study.id}", "hash", study.id, plan_id(study.frozen))
    plan = thaw(study.frozen)
    expect(f"Study {study.id}", "frozen plan", study.frozen, plan.frozen())
    load_study(store, study)
    return plan


def _check_runs(store: Store, bundle: Bundle, plans: Mapping[str, Plan]) -> None:
    seen: set[object] = set()
    for record, calls in bundle.runs():
        where, setup = f"Run {record.uid}", make_setup(record.setup)
        check_player(setup, record.player)
        expect(where, "episode", record.fingerprint, fingerprint(setup, record.seed))
        place = (record.study, record.player, setup, record.seed)
        if record.uid in seen or (record.study and place in seen):
            raise Mismatch(f"{where}: it is in the bundle twice.")
        seen |= {record.uid, place}
        if record.study:
            plan = plans.get(record.study)
            if not (plan and (record.player, setup) in plan.groups and record.seed in plan.seeds):
                raise Mismatch(f"{where}: its study's plan has no such run.")
            if record.created_at < store.studies.get(record.study).created_at:
                raise Mismatch(f"{where}: it is dated before its plan was frozen.")
        for line in calls:
            expect(where, "AI-generated mark", line.ai_generated, line.call.outcome != "failed")
        run_id = add_run(store, record)
        recheck(store.run(run_id), [line.call for line in calls], record.moves)
        extend_run(store, run_id, record, calls)
    expect(MANIFEST, "number of runs", bundle.manifest.runs, len(store.runs()))


def _check_derived_files(store: Store, bundle: Bundle, studies: list[str]) -> None:
    derived = derived_files(store, studies, store.runs(), bundle.manifest.comparators)
    names = [MANIFEST, RUNS, CALLS, *derived]
    expect("The zip", "list of files", sorted(bundle.names), sorted(names))
    for name, write in derived.items():
        lines = zip_longest(bundle.lines(name), _lines_of(write), fillvalue=b"")
        for number, (logged, found) in enumerate(lines, start=1):
            if logged != found:
                texts = (line.decode(errors="replace") for line in (logged, found))
                expect(f"{name}, line {number}", "text", *texts)


def _lines_of(write: Writer) -> Iterator[bytes]:
    with TemporaryFile() as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        write(text)
        text.flush()
        file.seek(0)
        yield from file


def import_bundle(store: Store, file: BinaryIO) -> int:
    """Verify, then add all that is new or nothing. Gives the number of runs added or extended."""
    bundle, changed = verify(file), 0
    with store.db.transaction():
        for study in bundle.manifest.studies:
            load_study(store, study)
        known = {run.uid: run for run in store.runs()}
        for record, calls in bundle.runs():
            run = known.get(record.uid)
            if run and (not run.recording or len(record.moves) < run.rounds):
                continue
            if run and len(calls) < store.count_calls(CallFilter([run.id])):
                continue  # an earlier export of what is already here
            extend_run(store, run.id if run else add_run(store, record), record, calls)
            changed += not run or len(record.moves) > run.rounds
    return changed
