"""Writing a bundle, or a report alone. Each is of one moment, whatever is being played."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from bandit_core.bundle.contents import Chosen, Contents, contents_of, exportable, sections_of
from bandit_core.bundle.format import (
    CALLS,
    DECIMALS,
    MANIFEST,
    NEWEST,
    REPORT,
    RUNS,
    CallRecord,
    Manifest,
    RunRecord,
    StudyRecord,
    plan_file,
)
from bandit_core.bundle.private import SharedStore
from bandit_core.bundle.result_tables import tables_of
from bandit_core.players.outside_player import setup_record
from bandit_core.policies.comparators import comparators_for, is_own
from bandit_core.report.paper.section import Section
from bandit_core.report.tables.rows import Row, csv_lines
from bandit_core.store import CallFilter, Store
from bandit_core.store.records import Adoption, AnyRun, Study
from bandit_core.studies.plan import plan_id
from bandit_core.studies.progress import progress_of
from bandit_core.studies.testing.standard_test import cards_of


@contextmanager
def _as_shared(live: Store, chosen: Chosen, private: bool, logs: bool = True) -> Iterator[Store]:
    """Yield a snapshot of the store, with its private parts withheld unless `private`."""
    with live.snapshot() as whole:
        yield whole if private else SharedStore(whole, contents_of(whole, chosen, logs, private))


def export(
    live: Store, out: BinaryIO, chosen: Chosen = (), private: bool = False, logs: bool = False
) -> int:
    """Write a bundle's zip to `out`, and return its number of runs.

    `logs` includes the runs on the user's own click logs. `private` includes private parts, and
    implies `logs`.
    """
    logs = logs or private
    with (
        _as_shared(live, chosen, private, logs) as store,
        ZipFile(out, "w", ZIP_DEFLATED) as archive,
    ):
        contents = exportable(store, chosen, logs, private)
        hashes = {name: _write(archive, name, text) for name, text in _files(store, contents)}
        manifest = _manifest(store, contents, hashes)
        _write(
            archive, MANIFEST, [manifest.model_dump_json(indent=2, exclude={"more_comparators"})]
        )
    return len(contents.all_runs)


def report_of(
    live: Store, chosen: Chosen = (), private: bool = False, for_a_paper: bool = False
) -> dict[str, bytes]:
    """Make the report's files, by path: its HTML and tables, and any other files of a paper."""
    from bandit_core.report.paper.paper_files import paper, tables  # slow to import, for its charts

    with _as_shared(live, chosen, private) as store:
        contents = exportable(store, chosen, True, private)
        sections = sections_of(store, contents)
        files = (paper if for_a_paper else tables)(store, sections)
        return {REPORT: _report(store, contents, sections).encode(), **dict(files)}


def _report(store: Store, contents: Contents, sections: Sequence[Section]) -> str:
    from bandit_core.report.paper.document import document  # slow to import, for its charts

    return document(store, sections, contents.batteries, cards_of(store, contents.studies))


def _write(archive: ZipFile, name: str, text: Iterable[str]) -> str:
    """Write the text to the zip as the file `name`, and return its SHA-256."""
    hashed = hashlib.sha256()
    with archive.open(name, "w") as file:
        for part in map(str.encode, text):
            file.write(part)
            hashed.update(part)
    return hashed.hexdigest()


def _manifest(store: Store, contents: Contents, hashes: dict[str, str]) -> Manifest:
    return Manifest(
        format=NEWEST,
        runs=len(contents.all_runs),
        studies=[_study_record(store.studies.get(id_)) for id_ in contents.studies],
        comparators=_comparators(contents),
        files=hashes,
    )


def _comparators(contents: Contents) -> tuple[str, ...]:
    """The ids of the comparators that the bundle reports on.

    The user's own are left out, since the tables must follow without their code.
    """
    setups = dict.fromkeys(run.setup for run in contents.runs)
    return tuple(
        dict.fromkeys(id_ for on in setups for id_ in comparators_for(on) if not is_own(id_))
    )


def _study_record(study: Study) -> StudyRecord:
    same = {
        name: getattr(study, name)
        for name in ("id", "created_at", "frozen", "rule", "caps", "seen_groups")
    }
    hashed = plan_id(study.frozen)
    return StudyRecord(**same, hash_as_shared=None if hashed == study.id else hashed)


def _files(store: Store, contents: Contents) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield the name and text of each file of a bundle, other than its manifest."""
    held = list(map(store.studies.adoptions, contents.studies))
    runs = (
        (run, [by_run[run.id] for by_run in held if run.id in by_run]) for run in contents.all_runs
    )
    yield RUNS, (_run_line(store, run, adoptions) for run, adoptions in runs)
    yield CALLS, _call_lines(store, contents.all_runs)
    for study in contents.studies:
        yield plan_file(study), [progress_of(store, study).plan.toml()]
    sections = sections_of(store, contents, _comparators(contents))
    for name, rows in tables_of(store, contents, sections).items():
        yield name, csv_lines(map(_rounded, rows))
    yield REPORT, [_report(store, contents, sections)]


def _run_line(store: Store, run: AnyRun, adoptions: list[Adoption]) -> str:
    """The run's line of runs.jsonl."""
    same = (
        "uid",
        "created_at",
        "study",
        "seed",
        "fingerprint",
        "system_prompt",
        "message",
        "source",
    )
    record = RunRecord(
        **{name: getattr(run, name) for name in same},
        setup=setup_record(run.player, run.setup),
        player=run.player.record(),
        calls=store.count_calls(CallFilter([run.id])),
        arms_by_label=run.arms_by_label,
        moves=store.moves(run.id),
        reviews=store.reviews(run.id),
        adoptions=adoptions,
    )
    return record.model_dump_json() + "\n"


def _call_lines(store: Store, runs: Sequence[AnyRun]) -> Iterator[str]:
    """The lines of calls.jsonl, in the order of the runs."""
    for run in runs:
        for _, call in store.calls(CallFilter([run.id])):
            record = CallRecord(run=run.uid, ai_generated=call.ai_generated, call=call)
            yield record.model_dump_json() + "\n"


def _rounded(row: Row) -> Row:
    """Round the row's floats, so that every machine writes the same digits."""
    return {
        name: round(value, DECIMALS) + 0.0 if isinstance(value, float) else value
        for name, value in row.items()
    }
