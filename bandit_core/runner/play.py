"""Starting and resuming runs, for the pages and the command line alike."""

import math
from itertools import count

from bandit_core.agent import sandbox
from bandit_core.errors import InputError
from bandit_core.models import keys
from bandit_core.models.player import PERSON, Player
from bandit_core.models.prices import has_price
from bandit_core.policies.comparators import playable
from bandit_core.runner.estimate import estimate
from bandit_core.runner.players import system_prompt
from bandit_core.runner.turns import turns
from bandit_core.runner.worker import Worker
from bandit_core.store import Store
from bandit_core.store.records import Command
from bandit_core.worlds.episode import MAX_SEED, Setup
from bandit_core.worlds.restless import RestlessSetup

PEOPLE_CLICK = "A person plays an episode in the app: choose You on Setup."
DEFAULT_CAP_USD = 5.0  # for a conversation, whose cost the model decides


def create_run(
    store: Store,
    setup: Setup,
    player: Player,
    seed: int,
    key: str = "",
    cap_usd: float | None = None,
    study: str | None = None,
) -> int:
    """Check that the run can be played, and store it with no rounds yet."""
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed: give a whole number from 0 to {MAX_SEED:,}.")
    check_player(setup, player)
    check_ready(setup, player, key)
    cap_usd = default_cap(setup, player) if cap_usd is None else cap_usd
    with store.db.transaction():
        system = system_prompt(setup, player) if player.is_model else ""
        run_id = store.add_run(setup, player, seed, system, study=study)
        if study:
            store.budgets.attach(store.studies.get(study).budget, run_id)
        elif cap_usd is not None:
            set_cap(store, run_id, cap_usd)
    return run_id


def default_cap(setup: Setup, player: Player) -> float | None:
    likely = isinstance(setup, RestlessSetup) and estimate(player, setup).likely_usd
    return float(max(DEFAULT_CAP_USD, math.ceil(2 * likely))) if likely else None


def set_cap(store: Store, run_id: int, cap_usd: float) -> None:
    run = store.run(run_id)
    if run.study:
        raise InputError(f"Run {run_id} shares its study's cap. Raise that one.")
    check_cap(run.player, cap_usd)
    if run.budget is None:
        store.budgets.attach(store.budgets.add(cap_usd, held_usd=run.cost_usd or 0), run_id)
    else:
        store.budgets.set_cap(run.budget, cap_usd)


def check_cap(player: Player, cap_usd: float) -> None:
    if not 0 <= cap_usd < math.inf:
        raise InputError("budget_usd: give a number of dollars, 0 or more.")
    if not has_price(player):
        raise InputError(
            f"The price of {player.model} is not known, so a dollar cap cannot hold. Give its "
            "input_price and output_price, in dollars a million tokens."
        )


def check_player(setup: Setup, player: Player) -> None:
    if player.provider == "person" and (player != PERSON or setup.world == "probes"):
        raise InputError(PEOPLE_CLICK)
    if player.provider == "comparator" and player.model not in playable(setup):
        raise InputError(f"model: choose a comparator from {', '.join(playable(setup))}.")
    if player.shuffle_labels and setup.world == "probes":
        raise InputError("shuffle_labels: probes shuffle their own labels, so leave it out.")
    if player.told_of_change and setup.kind != "drift":
        raise InputError("told_of_change: only the world drift has this setting.")
    if (player.reason_first or player.hide_pending) and isinstance(setup, RestlessSetup):
        raise InputError("reason_first and hide_pending vary a table, and restless has none.")


def check_ready(setup: Setup, player: Player, key: str) -> None:
    """What this machine needs in order to play."""
    keys.check_key(player, key)
    if player.is_model and isinstance(setup, RestlessSetup):
        sandbox.require(setup.sandbox)


def play(
    store: Store, run_id: int, key: str = "", command: Command = "play", pace_s: float = 0
) -> Worker:
    """Play the run in the background, from whichever round it has reached."""
    run = store.run(run_id)
    if run.status == "complete":
        raise InputError(f"Run {run_id} is complete, so there is nothing to resume. Review it.")
    if run.recording:
        raise InputError(f"Run {run_id} is an imported recording, so it cannot be played on.")
    if run.awaits_person:
        raise InputError(PEOPLE_CLICK)
    check_ready(run.setup, run.player, key)
    worker = Worker(store, run_id, turns(store, run_id, key), command, pace_s)
    worker.start()
    return worker


def next_seed(store: Store, setup: Setup, player: Player) -> int:
    """The lowest seed that this player has not played on this set-up."""
    own = [run for run in store.runs(setup) if run.player == player]
    played = {run.seed for run in own if run.rounds or run.active}
    return next(seed for seed in count() if seed not in played)
