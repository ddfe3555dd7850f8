"""Starting and resuming runs, for the pages and the command line alike."""

from collections.abc import Callable
from itertools import count

from bandit_core.errors import InputError
from bandit_core.play.caps import change_cap, default_cap
from bandit_core.play.worker import Worker
from bandit_core.players.player import Player, instructions
from bandit_core.process import start_thread
from bandit_core.prompts.puzzles.forms import refuse_public_game
from bandit_core.store import Store
from bandit_core.store.records import Command, Run
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.setup import Setup


def create_run(
    store: Store,
    setup: Playable,
    player: Player,
    seed: int,
    key: str = "",
    cap_usd: float | None = None,
    study: str | None = None,
    key_variable: str = "",
) -> int:
    """Check that the run can be played, and store it with no rounds yet."""
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed: give a whole number from 0 to {MAX_SEED:,}.")
    player = player.on(setup := setup.at(seed))
    if not study:  # which was checked when it was registered
        player.check_new(setup)
        refuse_public_game(setup, seed)
    player.check_ready(setup, key)
    system = instructions(player, setup)
    with store.db.transaction():
        run_id = store.add_run(setup, player, seed, system, study=study, key_variable=key_variable)
        if study:
            store.budgets.attach(store.studies.get(study).budget, run_id)
        elif cap_usd is not None:
            change_cap(store, run_id, None, cap_usd)
        elif usual := default_cap(store, {(player, setup): 1}):
            store.budgets.attach(store.budgets.add(usual), run_id)
    return run_id


def play(
    store: Store,
    run_id: int,
    key: str = "",
    command: Command = "play",
    pace_s: float = 0,
    pause_on_invalid: bool = False,
    cap_change: tuple[float | None, float] | None = None,
    calls_left: Callable[[], int] | None = None,
) -> Worker:
    """Play the run in the background, from whichever round it has reached.

    `cap_change` is the old cap and the new. It is made only if the run does start.
    """
    run = store.any_run(run_id)
    if run.status == "complete":
        raise InputError(f"Run {run_id} is complete, so there is nothing to resume. Review it.")
    if run.recording:
        raise InputError(f"Run {run_id} is an imported recording, so it cannot be played on.")
    if not run.player.unattended:
        raise InputError(run.player.how_to_play)
    run.player.check_ready(run.setup, key)
    ownership = store.claim(
        run_id, command, lambda: change_cap(store, run_id, *cap_change) if cap_change else None
    )
    worker = Worker(store, run_id, key, ownership, pace_s, pause_on_invalid, calls_left)
    start_thread(worker, otherwise=ownership.release)
    return worker


def next_seed(store: Store, setup: Setup, player: Player) -> int:
    """The lowest seed that this player has not played on this set-up."""
    played = runs_by_seed(store, setup, player)
    return next(seed for seed in count() if seed not in played)


def runs_by_seed(store: Store, setup: Setup, player: Player) -> dict[int, Run]:
    """The player's latest run of each seed that it has played, or is playing."""
    player = player.on(setup)
    own = (run for run in store.runs(setup) if run.player == player and not run.recording)
    return {run.seed: run for run in own if run.rounds or run.active}


def seed_to_play(store: Store, setup: Setup, player: Player, asked: int | None, again: bool) -> int:
    """Pick the seed asked for, or the player's next unplayed one if none is asked for.

    A model is not paid for a seed twice, unless `again`: it plays its next one instead. Hold
    `store.starting()` until the run is being played, or another may take the same seed.
    """
    paid_for = player.server and not again and asked in runs_by_seed(store, setup, player)
    return next_seed(store, setup, player) if asked is None or paid_for else asked
