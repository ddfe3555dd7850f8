"""Paired rollouts: the rest of a game, played by the engine on episodes drawn from the posterior.

Nothing here sees a set-up's own episode, so no true rate or unreported click can reach a grade.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bandit_core.analysis.grading.posterior import posteriors
from bandit_core.policies.engine import engine_scores
from bandit_core.worlds.episode import Episode
from bandit_core.worlds.game import Game
from bandit_core.worlds.observation import History, Observation
from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.parts.drawn_rates import UNIFORM
from bandit_core.worlds.parts.readers import clicks_from
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Flags, Floats, Ints, Stream

ROLLOUTS = 200


@dataclass(frozen=True)
class Arrivals:
    """When feedback arrives, in each rollout."""

    slow_shares: Floats  # of a slow arm's feedback that is in after 0, 1, ... further rounds
    other_shares: Floats
    slow: Flags  # (rollouts, arms)

    def share_in(self, rounds: Ints, arms: Ints) -> Floats:
        """The share that is in after so many further rounds, with shape (rollouts, pulls)."""
        return np.where(self.slow[:, arms], self.slow_shares[rounds], self.other_shares[rounds])

    def delays(self, quantiles: Floats, slow: Flags) -> Ints:
        """The delays at these quantiles. Feedback delayed by the whole horizon never arrives."""
        delays = np.searchsorted(self.other_shares, quantiles)
        if slow.any():
            delays[slow] = np.searchsorted(self.slow_shares, quantiles[slow])
        return delays


@dataclass(frozen=True)
class DrawnEpisode(Episode):
    """Episodes that agree with all that a player has seen. A rollout has a row for each arm."""

    rollout: Ints  # of each row
    readers: int
    segments: Ints  # (rows, rounds)
    arrivals: Arrivals
    past_rewards: Floats  # (rollouts, rounds played)
    past_delays: Ints
    pulls_so_far: Ints  # by arm
    # Uniform numbers for each arm's next pulls, with shape (rollouts, rounds left, arms).
    luck: Floats
    lateness: Floats

    @property
    def segment_by_round(self) -> Ints:
        """The reader's segment in each round, with shape (rows, rounds)."""
        return self.segments

    def pull(self, t: int, arms: Ints, earlier_pulls: Ints) -> tuple[Floats, Ints]:
        """Each row's reward and delay for pulling its arm after t rounds."""
        if t < self.past_rewards.shape[1]:
            return self.past_rewards[self.rollout, t], self.past_delays[self.rollout, t]
        at = (self.rollout, earlier_pulls - self.pulls_so_far[arms], arms)
        rates = self.means[np.arange(len(arms)), t, arms] / self.readers
        delays = self.arrivals.delays(self.lateness[at], self.arrivals.slow[self.rollout, arms])
        return clicks_from(self.readers, rates, self.luck[at]), delays


def clicks_after(setup: Setup, seen: Observation, arms: Sequence[int], stream: Stream) -> Floats:
    """The expected clicks from now on, after pulling each of these arms: (arms, rollouts).

    The engine plays on from each, with the same rates and luck.
    """
    assert seen.history, "live play has one"
    game = Game(setup, (), episode=_draw_episode(setup, seen, seen.history, stream, len(arms)))
    rows = len(arms) * ROLLOUTS
    for past in seen.history.arms:
        game.pull(np.full(rows, past))
    game.pull(np.repeat(arms, ROLLOUTS))
    while not game.over:
        game.pull(engine_scores(game.observe()).argmax(axis=1))
    rounds = np.arange(seen.round - 1, seen.horizon)
    clicks = game.episode.means[np.arange(rows)[:, None], rounds, game.choices[:, rounds]]
    totals: Floats = clicks.sum(axis=1).reshape(len(arms), ROLLOUTS)
    return totals


