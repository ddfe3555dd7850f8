"""A person's turn. No worker is needed: each choice is committed as it is made."""

from bandit_core.play.session import Session
from bandit_core.store import Store


def choose(store: Store, run_id: int, round_: int, arm: int) -> None:
    """Play and store a person's choice of arm for this round.

    A choice for a round that is already played, as from a double click, is ignored.
    """
    with store.db.transaction():
        run = store.run(run_id)
        if run.awaits_person and round_ == run.rounds + 1:
            session = Session(store, run)
            session.pull(arm)
            session.commit()
