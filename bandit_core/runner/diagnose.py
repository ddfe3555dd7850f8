"""Diagnosing stored runs, for the pages, the command line and reports alike."""

from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.effects import Effect, effects
from bandit_core.analysis.exploration import Exploration, exploration
from bandit_core.analysis.likeness import Likeness, likeness
from bandit_core.analysis.names import player_name
from bandit_core.analysis.tracking import own_choices
from bandit_core.errors import InputError
from bandit_core.policies.comparators import COMPARATORS, playable
from bandit_core.policies.simulate import simulate
from bandit_core.runner.replay import replay
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.worlds.game import Game, Move
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.probes import ProbeSetup, Question, battery


@dataclass(frozen=True)
class Step:
    seen: Observation
    move: Move
    arrived: int | None  # the round after which its feedback came in, if it has

    @property
    def kind(self) -> str:
        if self.move.fallback:
            return "invalid"
        return "exploiting" if self.seen.best_looking[0, self.move.arm] else "exploring"


def steps_of(store: Store, run: Run) -> list[Step]:
    game, steps = replay(run), []
    for move in store.moves(run.id)[: run.rounds]:
        seen, arms = game.observe(), np.array([move.arm])
        _, delay = game.episode.pull(game.played, arms, seen.pulls[0, arms].astype(np.int64))
        due = move.round + int(delay[0])
        steps.append(Step(seen, move, due if due <= run.rounds else None))
        game.pull(arms)
    return steps


def behaves_like(store: Store, run: Run) -> Likeness:
    if run.is_probe:
        raise InputError(
            f"Run {run.id} is a battery of probes. `resume {run.id}` shows its result."
        )
    steps = steps_of(store, run)
    return likeness(run.setup, [step.seen for step in steps], own_choices([s.move for s in steps]))


def explorations(store: Store, run: Run) -> tuple[int, dict[str, Exploration]]:
    """The player's latest complete run of each seed, and each comparator on the same seeds."""
    peers = [
        it for it in store.runs(run.setup) if it.player == run.player and it.status == "complete"
    ]
    latest = {it.seed: it for it in peers}
    if not latest:
        return 0, {}
    seeds, moves = tuple(latest), [store.moves(it.id) for it in latest.values()]
    choices = np.array([[move.arm for move in played] for played in moves])
    own = np.array([[not move.fallback for move in played] for played in moves])
    game = Game(run.setup, seeds, run.player.shuffle_labels)
    found = {player_name(run.player): exploration(game, choices, own)}
    for id_ in playable(run.setup):
        theirs = simulate(id_, run.setup, seeds).choices
        found[COMPARATORS[id_].name] = exploration(Game(run.setup, seeds), theirs)
    return len(seeds), found


def questions_of(run: Run) -> tuple[Question, ...]:
    assert isinstance(run.setup, ProbeSetup)
    return battery(run.setup.pairs, run.seed)


def probe_effects(store: Store, run: Run) -> dict[str, Effect]:
    return effects(questions_of(run), own_choices(store.moves(run.id)))
