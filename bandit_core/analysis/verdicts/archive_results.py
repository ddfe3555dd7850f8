"""What a player's runs on an archive show: test by test, and at other strengths."""

import json
from dataclasses import dataclass

import numpy as np
import scipy

from bandit_core.analysis.intervals import Interval, Paired, paired
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.control import Guesses, level_guesses, past_test, regret_from
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.tracked import tracked
from bandit_core.worlds.parts.past_tests import PastTest
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Floats

STRENGTHS = (30, 100, 300, 1_000, 3_000, 10_000, 30_000)


def guesses_of(store: Store, group: Group) -> Guesses:
    """The model's guessed click rates by seed, or the control's where its answer was invalid."""
    guesses = dict(level_guesses(group.setup, group.seeds))
    for run in (counted for counted in group.runs if not counted.invalid):
        guesses[run.seed] = json.loads(store.calls_for_round(run.id, 1)[-1].probabilities)
    return guesses


def per_million(setup: Setup) -> float:
    """The factor that turns clicks an episode into clicks for each million readers."""
    return 1e6 / (setup.horizon * setup.readers_per_pull)


@dataclass(frozen=True)
class Pick:
    """A player's favourite in one test: its highest guess, or else its most pulled arm."""

    run: Run
    test: PastTest
    favourites: list[int]  # the test's own indices; several where they tie

    @property
    def winners(self) -> list[int]:
        """The arms with the highest measured rate."""
        return np.flatnonzero(np.equal(self.test.rates, max(self.test.rates))).tolist()

    @property
    def right(self) -> float:
        """The chance that a favourite, with ties broken at random, is a winner."""
        return float(np.isin(self.favourites, self.winners).mean())

    @property
    def chance(self) -> float:
        """The chance that a random arm is a winner."""
        return len(self.winners) / len(self.test.arms)

    @property
    def shortfall(self) -> float:
        """The winner's rate less its favourites'."""
        return max(self.test.rates) - float(np.take(self.test.rates, self.favourites).mean())


def picks_of(store: Store, group: Group) -> list[Pick]:
    """The player's favourite arms in each test that counts, the most wrong first."""
    guesses = guesses_of(store, group) if group.control else {}
    picks = []
    for run in group.runs:
        liking = guesses.get(run.seed) or np.bincount([move.arm for move in store.moves(run.id)])
        labels = np.flatnonzero(np.equal(liking, max(liking)))
        favourites = [run.arms_by_label[label] for label in labels]
        picks.append(Pick(run, past_test(run.setup, run.seed), favourites))
    return sorted(picks, key=lambda pick: -pick.shortfall)


def winners_picked(picks: list[Pick]) -> tuple[float, Interval, float]:
    """The share of tests whose winner was picked, Wilson's 95% interval, and the chance share."""
    right = sum(pick.right for pick in picks)
    low, high = scipy.stats.binomtest(round(right), len(picks)).proportion_ci(method="wilson")
    chance = float(np.mean([pick.chance for pick in picks]))
    return right / len(picks), Interval(float(low), float(high)), chance


@dataclass(frozen=True)
class Strengths:
    """Regret by test when the same guesses are replayed, with shape (strengths, tests)."""

    guessed: Floats
    control: Floats

    @property
    def chosen(self) -> int:
        """The index of the model's best strength."""
        return _best_on_the_first_half(self.guessed)

    @property
    def held_out(self) -> Paired:
        """The model's regret less the control's, on the second half of the tests.

        Each plays at the strength that was its best on the first half. A high strength can handicap
        the control, and a win over that would flatter the model.
        """
        ours, theirs = (
            regret[_best_on_the_first_half(regret)] for regret in (self.guessed, self.control)
        )
        return paired((ours - theirs)[len(ours) // 2 :])


def _best_on_the_first_half(regret: Floats) -> int:
    """The index of the strength with the least regret on the first half of the tests."""
    return int(regret[:, : regret.shape[1] // 2].sum(axis=1).argmin())


def strengths_of(store: Store, group: Group) -> Strengths:
    """The model's guesses and the control's, played again at each of `STRENGTHS`."""
    both = (guesses_of(store, group), level_guesses(group.setup, group.seeds))
    regrets = [
        [regret_from(group.setup, guesses, strength, group.player.shuffled) for guesses in both]
        for strength in tracked(STRENGTHS, "Replaying the guesses")
    ]
    return Strengths(*np.swapaxes(regrets, 0, 1))
