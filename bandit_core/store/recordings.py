"""Copying another store's studies and runs into this one, as recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

from bandit_core.errors import InputError
from bandit_core.models.messages import Call
from bandit_core.store.records import Adoption, AnyRun, Study
from bandit_core.store.store import CallFilter, Store
from bandit_core.worlds.playable import Move

# Each table's columns, the first of which counts a run's rows from 1.
COPIED = {
    "calls": ["number", *(field.name for field in fields(Call) if field.name != "number")],
    "moves": [field.name for field in fields(Move)],
}


def add_recordings(store: Store, other: Store) -> int:
    """All that is new, or nothing. Gives the number of runs that were added or extended.

    SQLite copies the rows itself, so that a run that is being played here waits only a moment.
    """
    studies = list(map(other.studies.get, other.studies.ids()))
    theirs = other.all_runs()
    with store.db.beside(other.db):
        for study in studies:
            _add_study(store, study)
        known = {run.uid: run for run in store.all_runs()}
        source = _source_of(theirs, known)
        runs = (replace(run, source=run.source or source) for run in theirs)
        added = sum(_add_run(store, other, run, known.get(run.uid)) for run in runs)
        for study in studies:
            _add_adoptions(store, other, study.id)
        return added


def _source_of(theirs: Sequence[AnyRun], known: Mapping[str, AnyRun]) -> str:
    """The source of the runs that the other store played: as in an earlier import, or a new one."""
    uids = [run.uid for run in theirs if not run.source]
    earlier = [known[uid].source for uid in uids if uid in known]
    return next(filter(None, [*earlier, *uids]), "")


def _add_adoptions(store: Store, other: Store, study: str) -> None:
    """A run that came first in the bundle of a study that adopted it is stored under that one.

    Its own study then holds it as an adoption whose origin is itself.
    """
    if not store.studies.get(study).recording:
        return
    ours = {run.uid: run for run in store.all_runs()}
    adopted = other.studies.adoptions(study)
    for theirs in other.all_runs(study):
        run = ours[theirs.uid]
        if theirs.id in adopted or run.study != study:
            store.studies.adopt(run.id, adopted.get(theirs.id, Adoption(study, study, False)))


def _add_study(store: Store, theirs: Study) -> None:
    if theirs.id not in store.studies.ids():
        store.studies.add(theirs.id, theirs.frozen, theirs.rule, theirs.created_at, recording=True)
        store.studies.set_seen_groups(theirs.id, theirs.seen_groups)
    study = store.studies.get(theirs.id)
    if (study.created_at, study.rule) != (theirs.created_at, theirs.rule):
        raise InputError(
            f"This store holds another playing of the same plan, {theirs.id}, and the two are "
            "never pooled. Import it with LLM_BANDIT_HOME set to another folder."
        )
    if study.recording:
        for cap in theirs.caps[len(study.caps) :]:
            store.studies.set_cap(theirs.id, cap)
        if sum(map(bool, theirs.stops)) > sum(map(bool, study.stops)):
            store.studies.set_stops(theirs.id, theirs.stops)


def _add_run(store: Store, other: Store, theirs: AnyRun, ours: AnyRun | None) -> bool:
    """Add what is beyond the stored run, which an earlier import may have begun."""
    if ours is None:
        identity = {
            name: getattr(theirs, name) for name in ("uid", "created_at", "study", "source")
        }
        made = (theirs.setup, theirs.player, theirs.seed, theirs.system_prompt)
        run_id = store.add_run(*made, recording=True, **identity)
    elif not ours.recording or _is_ahead(store, ours, other, theirs):
        return False
    elif _is_the_start_of(store, ours, theirs):
        run_id = ours.id
    else:
        raise InputError(
            f"The bundle's run {theirs.uid} differs from the one imported before, if only in what "
            "is withheld. Import it with LLM_BANDIT_HOME set to another folder."
        )
    for table, columns in COPIED.items():
        listed = ", ".join(columns)
        count = columns[0]
        store.db.execute(
            f"""
            INSERT INTO main.{table} (run, {listed}) SELECT ?1, {listed} FROM other.{table}
            WHERE run = ?2 AND {count} > (SELECT count(*) FROM main.{table} WHERE run = ?1)
            ORDER BY {count}
            """,
            run_id,
            theirs.id,
        )
    store.set_status(run_id, "stopped", theirs.message)
    latest = max((review.at for review in store.reviews(run_id)), default="")
    for review in other.reviews(theirs.id):
        if review.at > latest:  # so that an older decision never undoes one made here
            store.add_review(run_id, review)
    return ours is None or theirs.rounds > ours.rounds


def _is_ahead(store: Store, ours: AnyRun, other: Store, theirs: AnyRun) -> bool:
    """As when an earlier export is imported after a later one."""
    calls = store.count_calls(CallFilter([ours.id])), other.count_calls(CallFilter([theirs.id]))
    return ours.rounds > theirs.rounds or calls[0] > calls[1]


def _is_the_start_of(store: Store, ours: AnyRun, theirs: AnyRun) -> bool:
    def differs(table: str) -> bool:
        # Rewards follow from the arms, and their last bits vary between machines.
        columns = (name for name in COPIED[table] if name not in ("reward", "regret"))
        rows = f"SELECT {', '.join(columns)} FROM {{}}.{table} WHERE run = ?"
        sql = f"{rows.format('main')} EXCEPT {rows.format('other')} LIMIT 1"
        return bool(store.db.execute(sql, ours.id, theirs.id))

    same = (ours.player, ours.setup, ours.seed) == (theirs.player, theirs.setup, theirs.seed)
    return same and not any(map(differs, COPIED))
