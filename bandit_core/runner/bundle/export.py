"""Writing a bundle."""

import io
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import BinaryIO, TextIO
from zipfile import ZIP_DEFLATED, ZipFile

from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.runner.audit import Row, write_csv
from bandit_core.runner.bundle import tables
from bandit_core.runner.bundle.format import (
    CALLS,
    FORMAT,
    IN_EVERY_BUNDLE,
    MANIFEST,
    REPORT,
    RUNS,
    CallRecord,
    Manifest,
    RunRecord,
    StudyRecord,
)
from bandit_core.runner.bundle.report import report
from bandit_core.runner.bundle.sections import sections_of
from bandit_core.store import CallFilter, Store
from bandit_core.store.records import Run

Writer = Callable[[TextIO], object]


def exportable(store: Store, study: str | None = None) -> tuple[list[str], list[Run]]:
    """One study and its runs, or everything in the store."""
    studies = [store.studies.get(id_) for id_ in ([study] if study else store.studies.ids())]
    runs = store.runs(study=study)
    if any(run.active for run in runs) or any(found.active for found in studies):
        raise InputError("Something is still being played. Let it finish, or stop it, to export.")
    if not runs:
        raise InputError("There are no runs to export yet. Play one first.")
    return [found.id for found in studies], runs


def export(store: Store, out: BinaryIO, study: str | None = None) -> int:
    """Writes the zip, and gives the number of runs in it."""
    studies, runs = exportable(store, study)
    files = {**log_files(store, studies, runs), **derived_files(store, studies, runs, COMPARATORS)}
    with ZipFile(out, "w", ZIP_DEFLATED) as archive:
        for name, write in files.items():
            with io.TextIOWrapper(archive.open(name, "w"), "utf-8", newline="") as file:
                write(file)
    return len(runs)


def study_report(store: Store, study: str) -> str:
    return report(store, sections_of(store, [study], [], COMPARATORS), [])


def log_files(store: Store, studies: Sequence[str], runs: Sequence[Run]) -> dict[str, Writer]:
    records = [
        StudyRecord(id=it.id, created_at=it.created_at, frozen=it.frozen, caps=it.caps)
        for it in map(store.studies.get, studies)
    ]
    more = tuple(id_ for id_ in COMPARATORS if id_ not in IN_EVERY_BUNDLE)
    manifest = Manifest(format=FORMAT, runs=len(runs), studies=records, more_comparators=more)
    return {
        MANIFEST: lambda file: file.write(
            manifest.model_dump_json(indent=2, exclude_defaults=True)
        ),
        RUNS: lambda file: file.writelines(_run_line(store, run) for run in runs),
        CALLS: lambda file: file.writelines(_call_lines(store, runs)),
    }


def _run_line(store: Store, run: Run) -> str:
    same = ("uid", "created_at", "study", "player", "seed", "fingerprint", "system_prompt")
    record = RunRecord(
        **{name: getattr(run, name) for name in same},
        message=run.message,
        setup=run.setup.model_dump(),
        calls=store.count_calls(CallFilter([run.id])),
        moves=store.moves(run.id),
        reviews=store.reviews(run.id),
    )
    return record.model_dump_json() + "\n"


def _call_lines(store: Store, runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        for _, call in store.calls(CallFilter([run.id])):
            record = CallRecord(run=run.uid, ai_generated=call.outcome != "failed", call=call)
            yield record.model_dump_json() + "\n"


def derived_files(
    store: Store, studies: Sequence[str], runs: Sequence[Run], comparators: Container[str]
) -> dict[str, Writer]:
    sections = sections_of(store, studies, runs, comparators)
    files: dict[str, Writer] = {
        f"plan-{it.progress.study.id}.toml": partial(_write_text, it.progress.plan.toml())
        for it in sections
        if it.progress
    }
    return files | {
        "runs.csv": partial(_write_table, tables.runs_table(runs)),
        "moves.csv": partial(_write_table, tables.moves_table(store, runs)),
        "differences.csv": partial(_write_table, tables.differences_table(sections)),
        "comparisons.csv": partial(_write_table, tables.comparisons_table(sections)),
        "probes.csv": partial(_write_table, tables.probes_table(store, runs)),
        REPORT: partial(_write_text, report(store, sections, [it for it in runs if it.is_probe])),
    }


def _write_text(text: str, file: TextIO) -> None:
    file.write(text)


def _write_table(rows: Iterable[Row], file: TextIO) -> None:
    # Rounded, so that every machine writes the same digits.
    rounded = (
        {name: round(it, 6) + 0.0 if isinstance(it, float) else it for name, it in row.items()}
        for row in rows
    )
    if first := next(rounded, None):
        write_csv(chain([first], rounded), file, list(first))
