"""Starting and resuming runs, for the pages and the command line alike."""

from itertools import count

from bandit_core.errors import InputError
from bandit_core.models import keys
from bandit_core.models.player import Player
from bandit_core.models.prompts import system_prompt
from bandit_core.policies.comparators import comparators_for
from bandit_core.runner.turns import turns
from bandit_core.runner.worker import Worker
from bandit_core.store import Store
from bandit_core.store.records import Command
from bandit_core.worlds.episode import MAX_SEED, Setup


def create_run(store: Store, setup: Setup, player: Player, seed: int, key: str = "") -> int:
    """Check that the run can be played, and store it with no rounds yet."""
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed: give a whole number from 0 to {MAX_SEED:,}.")
    check_player(setup, player, key)
    return store.add_run(setup, player, seed, system_prompt(setup) if player.is_model else "")


def check_player(setup: Setup, player: Player, key: str) -> None:
    keys.check_key(player, key)
    if not player.is_model and player.model not in comparators_for(setup):
        raise InputError(f"model: choose a comparator from {', '.join(comparators_for(setup))}.")


def play(
    store: Store, run_id: int, key: str = "", command: Command = "play", pace_s: float = 0
) -> Worker:
    """Play the run in the background, from whichever round it has reached."""
    run = store.run(run_id)
    if run.status == "complete":
        raise InputError(f"Run {run_id} is complete, so there is nothing to resume. Review it.")
    keys.check_key(run.player, key)
    worker = Worker(store, run_id, turns(store, run_id, key), command, pace_s)
    worker.start()
    return worker


def next_seed(store: Store, setup: Setup, player: Player) -> int:
    """The lowest seed that this player has not played on this set-up."""
    played = {run.seed for run in store.runs(setup) if run.player == player and run.rounds}
    return next(seed for seed in count() if seed not in played)


def forget_key(store: Store, account: str) -> None:
    """Stop every run that uses the key, in any process, and remove it from this device."""
    for run in store.runs():
        if run.active and keys.account_of(run.player) == account:
            store.send(run.id, "stop")
    keys.forget(account)
