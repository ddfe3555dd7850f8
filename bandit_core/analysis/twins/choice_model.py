"""A small choice model: a softmax over a weighted sum of each arm's cues, with some lapses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy, Scores
from bandit_core.worlds.naming import Naming, name_order
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.streams import Floats, Ints

RATE = ("rate", "prior", "unreported")
EXPLORING = ("uncertain", "untried")
STAYING = ("last", "last_won", "last_lost", "last_stands_lost")
HABIT = ("lately", "favourite")
RECENT = ("recent_rate", "recent_uncertain")
SEGMENT = ("own_rate", "own_uncertain", "own_favourite")
NAME = ("liked", "liked_at_first")
# Ways of moving on that look much like reading the pending pulls, and are not.
ROAMING = ("short_trace", "trace", "long_trace", "longest_rested", "least_pulled", "next_number")
DECAYS = (0.7, 0.9, 0.97)  # of the three traces, in a round
PENDING = ("pending_as_miss", "pending")


class State(NamedTuple):
    """What a player knew of each arm when it chose. Each array has shape (rows, arms)."""

    pulls: Floats
    reported: Floats
    reward: Floats
    pending: Floats
    recent_reported: Floats
    recent_reward: Floats
    last: Floats  # 1 for the arm that was pulled last
    lately: Floats  # its share of the last five choices
    news: Floats  # 1 if a good report came in this round, and -1 for a bad one
    newest: Floats  # the same for the arm's newest report, however old
    short_trace: Floats  # its share of all the choices, the older of which count for less
    trace: Floats
    long_trace: Floats
    name: Floats  # whose name it bears
    # Of this round's segment alone.
    own_pulls: Floats
    own_reported: Floats
    own_reward: Floats


class Memory:
    """Turns observations into states. Show it every round once, in order."""

    def __init__(self, names: Ints) -> None:
        self._names = names.astype(np.float64)
        self._traces = [np.zeros(names.shape) for _ in DECAYS]
        self._before: Observation | None = None
        self._newest: Floats = np.zeros(1)

    def state(self, seen: Observation) -> State:
        """The `State` after this observation, with shape (seeds, arms). Call it once a round."""
        before = self._before or seen
        recent = seen.recent or seen
        reports = seen.trials - before.trials
        reward = seen.reward - before.reward
        usual = seen.reward.sum(axis=1) / np.maximum(seen.trials.sum(axis=1), 1)
        good = (reward != 0) & (reward >= reports * usual[:, None] - 1e-9)
        news = np.where(good, 1.0, -1.0) * (reports > 0)
        self._before = seen
        self._newest = np.where(reports > 0, news, self._newest)
        last = _times_chosen(seen, 1)
        lately = _times_chosen(seen, 5) / 5
        self._traces = [
            decay * trace + (1 - decay) * last
            for decay, trace in zip(DECAYS, self._traces, strict=True)
        ]
        # Where every pull is a trial at once, what is pending is the clicks that may yet come.
        pending = seen.pending if seen.ripe is None else np.maximum(seen.pulls - seen.ripe, 0)
        own = seen.in_segment()
        scale = np.ones(1)
        if seen.readers > 1:
            # In pulls, with the average arm at a half, so that one range of weights suits any rate.
            scale = 1 / (2 * seen.readers * np.maximum(usual, 1e-9)[:, None])

        def counts(part: Observation) -> tuple[Floats, Floats]:
            return part.trials / seen.readers, part.reward * scale

        pooled = (seen.pulls, *counts(seen), pending, *counts(recent))
        short, middling, long = self._traces
        past = (last, lately, news, self._newest, short, middling, long)
        return State(*pooled, *past, self._names, own.pulls, *counts(own))


def _times_chosen(seen: Observation, rounds: int) -> Floats:
    """Each arm's pulls in the last so many rounds, with shape (seeds, arms)."""
    seeds, arms = seen.pulls.shape
    cells = seen.last_choices[:, -rounds:] + arms * np.arange(seeds)[:, None]
    return np.bincount(cells.ravel(), minlength=seeds * arms).reshape(seeds, arms).astype(float)


