"""Diagnosing stored runs, for the pages, the command line and reports alike."""

from functools import lru_cache

import numpy as np

from bandit_core.analysis.effects import Effect, effects
from bandit_core.analysis.exploration import Exploration, exploration
from bandit_core.analysis.likeness import Likeness, likeness
from bandit_core.analysis.tracking import own_choices
from bandit_core.play.replay import steps_of
from bandit_core.policies.comparators import COMPARATORS, playable
from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun, Run


@lru_cache(maxsize=32)
def behaves_like(store: Store, run: Run) -> Likeness:
    steps = steps_of(store, run)
    return likeness(run.setup, [step.seen for step in steps], own_choices([s.move for s in steps]))


def explorations(store: Store, run: Run) -> tuple[int, dict[str, Exploration]]:
    """The player's latest complete run of each seed, and each comparator on the same seeds."""
    peers = [
        it for it in store.runs(run.setup) if it.player == run.player and it.status == "complete"
    ]
    latest = {it.seed: it.id for it in peers}
    return len(latest), _explorations(store, tuple(latest.values())) if latest else {}


@lru_cache(maxsize=32)
def _explorations(store: Store, run_ids: tuple[int, ...]) -> dict[str, Exploration]:
    runs = [store.run(run_id) for run_id in run_ids]
    setup, player, seeds = runs[0].setup, runs[0].player, [run.seed for run in runs]
    played = (store.moves(run.id) for run in runs)
    moves = np.array([np.array([(it.arm, not it.fallback) for it in own]) for own in played])
    arms, own = moves[..., 0], moves[..., 1] == 1
    found = {player.label: exploration(setup, seeds, arms, own, player.shuffled)}
    for id_ in playable(setup):
        theirs = simulate(id_, setup, seeds).choices
        found[COMPARATORS[id_].name] = exploration(setup, seeds, theirs)
    return found


def probe_effects(store: Store, run: BatteryRun) -> dict[str, Effect]:
    return effects(run.setup.questions(run.seed), own_choices(store.moves(run.id)))
