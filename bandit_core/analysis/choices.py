"""A player's choices, each beside the state that it was made in."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from bandit_core.policies import formulas
from bandit_core.policies.chances import best_shares, thompson_chances
from bandit_core.policies.choice_model import Memory, State
from bandit_core.policies.draws import Draws
from bandit_core.policies.trackers import Discounted, Tracker
from bandit_core.store.records import Run
from bandit_core.worlds.game import Game, batches
from bandit_core.worlds.names import Naming, name_order
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Flags, Floats, Ints

MOST_ROUNDS = 250  # of one run that are weighed, which bounds the time of a fit
COLUMNS = ("chosen", "round", "seed", "own")


@dataclass(frozen=True)
class Rule:
    """A known policy whose chances can be worked out exactly."""

    policy: formulas.Policy
    kinds: tuple[str, ...] = ("clicks",)
    chances: formulas.Policy | None = None  # where it draws; the others share out their ties
    reads_pending: bool = False
    reads_segment: bool = False


# Stored verdicts rest on this list, so a rule may be added only for a new kind of problem.
RULES = {
    "thompson": Rule(formulas.thompson, chances=thompson_chances),
    "ucb1": Rule(formulas.ucb1, ("clicks", "restless")),
    "greedy": Rule(formulas.greedy, ("clicks", "restless")),
    "try-once-greedy": Rule(formulas.try_once_greedy),
    "posterior-greedy": Rule(formulas.posterior_greedy),
    "gittins": Rule(formulas.gittins),
    "most-pending": Rule(formulas.most_pending, reads_pending=True),
    "pending-as-miss": Rule(formulas.pending_as_miss, reads_pending=True),
    "discounted-thompson": Rule(
        Discounted(formulas.thompson), ("drift",), Discounted(thompson_chances)
    ),
    "discounted-posterior-greedy": Rule(Discounted(formulas.posterior_greedy), ("drift",)),
    "sliding-ucb": Rule(formulas.sliding_ucb, ("drift", "restless")),
    "round-robin": Rule(formulas.round_robin, ("restless",)),
    "corrected-thompson": Rule(
        formulas.corrected(formulas.thompson),
        ("only clicks",),
        formulas.corrected(thompson_chances),
        reads_pending=True,
    ),
    "corrected-posterior-greedy": Rule(
        formulas.corrected(formulas.posterior_greedy), ("only clicks",), reads_pending=True
    ),
    "segment-thompson": Rule(
        formulas.by_segment(formulas.thompson),
        ("segments",),
        formulas.by_segment(thompson_chances),
        reads_segment=True,
    ),
    "segment-posterior-greedy": Rule(
        formulas.by_segment(formulas.posterior_greedy), ("segments",), reads_segment=True
    ),
    "linucb": Rule(formulas.linucb, ("segments",), reads_segment=True),
}


@dataclass(frozen=True)
class Played:
    """All of a run that a fit may see."""

    seed: int
    arms: tuple[int, ...]  # under the labels that the player saw
    shuffled: bool = False
    fallbacks: frozenset[int] = frozenset()  # rounds, from 0
    naming: Naming = "hidden"


def played_from(run: Run, moves: Sequence[Move]) -> Played:
    """A stored run's choices, without its rewards or the truth."""
    fallbacks = frozenset(move.round - 1 for move in moves if move.fallback)
    arms = tuple(move.arm for move in moves)
    return Played(run.seed, arms, run.player.shuffled, fallbacks, run.player.naming)


@dataclass(frozen=True)
class Choices:
    """A row a choice."""

    state: State
    by_rule: dict[str, Floats]  # each rule's chance of the arm that was chosen
    chosen: Ints
    round: Ints  # from 0
    seed: Ints
    own: Flags  # the player's, and not the fallback's

    @property
    def arms(self) -> int:
        return int(self.state.pulls.shape[1])

    @property
    def liked(self) -> int:
        """The arm whose name it chose most; -1 where it saw none."""
        names = self.state.name[np.arange(len(self)), self.chosen].astype(int)
        return int(np.bincount(names + 1, minlength=1).argmax()) - 1

    def __len__(self) -> int:
        return len(self.chosen)

    def only(self, rows: Flags) -> "Choices":
        return Choices(
            State(*(it[rows] for it in self.state)),
            {id_: it[rows] for id_, it in self.by_rule.items()},
            *(getattr(self, name)[rows] for name in COLUMNS),
        )


def choices_of(setup: Setup, runs: Sequence[Played], most_rounds: int = MOST_ROUNDS) -> Choices:
    """Of runs that are equally long."""
    weighed = _weighed_rounds(len(runs[0].arms), most_rounds)
    parts = (runs[batch] for batch in batches(setup, [run.seed for run in runs]))
    return joined([choices for part in parts for choices in _by_round(setup, part, weighed)])


def joined(parts: Sequence[Choices]) -> Choices:
    return Choices(
        State(*map(np.concatenate, zip(*(it.state for it in parts), strict=True))),
        {id_: np.concatenate([it.by_rule[id_] for it in parts]) for id_ in parts[0].by_rule},
        *(np.concatenate([getattr(it, name) for it in parts]) for name in COLUMNS),
    )


def observations(setup: Setup, runs: Sequence[Played]) -> Iterator[Observation]:
    """What the runs saw, a round at a time."""
    game = Game(setup, [run.seed for run in runs], runs[0].shuffled)
    for chosen in np.array([run.arms for run in runs]).T:
        yield game.observe()
        game.pull(chosen)


def _by_round(setup: Setup, runs: Sequence[Played], weighed: set[int]) -> Iterator[Choices]:
    seeds, rows = [run.seed for run in runs], np.arange(len(runs))
    memory = Memory(name_order(setup.arms, seeds, runs[0].shuffled, runs[0].naming))
    rules = {id_: it for id_, it in RULES.items() if not setup.kinds.isdisjoint(it.kinds)}
    policies = deepcopy({id_: it.chances or it.policy for id_, it in rules.items()})
    unused = Draws("", seeds, setup.arms)
    for t, seen in enumerate(observations(setup, runs)):
        state, chosen, by_rule = memory.state(seen), np.array([run.arms[t] for run in runs]), {}
        for id_, policy in policies.items():
            if t in weighed:
                scores = policy(seen, unused)
                by_rule[id_] = (scores if rules[id_].chances else best_shares(scores))[rows, chosen]
            elif isinstance(policy, Tracker):
                policy.remember(seen)
        if t in weighed:
            own = np.array([t not in run.fallbacks for run in runs])
            yield Choices(state, by_rule, chosen, np.full(len(runs), t), np.array(seeds), own)


def _weighed_rounds(rounds: int, most: int) -> set[int]:
    """Of a long run, the early rounds and ever fewer of the later ones, which show less."""
    if rounds <= most:
        return set(range(rounds))
    return {n + (rounds - most) * n**3 // (most - 1) ** 3 for n in range(most)}
