"""A player's choices as a table: each beside the state in which it was made."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from bandit_core.analysis.twins.choice_model import Memory, State
from bandit_core.analysis.twins.exact_chances import best_shares, thompson_chances
from bandit_core.policies import formulas
from bandit_core.policies.draws import Draws
from bandit_core.policies.trackers import Discounted, Tracker
from bandit_core.store.records import Run
from bandit_core.worlds.game import Game, batches
from bandit_core.worlds.naming import Naming, name_order
from bandit_core.worlds.observation import Observation
from bandit_core.worlds.playable import Move
from bandit_core.worlds.setup import Setup
from bandit_core.worlds.streams import Flags, Floats, Ints

MOST_ROUNDS = 250  # of one run that are weighed, which bounds the time of a fit
COLUMNS = ("chosen", "round", "seed", "own")


@dataclass(frozen=True)
class KnownPolicy:
    """A policy whose probability of each choice can be worked out without sampling."""

    policy: formulas.Policy
    kinds: tuple[str, ...] = ("clicks",)
    chances: formulas.Policy | None = None  # where it draws; the others share out their ties
    reads_pending: bool = False
    reads_segment: bool = False

    def plays(self, setup: Setup) -> bool:
        """Whether the policy is meant for a kind of problem that the set-up poses."""
        return not setup.kinds.isdisjoint(self.kinds)

    def chances_in(self, seen: Observation, missed: Iterable[Observation] = ()) -> Floats:
        """The policy's probability of choosing each arm, with shape (seeds, arms).

        A policy with a memory must meet every round in order, so use a copy for each run. `missed`
        are the rounds since it was last asked.
        """
        policy = self.chances or self.policy
        if isinstance(policy, Tracker):
            for earlier in missed:
                policy.remember(earlier)
        scores = policy(seen, Draws("", [], 0))  # it draws nothing
        return scores if self.chances else best_shares(scores)


# Those that a twin may be. One may be added only for a new kind of problem.
TWIN_POLICIES = {
    "thompson": KnownPolicy(formulas.thompson, chances=thompson_chances),
    "ucb1": KnownPolicy(formulas.ucb1, ("clicks", "restless")),
    "greedy": KnownPolicy(formulas.greedy, ("clicks", "restless")),
    "try-once-greedy": KnownPolicy(formulas.try_once_greedy),
    "posterior-greedy": KnownPolicy(formulas.posterior_greedy),
    "gittins": KnownPolicy(formulas.gittins),
    "most-pending": KnownPolicy(formulas.most_pending, reads_pending=True),
    "pending-as-miss": KnownPolicy(formulas.pending_as_miss, reads_pending=True),
    "discounted-thompson": KnownPolicy(
        Discounted(formulas.thompson), ("drift",), Discounted(thompson_chances)
    ),
    "discounted-posterior-greedy": KnownPolicy(Discounted(formulas.posterior_greedy), ("drift",)),
    "sliding-ucb": KnownPolicy(formulas.sliding_ucb, ("drift", "restless")),
    "round-robin": KnownPolicy(formulas.round_robin, ("restless",)),
    "corrected-thompson": KnownPolicy(
        formulas.corrected(formulas.thompson),
        ("only clicks",),
        formulas.corrected(thompson_chances),
        reads_pending=True,
    ),
    "corrected-posterior-greedy": KnownPolicy(
        formulas.corrected(formulas.posterior_greedy), ("only clicks",), reads_pending=True
    ),
    "segment-thompson": KnownPolicy(
        formulas.by_segment(formulas.thompson),
        ("segments",),
        formulas.by_segment(thompson_chances),
        reads_segment=True,
    ),
    "segment-posterior-greedy": KnownPolicy(
        formulas.by_segment(formulas.posterior_greedy), ("segments",), reads_segment=True
    ),
    "linucb": KnownPolicy(formulas.linucb, ("segments",), reads_segment=True),
}


@dataclass(frozen=True)
class Played:
    """What a fit may know of a run: its seed and its choices, and nothing of the true rates."""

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
    """A table with a row for each choice. Arrays have shape (rows,), and `state` (rows, arms)."""

    state: State
    by_policy: dict[str, Floats]  # each known policy's probability of the arm that was chosen
    chosen: Ints
    round: Ints  # from 0
    seed: Ints
    own: Flags  # the player's, and not the fallback's

    @property
    def arms(self) -> int:
        """The number of arms."""
        return int(self.state.pulls.shape[1])

    @property
    def liked(self) -> int:
        """The arm whose name the player chose most often; -1 where it saw no names."""
        names = self.state.name[np.arange(len(self)), self.chosen].astype(int)
        return int(np.bincount(names + 1, minlength=1).argmax()) - 1

    def __len__(self) -> int:
        return len(self.chosen)

    def only(self, rows: Flags) -> "Choices":
        """The rows for which the mask, of shape (rows,), is true."""
        return Choices(
            State(*(column[rows] for column in self.state)),
            {id_: chances[rows] for id_, chances in self.by_policy.items()},
            *(getattr(self, name)[rows] for name in COLUMNS),
        )


def choices_of(
    setup: Setup,
    runs: Sequence[Played],
    policies: Mapping[str, KnownPolicy] = TWIN_POLICIES,
    most_rounds: int = MOST_ROUNDS,
) -> Choices:
    """The table of choices of equally long runs, with each known policy's probability of them.

    Of a run longer than `most_rounds`, it keeps so many, at gaps that grow with the square of their
    number, since later rounds show less.
    """
    weighed = _weighed_rounds(len(runs[0].arms), most_rounds)
    parts = (runs[batch] for batch in batches(setup, [run.seed for run in runs]))
    playing = {id_: policy for id_, policy in policies.items() if policy.plays(setup)}
    return _joined([table for part in parts for table in _by_round(setup, part, playing, weighed)])


def _joined(parts: Sequence[Choices]) -> Choices:
    return Choices(
        State(*map(np.concatenate, zip(*(part.state for part in parts), strict=True))),
        {
            id_: np.concatenate([part.by_policy[id_] for part in parts])
            for id_ in parts[0].by_policy
        },
        *(np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS),
    )


def _observations(setup: Setup, runs: Sequence[Played]) -> Iterator[Observation]:
    """What the runs saw, a round at a time."""
    game = Game(setup, [run.seed for run in runs], runs[0].shuffled)
    for chosen in np.array([run.arms for run in runs]).T:
        yield game.observe()
        game.pull(chosen)


def _by_round(
    setup: Setup, runs: Sequence[Played], policies: Mapping[str, KnownPolicy], weighed: set[int]
) -> Iterator[Choices]:
    """Replay the runs, and yield the table of their choices in each round of `weighed`."""
    seeds = [run.seed for run in runs]
    rows = np.arange(len(runs))
    memory = Memory(name_order(setup.arms, seeds, runs[0].shuffled, runs[0].naming))
    policies = deepcopy(policies)
    missed = list[Observation]()
    for t, seen in enumerate(_observations(setup, runs)):
        state = memory.state(seen)
        chosen = np.array([run.arms[t] for run in runs])
        if t not in weighed:
            missed.append(seen)
            continue
        by_policy = {
            id_: policy.chances_in(seen, missed)[rows, chosen] for id_, policy in policies.items()
        }
        own = np.array([t not in run.fallbacks for run in runs])
        missed = []
        yield Choices(state, by_policy, chosen, np.full(len(runs), t), np.array(seeds), own)


def _weighed_rounds(rounds: int, most: int) -> set[int]:
    """Pick at most `most` rounds to fit: the early ones, and ever fewer of the later ones."""
    if rounds <= most:
        return set(range(rounds))
    return {n + (rounds - most) * n**3 // (most - 1) ** 3 for n in range(most)}
