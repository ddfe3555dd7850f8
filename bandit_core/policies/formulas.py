"""Each policy scores the arms. The highest score is played, and ties break at random."""

from collections.abc import Callable

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats

Scores = Floats  # (seeds, arms)
Policy = Callable[[Observation, Draws], Scores]


def thompson(seen: Observation, draws: Draws) -> Scores:
    """Thompson sampling (1933): draw each arm's rate from its posterior, under a uniform prior."""
    return draws.beta(1 + seen.reward, 1 + seen.trials - seen.reward)


def ucb1(seen: Observation, draws: Draws) -> Scores:
    """UCB1 (Auer et al., 2002): the observed mean plus a bonus that only reports shrink."""
    bonus = np.sqrt(2 * np.log(seen.round * seen.readers) / np.maximum(seen.trials, 1))
    return np.where(seen.trials == 0, np.inf, seen.mean + bonus)


def normal_posterior(seen: Observation) -> tuple[Floats, Floats]:
    """The mean and standard deviation that `thompson_2023` draws from."""
    return seen.reward / (seen.trials + 1), 4 / np.sqrt(seen.trials + 1)


def thompson_2023(seen: Observation, draws: Draws) -> Scores:
    """The original study's Gaussian Thompson sampling, whose draws are far too wide for clicks."""
    return draws.normal(*normal_posterior(seen))


def uniform(seen: Observation, draws: Draws) -> Scores:
    """Score every arm alike, so that one is played at random."""
    return np.zeros_like(seen.pulls)


def greedy(seen: Observation, draws: Draws) -> Scores:
    """Play an arm that has no report yet, or else the best observed mean."""
    return np.where(seen.trials == 0, np.inf, seen.mean)


def try_once_greedy(seen: Observation, draws: Draws) -> Scores:
    """Pull each arm once, and then play the best observed mean.

    Unlike `greedy`, it does not wait for an arm's first report.
    """
    return np.where(seen.pulls == 0, np.inf, seen.mean)


def posterior_greedy(seen: Observation, draws: Draws) -> Scores:
    """Play the best posterior mean, under a uniform prior."""
    return (1 + seen.reward) / (2 + seen.trials)


def gittins(seen: Observation, draws: Draws) -> Scores:
    """Brezzi and Lai's (2002) approximate Gittins index, discounting by 1 - 1/(rounds left)."""
    mean = posterior_greedy(seen, draws)
    if seen.rounds_left == 1:
        return mean
    variance = mean * (1 - mean) / (seen.trials + 3)
    s = 1 / ((seen.trials + 3) * -np.log(1 - 1 / seen.rounds_left))
    root = np.sqrt(s)
    large = np.maximum(s, 15)
    boundary = np.select(
        [s <= 0.2, s <= 1, s <= 5, s <= 15],
        [np.sqrt(s / 2), 0.49 - 0.11 / root, 0.63 - 0.26 / root, 0.77 - 0.58 / root],
        np.sqrt(2 * np.log(large) - np.log(np.log(large)) - np.log(16 * np.pi)),
    )
    index: Scores = mean + np.sqrt(variance) * boundary
    return index


def patient_bandits(seen: Observation, draws: Draws) -> Scores:
    """UCB that counts every pull at once (Manegueu et al., 2020, with alpha = 1/2).

    The last term of the bonus allows for clicks still to come.
    """
    pulls = np.maximum(seen.pulls * seen.readers, 1)
    arms = seen.pulls.shape[1]
    bonus = np.sqrt(2 * np.log(2.0 * arms * seen.horizon**3) / pulls) + 2 / np.sqrt(pulls)
    return np.where(seen.pulls == 0, np.inf, seen.reward / pulls + bonus)


def corrected(policy: Policy) -> Policy:
    """Make a policy count each pull by the chance that its click would be in by now.

    Where only clicks are reported, a young pull is hardly a miss yet (Vernade et al., 2017).
    """

    def scores(seen: Observation, draws: Draws) -> Scores:
        assert seen.ripe is not None
        return policy(seen.counting(np.maximum(seen.ripe * seen.readers, seen.reward)), draws)

    return scores


def by_segment(policy: Policy) -> Policy:
    """Make a policy use only the counts of this round's segment of readers."""
    return lambda seen, draws: policy(seen.in_segment(), draws)


def linucb(seen: Observation, draws: Draws) -> Scores:
    """LinUCB (Li et al., 2010) in closed form, with alpha = 1 and features (1, which segment).

    The constant feature carries what the other segments have shown of an arm.
    """
    apart = seen.by_segment or seen
    own = seen.in_segment()
    trials, reward = (
        counts.reshape(len(counts), seen.segments, -1) for counts in (apart.trials, apart.reward)
    )
    precision = 1 + (trials / (1 + trials)).sum(axis=1)
    shared = (reward / (1 + trials)).sum(axis=1) / precision
    unknown = 1 / (1 + own.trials)
    scores: Scores = (shared + own.reward) * unknown + np.sqrt(unknown + unknown**2 / precision)
    return scores


def most_pending(seen: Observation, draws: Draws) -> Scores:
    """Pull each arm once, and then play the one with the most pending pulls.

    It never reads a click. If it does well, the delays give the best arm away.
    """
    return np.where(seen.pulls == 0, np.inf, seen.pending)


def round_robin(seen: Observation, draws: Draws) -> Scores:
    """Play every arm in turn."""
    arms = seen.pulls.shape[1]
    return np.where(np.arange(arms) == (seen.round - 1) % arms, 1, np.zeros_like(seen.pulls))


def sliding_ucb(seen: Observation, draws: Draws) -> Scores:
    """UCB on recent reports alone (after Garivier and Moulines, 2011)."""
    recent = seen.recent or seen
    bonus = np.sqrt(0.25 * np.log(min(seen.round, seen.window)) / np.maximum(recent.trials, 1))
    return np.where(recent.trials == 0, np.inf, recent.mean + bonus)


def pending_as_miss(seen: Observation, draws: Draws) -> Scores:
    """Play greedily, counting each pending pull as no click."""
    return greedy(seen.counting(seen.pulls * seen.readers), draws)


def repeat_last(seen: Observation, draws: Draws) -> Scores:
    """Play the last arm again, or a random one in the first round."""
    last = seen.last_choices[:, -1:, None] == np.arange(seen.pulls.shape[1])
    return np.where(last.any(axis=1), 1.0, 0.0)
