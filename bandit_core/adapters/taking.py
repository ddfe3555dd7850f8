"""The standard test, for an outside agent."""

from collections.abc import Generator

from bandit_core.adapters.opening import agent_named, shared_store
from bandit_core.play.outside_run import OutsideRun
from bandit_core.play.start import create_run
from bandit_core.studies.progress import progress_of
from bandit_core.studies.testing.standard_test import Entry, read_form, start_test


def take_test(
    name: str, seeds: int | None = None, reuse: bool = False, form: int | str = 0
) -> Generator[OutsideRun]:
    """Yield each unfinished run of this agent's standard test: the puzzles, and then the games.

    Play each until it is over. One that is left early comes again with the next `take_test`. After
    a finished test it starts a new one, unless `reuse` says that the agent is unchanged. `form` is
    0 for the public one, the number of a private one, or "new".
    """
    entry = Entry(agent_named(name), seeds=seeds, form=read_form(str(form)), reuse=reuse)
    store = shared_store()
    scheduler = start_test(store, entry, {})
    scheduler.join()  # at once, since it has nothing to play itself
    for job in progress_of(store, scheduler.study).plan.design.jobs:
        with store.db.transaction():
            run = {stored.place: stored for stored in store.all_runs(scheduler.study)}.get(
                job.place
            )
            if run and (run.status == "complete" or run.active):
                continue
            made = (job.setup, job.player, job.seed)
            run_id = run.id if run else create_run(store, *made, study=scheduler.study)
            ownership = store.claim(run_id, "play")
        with OutsideRun(store, run_id, ownership) as opened:
            yield opened