def _draw_episode(
    setup: Setup, seen: Observation, history: History, stream: Stream, copies: int
) -> DrawnEpisode:
    """Draw each rollout's episode from the posterior, given what the player has seen."""
    assert setup.delays, "a click world has them"
    segments = stream.integers(setup.segments, ROLLOUTS, setup.horizon)[0]
    if history.segments is not None and seen.segment is not None:
        segments[:, : seen.round] = [*history.segments, seen.segment[0]]
    rates = _draw_rates(setup, seen, stream)
    arrivals = _draw_arrivals(setup.delays, setup, history, stream)
    rates_met = rates[np.arange(ROLLOUTS)[:, None], segments[:, : seen.round - 1], history.arms]
    past = _draw_past(setup, history, rates_met, arrivals, stream)
    rollout = np.tile(np.arange(ROLLOUTS), copies)
    by_round = rates[rollout[:, None], segments[rollout]] if setup.segments > 1 else rates[rollout]
    means = np.broadcast_to(by_round * seen.readers, (len(rollout), setup.horizon, setup.arms))
    future = stream.uniform(2, ROLLOUTS, seen.rounds_left, setup.arms)[0]
    pulls = seen.pulls[0].astype(np.int64)
    return DrawnEpisode(
        means, rollout, seen.readers, segments[rollout], arrivals, *past, pulls, *future
    )


def _draw_rates(setup: Setup, seen: Observation, stream: Stream) -> Floats:
    """Draw click rates from the posterior, with shape (rollouts, segments, arms).

    The draws are stratified, which lessens the rollouts' error.
    """
    rates = np.zeros((ROLLOUTS, setup.segments, setup.arms))
    for segment in range(setup.segments):
        for arm, posterior in enumerate(posteriors(seen, setup.prior or UNIFORM, segment)):
            which, within = stream.uniform(2, ROLLOUTS)[0]
            quantiles = (stream.permutation(ROLLOUTS)[0] + within) / ROLLOUTS
            rates[:, segment, arm] = posterior.draw(which, quantiles)
    return rates


def _draw_arrivals(delay: Delay, setup: Setup, history: History, stream: Stream) -> Arrivals:
    """Draw which arms are slow in each rollout, from the posterior given the delays so far."""
    by_kind = list(delay.arrival_shares(setup.horizon).values())
    slow_shares, other_shares = by_kind[0], by_kind[-1]
    evidence = _log_likelihood(slow_shares, history) - _log_likelihood(other_shares, history)
    by_arm = np.bincount(history.arms, evidence, setup.arms)
    sets = np.array(list(combinations(range(setup.arms), delay.count_slow(setup.arms))), np.int64)
    log_odds = by_arm[sets].sum(axis=1)
    odds = np.exp(log_odds - log_odds.max()).cumsum()
    chosen = sets[np.searchsorted(odds / odds[-1], stream.uniform(ROLLOUTS)[0])]
    slow = (chosen[:, :, None] == np.arange(setup.arms)).any(axis=1)
    return Arrivals(slow_shares, other_shares, slow)


def _log_likelihood(shares: Floats, history: History) -> Floats:
    """The log-likelihood of each pull's delay so far, if its feedback arrives by `shares`."""
    chances = 1 - shares[: len(history.arms)][::-1]
    chances[history.arrived] = np.diff(shares, prepend=0)[history.delays]
    logs: Floats = np.log(np.maximum(chances, 1e-300))
    return logs


def _draw_past(
    setup: Setup, history: History, rates: Floats, arrivals: Arrivals, stream: Stream
) -> tuple[Floats, Ints]:
    """Each pull's reward and delay: as reported, or drawn given that it is still pending."""
    played = len(history.arms)
    rewards = np.zeros((ROLLOUTS, played))
    delays = np.zeros((ROLLOUTS, played), np.int64)
    rewards[:, history.arrived] = history.rewards
    delays[:, history.arrived] = history.delays
    pending = np.flatnonzero(np.isnan(history.by_round))
    arms = history.arms[pending]
    rates = rates[:, pending]
    ages = played - pending
    luck, lateness, silence = stream.uniform(3, ROLLOUTS, len(pending))[0]
    due = arrivals.share_in(ages - 1, arms)
    rewards[:, pending] = clicks_from(setup.readers_per_pull, rates, luck)
    if setup.only_clicks:  # a silent pull that has had its time was a miss
        missed = due * (1 - rates) ** setup.readers_per_pull
        rewards[:, pending] *= silence * (missed + 1 - due) >= missed
    drawn = arrivals.delays(due + (1 - due) * lateness, arrivals.slow[:, arms])
    delays[:, pending] = np.where(drawn >= ages, drawn, setup.horizon)
    return rewards, delays
