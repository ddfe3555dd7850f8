"""A person as the player. No worker is needed: each choice is committed as it is made."""

from bandit_core.errors import InputError
from bandit_core.runner.replay import replay
from bandit_core.store import Store


def choose(store: Store, run_id: int, round_: int, arm: int) -> None:
    """A choice for a round that is already played, as from a double click, is ignored."""
    with store.db.transaction():
        run = store.run(run_id)
        if not run.awaits_person or round_ != run.rounds + 1:
            return
        if not 0 <= arm < run.setup.arms:
            raise InputError(f"Choose an arm from 0 to {run.setup.arms - 1}.")
        store.record(run_id, None, [replay(run, store.moves(run_id)).move(arm)])
