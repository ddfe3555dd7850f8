"""Forgetting a key, which also stops whatever is using it."""

import json

from bandit_core.models import keys
from bandit_core.players import read_player, unnamed
from bandit_core.store import Store
from bandit_core.store.records import Study


def _accounts_of(study: Study) -> set[str]:
    tables = json.loads(study.frozen)["plan"]["players"]
    return {read_player(unnamed(table)).account for table in tables}


def forget_key(store: Store, account: str, variable: str = "") -> None:
    """Stop every run that uses the key, in any process, and remove it from this device."""
    try:
        with store.db.transaction():  # so that a study cannot give its runs another cause
            for study in map(store.studies.get, store.studies.ids()):
                if study.active and account in _accounts_of(study):
                    store.studies.pause(study.id)
            for run in store.active_runs():
                if run.player.account == account:
                    store.send(run.id, "forget")
    finally:
        keys.forget(account, variable)
