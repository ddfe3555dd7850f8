"""The control of a model that is asked once: the same prior on every headline."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from bandit_core.analysis.estimators.estimator import regret_by_seed
from bandit_core.analysis.intervals import Paired, paired
from bandit_core.players.player import Player
from bandit_core.policies.from_guesses import DRAWS, FromGuesses, centred
from bandit_core.policies.simulate import simulate
from bandit_core.store.records import Run
from bandit_core.worlds.parts.past_tests import PastTest
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

CONTROL = "control"
Guesses = Mapping[int, list[float]]  # by seed, one for each label


def past_test(setup: Setup, seed: int) -> PastTest:
    """The archive's past headline test that the seed plays."""
    test = setup.past_test(seed)
    assert test, "only an archive has tests"
    return test


def has_a_control(player: Player) -> bool:
    """Whether the player meets the control, in the primary comparator's place."""
    return player.asks_once


def strength_of(player: Player) -> int:
    """The readers that each of its guesses is worth, or 0 if it makes none."""
    return int(player.record()["prior_strength"] or 0)


def level_guesses(setup: Setup, seeds: Iterable[int]) -> Guesses:
    """The control's guesses by seed, which are the same for every headline."""
    return {seed: [1.0] * len(past_test(setup, seed).arms) for seed in seeds}


def regret_from(setup: Setup, guesses: Guesses, strength: int, shuffled: bool) -> Floats:
    """Each seed's regret when Thompson sampling starts from its guesses. It makes no call."""
    rates = {
        seed: centred(guess, past_test(setup, seed).base_rate) for seed, guess in guesses.items()
    }
    policy = FromGuesses(rates, strength)
    return simulate(DRAWS, setup, list(guesses), policy, shuffled).regret[:, -1]


def against_control(player: Player, setup: Setup, runs: Sequence[Run]) -> Paired | None:
    """Each test's regret less the control's. None unless the player was asked once, and played."""
    if not (has_a_control(player) and runs):
        return None
    by_seed = regret_by_seed(runs)
    control = regret_from(
        setup, level_guesses(setup, by_seed), strength_of(player), player.shuffled
    )
    return paired(np.array([*by_seed.values()]) - control)