def cues(
    state: State, prior_weight: float, tries: int, liked: int
) -> dict[str, Callable[[], Floats]]:
    """Each cue by name, as a function that gives its value for every arm: shape (rows, arms).

    A cue is a feature of an arm in a conditional logit, such as its observed rate, its uncertainty,
    or whether it was pulled last.

    `prior_weight` is in reports. An arm is untried until it has been pulled `tries` times. `liked`
    is the arm whose name the player is drawn to.
    """

    def over(reports: Floats) -> Floats:
        return 1 / np.maximum(reports + prior_weight, 1)

    def highest(values: Floats) -> Floats:
        marks: Floats = 1.0 * (values == values.max(axis=1, keepdims=True))
        return marks

    share = over(state.reported)
    rate = state.reward * share
    return {
        "rate": lambda: rate,
        "prior": lambda: prior_weight * share,
        "unreported": lambda: 1.0 * (state.reported == 0),
        "uncertain": lambda: 1 / np.sqrt(state.reported + 1),
        "untried": lambda: np.maximum(tries - state.pulls, 0),
        "last": lambda: state.last,
        "last_won": lambda: state.last * (state.news > 0),
        "last_lost": lambda: state.last * (state.news < 0),
        "last_stands_lost": lambda: state.last * (state.newest < 0),
        "lately": lambda: state.lately,
        "favourite": lambda: highest(state.pulls),
        "recent_rate": lambda: state.recent_reward * over(state.recent_reported) - rate,
        "recent_uncertain": lambda: 1 / np.sqrt(state.recent_reported + 1),
        "own_rate": lambda: state.own_reward * over(state.own_reported) - rate,
        "own_uncertain": lambda: 1 / np.sqrt(state.own_reported + 1),
        "own_favourite": lambda: highest(state.own_pulls),
        "liked": lambda: 1.0 * (state.name == liked),
        "liked_at_first": lambda: (state.name == liked) / (state.reported + 1),
        "short_trace": lambda: state.short_trace,
        "trace": lambda: state.trace,
        "long_trace": lambda: state.long_trace,
        "longest_rested": lambda: highest(-state.short_trace),
        "least_pulled": lambda: highest(-state.pulls),
        "next_number": lambda: np.roll(state.last, 1, axis=1),
        # Silence read as failure also wears the prior down, which is taken here to be a half.
        "pending_as_miss": lambda: (
            (state.reward + prior_weight / 2) * (over(state.reported + state.pending) - share)
        ),
        "pending": lambda: np.sqrt(state.pending),
    }


@dataclass(frozen=True)
class ChoiceModel:
    """A fitted multinomial logit over the arms' features, mixed with uniform choice."""

    weights: tuple[tuple[str, float], ...]  # by cue, in log-odds
    prior_weight: float
    tries: int
    lapse: float  # the share of uniformly random choices
    liked: int = -1  # the arm whose name it is drawn to, where it sees names
    naming: Naming = "hidden"

    def log_odds(self, state: State) -> Floats:
        """The weighted sum of each arm's cues, with shape (rows, arms)."""
        found = cues(state, self.prior_weight, self.tries, self.liked)
        return sum((weight * found[cue]() for cue, weight in self.weights), 0 * state.last)

    def chances(self, state: State) -> Floats:
        """The probability of choosing each arm, lapses included, with shape (rows, arms)."""
        log_odds = self.log_odds(state)
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return (1 - self.lapse) * shares + self.lapse / int(shares.shape[1])


class Softmax:
    """Plays a choice model without its lapses: the highest log-odds after Gumbel noise."""

    def __init__(self, model: ChoiceModel) -> None:
        self._model = model
        self._memory: Memory | None = None

    def __call__(self, seen: Observation, draws: Draws) -> Scores:
        if self._memory is None:
            names = name_order(seen.pulls.shape[1], draws.seeds, False, self._model.naming)
            self._memory = Memory(names)
        log_odds = self._model.log_odds(self._memory.state(seen))
        scores: Scores = log_odds - np.log(-np.log(draws.uniform()))
        return scores


@dataclass(frozen=True)
class Lapsing:
    """Any policy, with a share of uniformly random choices."""

    policy: Policy
    lapse: float

    def __call__(self, seen: Observation, draws: Draws) -> Scores:
        return np.where(draws.uniform()[:, :1] < self.lapse, 0, self.policy(seen, draws))
