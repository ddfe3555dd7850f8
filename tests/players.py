"""Players for testing the statistics, written apart from the product's policies.

Each scores the arms for a batch of seeds, and has its own randomness.
"""

import numpy as np

from bandit_core.analysis.twins.choices import Played
from bandit_core.worlds.game import Game


def is_last(seen):
    return (seen.last_choices[:, -1:, None] == np.arange(seen.pulls.shape[1])).any(axis=1)


def lapsing(scores, share, chance):
    return np.where(chance.random((len(scores), 1)) < share, 0, scores)


def greedy(seen, chance, kept):
    return np.where(seen.reported == 0, 9, seen.mean)


def try_once(seen, chance, kept):
    return np.where(seen.pulls == 0, 9, seen.mean)


def posterior_greedy(seen, chance, kept):
    return (1 + seen.reward) / (2 + seen.reported)


def thompson(seen, chance, kept):
    return chance.beta(1 + seen.reward, 1 + seen.reported - seen.reward)


def ucb1(seen, chance, kept):
    bonus = np.sqrt(2 * np.log(seen.round) / np.maximum(seen.reported, 1))
    return np.where(seen.reported == 0, 99, seen.mean + bonus)


def sticky(seen, chance, kept):
    """Stands for a language model."""
    scores = posterior_greedy(seen, chance, kept) + 0.1 * chance.random(seen.pulls.shape)
    return lapsing(scores + 0.04 * is_last(seen) + 0.3 * (seen.pulls == 0), 0.04, chance)


def softmax(seen, chance, kept):
    return seen.mean / 0.1 + chance.gumbel(size=seen.pulls.shape)


def win_stay_lose_shift(seen, chance, kept):
    misses = seen.reported - seen.reward
    lost, kept["misses"] = misses > kept.get("misses", 0), misses
    return is_last(seen) * np.where(lost, -1, 1)


def explore_then_commit(seen, chance, kept):
    if seen.round <= 4 * seen.pulls.shape[1]:
        return -seen.pulls
    return kept.setdefault("means", seen.mean + 1e-6 * chance.random(seen.pulls.shape))


def in_turn(seen, chance, kept):
    return np.roll(is_last(seen), 1, axis=1)


def fading_trace(seen, kept):
    kept["trace"] = 0.85 * kept.get("trace", 0) + is_last(seen)
    return kept["trace"]


def creature_of_habit(seen, chance, kept):
    return softmax(seen, chance, kept) + 0.3 * fading_trace(seen, kept)


def easily_bored(seen, chance, kept):
    return softmax(seen, chance, kept) - 0.8 * fading_trace(seen, kept)


def pending_as_miss(seen, chance, kept):
    return np.where(seen.pulls == 0, 9, seen.reward / np.maximum(seen.pulls, 1))


def wary_of_silence(seen, chance, kept):
    """Reads pending as a miss too, but with a prior and noise, as no named candidate does."""
    return (1 + seen.reward) / (2 + seen.pulls) + 0.05 * chance.random(seen.pulls.shape)


# The twin's model cannot express these three.


def satisficer(seen, chance, kept):
    """Stays while its arm looks good enough, and otherwise moves to the next number."""
    good = is_last(seen) & (posterior_greedy(seen, chance, kept) >= 0.36)
    return 2 * good + np.roll(is_last(seen), 1, axis=1)


def in_batches(seen, chance, kept):
    """Decides once in ten rounds, with noise that cools."""
    if seen.round % 10 == 1:
        noise = chance.normal(size=seen.pulls.shape) * 2 / (seen.round + 9)
        kept["scores"] = posterior_greedy(seen, chance, kept) + noise
    return kept["scores"]


def moody(seen, chance, kept):
    """Samples, but one run in six gives up on five arms at the start, so other runs mislead."""
    rows, arms = seen.pulls.shape
    if not kept:
        half = chance.random((rows, arms)).argsort(axis=1) < arms // 2
        kept["shunned"] = half & (chance.random((rows, 1)) < 1 / 6)
    sharp = chance.beta(1 + 3 * seen.reward, 1 + 3 * (seen.reported - seen.reward))
    return sharp - kept["shunned"]


ON_THE_LIST = (greedy, posterior_greedy, thompson, ucb1, sticky)
OFF_THE_LIST = (satisficer, in_batches, moody)
BY_THEIR_OWN_PAST = (in_turn, creature_of_habit, easily_bored)
IGNORE_PENDING = (
    *(try_once, greedy, posterior_greedy, thompson, ucb1, sticky),
    *(softmax, win_stay_lose_shift, explore_then_commit, satisficer, in_batches),
    *BY_THEIR_OWN_PAST,
)


def play(player, setup, seeds, lapse=0.0, shuffled=False, invalid=0.0, randomness=0):
    """Each seed's run, and their regrets. The fallback plays the `invalid` share of the rounds."""
    game, kept = Game(setup, seeds, shuffled), {}
    chance = np.random.default_rng([randomness, seeds[0], *player.__name__.encode()])
    fallbacks = chance.random((len(seeds), setup.horizon)) < invalid
    while not game.over:
        scores = lapsing(player(game.observe(), chance, kept), lapse, chance)
        best = (scores == scores.max(axis=1, keepdims=True)) | fallbacks[:, game.played, None]
        game.pull(np.argmax(best * chance.random(best.shape), axis=1))
    runs = [
        Played(seed, tuple(arms), shuffled, frozenset(np.flatnonzero(rounds).tolist()))
        for seed, arms, rounds in zip(seeds, game.choices.tolist(), fallbacks, strict=True)
    ]
    return runs, game.regrets().sum(axis=1)
