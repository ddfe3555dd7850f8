"""Verifying and importing. Both load the log into a store; verifying uses a throwaway one."""

import io
from collections.abc import Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO

from bandit_core.errors import InputError
from bandit_core.runner.bundle.export import Writer, derived_files
from bandit_core.runner.bundle.format import (
    CALLS,
    MANIFEST,
    RUNS,
    CallRecord,
    RunRecord,
    StudyRecord,
)
from bandit_core.runner.bundle.read import Bundle, Mismatch
from bandit_core.runner.bundle.recheck import expect, recheck
from bandit_core.runner.play import check_player
from bandit_core.runner.study.plan import plan_id, thaw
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
    with TemporaryDirectory() as folder, closing((store := Store(Path(folder))).db):
        plans = {}
        for study in bundle.manifest.studies:
            expect(f"Study {study.id}", "hash", study.id, plan_id(study.frozen))
            plans[study.id] = thaw(study.frozen)
            expect(f"Study {study.id}", "frozen plan", study.frozen, plans[study.id].frozen())
            _load_study(store, study)
        seen: set[object] = set()
        for record, calls in bundle.runs():
            where, setup = f"Run {record.uid}", make_setup(record.setup)
            check_player(setup, record.player)
            expect(where, "episode", record.fingerprint, fingerprint(setup, record.seed))
            plan, place = (
                plans.get(record.study or ""),
                (record.study, record.player, setup, record.seed),
            )
            if record.uid in seen or (record.study and place in seen):
                raise Mismatch(f"{where}: it is in the bundle twice.")
            seen |= {record.uid, place}
            planned = plan and (record.player, setup) in plan.groups and record.seed in plan.seeds
            if record.study and not planned:
                raise Mismatch(f"{where}: its study's plan has no such run.")
            if record.study and record.created_at < store.studies.get(record.study).created_at:
                raise Mismatch(f"{where}: it is dated before its plan was frozen.")
            for line in calls:
                expect(where, "AI-generated mark", line.ai_generated, line.call.outcome != "failed")
            run_id = _add_run(store, record)
            recheck(store.run(run_id), [line.call for line in calls], record.moves)
            _extend_run(store, run_id, record, calls)
        runs = store.runs()
        expect(MANIFEST, "number of runs", bundle.manifest.runs, len(runs))
        derived = derived_files(store, list(plans), runs)
        expect(
            "The zip",
            "list of files",
            sorted(bundle.names),
            sorted([MANIFEST, RUNS, CALLS, *derived]),
        )
        for name, write in derived.items():
            lines = zip_longest(bundle.lines(name), _lines_of(write), fillvalue=b"")
            for number, (logged, found) in enumerate(lines, start=1):
                if logged != found:
                    texts = (line.decode(errors="replace") for line in (logged, found))
                    expect(f"{name}, line {number}", "text", *texts)
    return bundle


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
            _load_study(store, study)
        known = {run.uid: run for run in store.runs()}
        for record, calls in bundle.runs():
            run = known.get(record.uid)
            if run and (not run.recording or len(record.moves) < run.rounds):
                continue
            if run and len(calls) < store.count_calls(CallFilter([run.id])):
                continue  # an earlier export of what is already here
            _extend_run(store, run.id if run else _add_run(store, record), record, calls)
            changed += not run or len(record.moves) > run.rounds
    return changed


def _load_study(store: Store, record: StudyRecord) -> None:
    if record.id not in store.studies.ids():
        store.studies.add(record.id, record.frozen, record.created_at, recording=True)
    study = store.studies.get(record.id)
    if study.created_at != record.created_at:
        raise InputError(
            f"This store holds another playing of the same plan, {record.id}, and the two are "
            "never pooled. Import it with LLM_BANDIT_HOME set to another folder."
        )
    if study.recording:
        for cap in record.caps[len(study.caps) :]:
            store.studies.set_cap(record.id, cap)


def _add_run(store: Store, record: RunRecord) -> int:
    identity = record.model_dump(include={"uid", "created_at", "study"})
    setup = make_setup(record.setup)
    return store.add_run(
        setup, record.player, record.seed, record.system_prompt, recording=True, **identity
    )


def _extend_run(store: Store, run_id: int, record: RunRecord, lines: list[CallRecord]) -> None:
    """Add what the bundle has beyond the stored run, which an earlier export may have begun."""
    run, calls, moves = store.run(run_id), store.calls_of(run_id), store.moves(run_id)
    stored = (run.player, run.setup, run.seed, calls, moves)
    logged = [line.call for line in lines]
    begun = (logged[: len(calls)], record.moves[: len(moves)])
    if stored != (record.player, make_setup(record.setup), record.seed, *begun):
        raise InputError(f"The bundle's run {record.uid} differs from the one imported before.")
    with store.db.transaction():
        for call in logged[len(calls) :]:
            store.record(run_id, call, [])
        store.record(run_id, None, record.moves[len(moves) :])
        store.set_status(run_id, "stopped", record.message)
        latest = max((review.at for review in store.reviews(run_id)), default="")
        for review in record.reviews:
            if review.at > latest:  # so that an older decision never undoes one made here
                store.add_review(run_id, review)
