"""Diagnosing stored runs, for the pages, the command line and reports alike."""

from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.behaviour.claims import Claim, segment_claim
from bandit_core.analysis.behaviour.delay_effect import DelayEffect, delay_effect
from bandit_core.analysis.behaviour.exploration import Exploration, exploration
from bandit_core.analysis.behaviour.held_out import MIN_CHOICES
from bandit_core.analysis.behaviour.likeness import Likeness, likeness
from bandit_core.analysis.capabilities.lacks import Capabilities, capabilities_of
from bandit_core.analysis.twins.choice_model import ChoiceModel
from bandit_core.analysis.twins.choices import MOST_ROUNDS, Played, choices_of, played_from
from bandit_core.analysis.twins.fitting import fit_model
from bandit_core.analysis.verdicts.compare import is_whole
from bandit_core.cache import cached
from bandit_core.play.replay import require_its_episode
from bandit_core.policies.comparators import COMPARATORS, is_own, playable
from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup

MOST_SEEDS = 30  # that are fitted: more cost time, and seldom change a finding
MOST_CELLS = 500_000  # choices x arms in one fit, which bounds its memory
READABLE = ("rate", "prior", "uncertain", "untried", "last", "pending_as_miss")


@dataclass(frozen=True)
class Diagnosis:
    """What a run's choices resemble, and what the player's other seeds add to that."""

    likeness: Likeness  # of the run itself
    # The rest is over the player's seeds.
    seeds: int  # complete ones
    model: ChoiceModel | None  # None with too few choices
    delay: DelayEffect | None
    segment: Claim | None
    exploration: dict[str, Exploration]  # the player's, and each comparator's on the same seeds


def peers_of(store: Store, run: Run, most: int | None = MOST_SEEDS) -> tuple[Run, ...]:
    """The latest complete run by this run's player on each of its `most` lowest seeds.

    Review has no say. In an archive each test is another game, so only the run's own seed counts.
    """
    own = (
        peer for peer in store.runs(run.setup) if peer.answerer == run.answerer and is_whole(peer)
    )
    own = (peer for peer in own if peer.seed in run.setup.seeds)
    latest = {peer.seed: peer for peer in own}
    return tuple(latest[seed] for seed in sorted(latest)[:most])


def diagnose_agent(store: Store, run: Run) -> Capabilities:
    """Measure which capabilities the run's player lacks, over its seeds or else this run alone.

    It takes the place of `diagnose` in a world with tools.
    """
    require_its_episode(run)
    return capabilities_of(store, peers_of(store, run, None) or [run])


def diagnose(store: Store, run: Run) -> Diagnosis:
    """Describe how the run's player chooses, without calling any model.

    It finds the known policy that best predicts the run. Over the player's seeds, it fits a choice
    model, tests for the use of delay and segments, and measures exploration.
    """
    require_its_episode(run)
    peers = peers_of(store, run)
    played = played_from(run, store.moves(run.id)[: run.rounds])
    all_played = tuple(played_from(peer, store.moves(peer.id)) for peer in peers)
    model, delay, segment = how_it_chooses(run.setup, all_played or (played,))
    measured = _explorations(run.setup, run.player.label, all_played) if peers else {}
    like = likeness(run.setup, played, bool(delay and delay.claim))
    return Diagnosis(like, len(peers), model, delay, segment, measured)


@cached(8)
def how_it_chooses(
    setup: Setup, runs: tuple[Played, ...]
) -> tuple[ChoiceModel | None, DelayEffect | None, Claim | None]:
    """A choice model with the cues in `READABLE`, and the tests for using delay and segments.

    All three are fitted to the player's own choices in these runs. They are None with fewer than
    `MIN_CHOICES`.
    """
    if sum(len(run.arms) - len(run.fallbacks) for run in runs) < MIN_CHOICES:
        return None, None, None
    rounds = min(MOST_ROUNDS, max(MIN_CHOICES, MOST_CELLS // (len(runs) * setup.arms)))
    weighed = choices_of(setup, runs, most_rounds=rounds)
    delay = delay_effect(setup, choices := weighed.only(weighed.own))
    model = fit_model(choices, READABLE if delay and delay.claim else READABLE[:-1])
    return model, delay, segment_claim(setup, choices)


@cached(32)
def _explorations(setup: Setup, name: str, runs: tuple[Played, ...]) -> dict[str, Exploration]:
    """The exploration measures of the player and of each built-in comparator, by name."""
    seeds = [run.seed for run in runs]
    arms = np.array([run.arms for run in runs])
    own = np.array([[t not in run.fallbacks for t in range(setup.horizon)] for run in runs])
    found = {name: exploration(setup, seeds, arms, own, runs[0].shuffled)}
    built_in = [id_ for id_ in playable(setup) if not is_own(id_)]
    for id_ in tracked(built_in, "Playing the comparators"):
        theirs = simulate(id_, setup, seeds).choices
        found[COMPARATORS[id_].name] = exploration(setup, seeds, theirs)
    return found
