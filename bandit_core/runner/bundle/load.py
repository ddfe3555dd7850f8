"""Putting a bundle's log into a store."""

from bandit_core.errors import InputError
from bandit_core.runner.bundle.format import (
    CallRecord,
    RunRecord,
    StudyRecord,
)
from bandit_core.store import Store
from bandit_core.worlds import make_setup


def load_study(store: Store, record: StudyRecord) -> None:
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


def add_run(store: Store, record: RunRecord) -> int:
    identity = record.model_dump(include={"uid", "created_at", "study"})
    setup = make_setup(record.setup)
    return store.add_run(
        setup, record.player, record.seed, record.system_prompt, recording=True, **identity
    )


def extend_run(store: Store, run_id: int, record: RunRecord, lines: list[CallRecord]) -> None:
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
