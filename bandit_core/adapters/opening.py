"""Choosing the run that an outside agent plays: an unfinished one, a study's, or a new one."""

import os
import secrets
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bandit_core.errors import InputError
from bandit_core.home import default_home
from bandit_core.play.outside_run import OutsideRun
from bandit_core.play.start import create_run
from bandit_core.players import OUTSIDE, make_player
from bandit_core.players.outside_player import OWN_SETTINGS
from bandit_core.players.player import Player, model_key
from bandit_core.prompts.puzzles.forms import PUBLIC_SEEDS
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.studies.plan import thaw
from bandit_core.studies.schedule import take_looks
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.log_files.log_setup import setup_from
from bandit_core.worlds.setup import Setup


class Place(NamedTuple):
    """A player and seed to open a run for, with the study that plans the run, if any."""

    player: Player
    seed: int
    study: str | None = None


def open_run(name: str, seed: int | None = None, **setup: object) -> OutsideRun:
    """Open a run for the agent of this name: its unfinished one, or else a new one.

    Keywords choose the set-up. With no seed, it takes one that the agent has not played.
    """
    return enter(agent_named(name, setup), setup_from(setup), seed)


def agent_named(name: str, settings: dict[str, object] | None = None) -> Player:
    """Make the outside player of this name.

    It takes its own settings out of `settings`, and leaves the set-up's.
    """
    own = {key: settings.pop(key) for key in OWN_SETTINGS if settings and key in settings}
    try:
        return make_player(OUTSIDE, name, None, **own)
    except InputError as error:
        raise InputError(str(error).replace("model: ", "name: ")) from None


def require_one_size(setup: Setup) -> None:
    """Raise if the number of arms varies by seed, since an adapter states it only once."""
    if not setup.seeds_are_repeats and len(list(setup.by_arms(setup.seeds))) > 1:
        raise InputError(
            "The log's tests differ in their number of arms, and this door needs one number. Give "
            "it (--arms), or keep one test (--where)."
        )


def check_door(agent: Player, setup: Setup) -> None:
    """Raise, before serving, if the agent could open no run of the set-up."""
    require_one_size(setup)
    agent.check_ready(setup, "")
    if not is_awaited(agent, setup, None, resume=True):
        agent.check_new(setup)


def shared_store() -> Store:
    """Return this process's store in the default home folder."""
    return _store_at(default_home(), os.getpid())  # a connection must not cross a fork


@lru_cache(maxsize=4)
def _store_at(home: Path, process: int) -> Store:
    return Store(home)


def enter(
    agent: Player,
    setup: Setup,
    seed: int | None,
    *,
    resume: bool = True,
    unguessable: bool = False,
    play_again: bool = True,
    besides: Collection[str] = (),
) -> OutsideRun:
    """Resume or create the agent's run on this set-up and seed, and claim it for playing.

    A study that lists the agent on this set-up and seed gets the run. Without `resume`, it always
    starts at round 1. An `unguessable` seed is not simply the lowest one left. Without
    `play_again`, a seed that is complete is opened as it ended. The runs whose uids are in
    `besides` are neither resumed nor in the way.
    """
    store = shared_store()
    agent = agent.on(setup)
    # These two now, so that little is left to do while other writers wait.
    agent.check_ready(setup, "")
    _runs_and_place(store, agent, setup, seed)
    with store.db.transaction():
        own, place = _runs_and_place(store, agent, setup, seed)
        wanted = [other for other in own if seed in (None, other.seed) and other.uid not in besides]
        if run := _to_go_on_with(wanted, resume):
            run_id = run.id
        elif resume and seed is not None and (busy := [other for other in wanted if other.active]):
            raise InputError(f"Run {busy[0].id} has this name and seed, and is being played.")
        elif seed is not None and (
            left := [other for other in wanted if other.abandoned and other.study]
        ):
            raise InputError(
                f"A study waits for seed {seed}, which run {left[0].id} began. Go on with it, by "
                "setting the option resume."
            )
        elif not (play_again or place) and seed is not None and wanted:
            return OutsideRun(store, wanted[-1].id, None)
        else:
            seed = (
                _unplayed(setup, {other.seed for other in own}, unguessable)
                if seed is None
                else int(seed)
            )
            place = place or Place(agent, seed)
            run_id = create_run(store, setup, place.player, place.seed, study=place.study)
        ownership = store.claim(run_id, "play")
    return OutsideRun(store, run_id, ownership)


def reopen(run_id: int) -> OutsideRun:
    """Open a stored run as it was left, to be played on if it is unfinished."""
    store = shared_store()
    is_over = store.any_run(run_id).status == "complete"
    return OutsideRun(store, run_id, None if is_over else store.claim(run_id, "play"))


def is_awaited(agent: Player, setup: Setup, seed: int | None, resume: bool) -> bool:
    """Whether a study or an unfinished run has a say in what `enter` gives."""
    own, place = _runs_and_place(shared_store(), agent.on(setup), setup, seed)
    left = [run for run in own if run.status != "complete" and (resume or run.study)]
    if seed is None:
        return bool(place or _to_go_on_with(left, resume))
    return bool(place) or any(run.seed == seed for run in left)


def _runs_and_place(
    store: Store, agent: Player, setup: Setup, seed: int | None
) -> tuple[list[Run], Place | None]:
    """Find the agent's runs on every seed, and the first empty study place that fits `seed`."""
    is_whole = hasattr(seed, "__index__") and not isinstance(seed, bool)
    if seed is not None and not (is_whole and 0 <= seed <= MAX_SEED):
        raise InputError(f"seed: give a whole number from 0 to {MAX_SEED:,}.")
    places = [place for place in _planned(store, agent, setup) if seed in (None, place.seed)]
    players = {agent, *(place.player for place in places)}
    own = [run for run in store.runs(setup) if run.player in players and not run.recording]
    taken = {Place(run.player, run.seed, run.study) for run in own}
    return own, next((place for place in places if place not in taken), None)


def _to_go_on_with(runs: list[Run], resume: bool) -> Run | None:
    """Pick the latest abandoned run to resume. A study's runs come first.

    Without `resume`, only a run that has played nothing is picked: it is as good as a new one.
    """
    left = [run for run in runs if run.abandoned and (resume or not run.rounds)]
    return max(left, key=lambda run: (bool(run.study), run.id), default=None)


def _unplayed(setup: Setup, played: set[int], unguessable: bool) -> int:
    """Pick a seed that is neither played nor public: the lowest, or at random if `unguessable`."""
    at_random = unguessable and len(played) < len(setup.seeds)
    seeds = (secrets.choice(setup.seeds) for _ in count()) if at_random else count()
    return next(seed for seed in seeds if seed not in played and seed not in PUBLIC_SEEDS)


def _planned(store: Store, agent: Player, setup: Setup) -> Iterator[Place]:
    """Yield the places that studies plan for the agent on this set-up, up to their next looks.

    Looks that are due are taken first. Places that adopted runs fill are left out.
    """
    for study in map(store.studies.get, store.studies.ids()):
        if study.recording or f'"provider": "{OUTSIDE}"' not in study.frozen:
            continue
        plan = thaw(study.frozen)
        adopted = {run.place for run in store.all_runs(study.id) if run.study != study.id}
        for player, on in plan.groups:
            if (model_key(player), player.naming, on) == (model_key(agent), agent.naming, setup):
                due = take_looks(store, plan).seeds_for((player, on))
                seeds = (due_seed for due_seed in due if (player, on, due_seed) not in adopted)
                yield from (Place(player, seed, study.id) for seed in seeds)
