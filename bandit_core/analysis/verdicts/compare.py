"""Which of a player's runs count, and what they show against each comparator."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self, TypeVar

import numpy as np

from bandit_core.analysis.abandoned import played_out
from bandit_core.analysis.estimators.estimates import Estimates, as_played
from bandit_core.analysis.estimators.estimator import PAIRED, Difference, Estimator, regret_by_seed
from bandit_core.analysis.intervals import Paired, paired
from bandit_core.analysis.player_names import reported_models
from bandit_core.analysis.twins.cross_fitting import TRAINING_SEEDS
from bandit_core.analysis.verdicts.control import CONTROL, against_control
from bandit_core.analysis.verdicts.design import Planned
from bandit_core.players.player import Player
from bandit_core.policies.comparators import COMPARATORS, comparators_for
from bandit_core.policies.simulate import total_regret
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Run
from bandit_core.tracked import tracked
from bandit_core.worlds.setup import Setup

REJECTED, EVERY_RUN = "the rejected complete runs", "every complete run"

T = TypeVar("T")


@dataclass(frozen=True)
class WhatIf:
    """The comparison with each comparator, had these runs been the ones that count."""

    runs: tuple[Run, ...]
    verdicts: Mapping[str, Difference]
    control: Paired | None


@dataclass(frozen=True)
class Group:
    """One player's runs on one set-up. Each mapping of results is by comparator."""

    player: Player
    setup: Setup
    runs: tuple[Run, ...]  # those that count: one a seed, in seed order
    left_out: Counter[str]  # the other runs, by why
    paired: dict[str, Paired]  # as played, whatever the estimator
    control: Paired | None  # where the player was asked once
    what_if: dict[str, WhatIf]  # by which runs are counted too; only where there are such runs
    training: tuple[Run, ...]  # those that a model of the player may be fitted to
    # `estimated` fills these in.
    estimator: Estimator = PAIRED
    estimates: dict[str, Estimates] = field(default_factory=dict)
    differences: dict[str, Difference] = field(default_factory=dict)

    @property
    def seeds(self) -> tuple[int, ...]:
        """The seeds of the runs that count, in order."""
        return tuple(run.seed for run in self.runs)

    @property
    def abandoned(self) -> int:
        """How many of the runs that count were quit, and are finished by random play."""
        return sum(run.was_quit for run in self.runs)

    @property
    def answered_by(self) -> list[str]:
        """The model ids that the server reported for those runs."""
        return list(reported_models(self.runs))

    @property
    def verdicts(self) -> dict[str, Difference]:
        """The test against each comparator, except the one that the player itself is."""
        found: Mapping[str, Difference] = self.differences or self.paired
        return {
            id_: difference for id_, difference in found.items() if id_ != self.player.comparator
        }

    def against(self, comparators: Container[str]) -> Self:
        """The group with the results of these comparators alone."""

        def only(found: Mapping[str, T]) -> dict[str, T]:
            return {id_: result for id_, result in found.items() if id_ in comparators}

        what_if = {
            why: replace(case, verdicts=only(case.verdicts)) for why, case in self.what_if.items()
        }
        return replace(
            self, paired=only(self.paired), differences=only(self.differences), what_if=what_if
        )

    def changed_by(self, counting: str) -> dict[str, str]:
        """The verdicts that would change if the runs of `counting` counted too, and to what."""

        def settled(found: Difference | None) -> str | None:
            return found.verdict if found and found.verdict in ("beats", "loses to") else None

        if not (other := self.what_if.get(counting)):
            return {}
        then: dict[str, Difference | None] = {CONTROL: other.control, **other.verdicts}
        now: dict[str, Difference | None] = {CONTROL: self.control, **self.verdicts}
        return {
            id_: difference.verdict
            for id_, difference in then.items()
            if difference and settled(difference) != settled(now.get(id_))
        }


def compare(
    runs: Iterable[Run], count_abandoned: bool = True, by_origin: bool = True
) -> list[Group]:
    """The runs in groups by player and set-up, with their paired differences.

    A group is returned even if none of its runs counts yet. With `count_abandoned`, a run that was
    quit counts, with random play for its remaining rounds.
    """
    grouped = in_groups(runs, by_origin)
    keys = tracked(grouped, "Playing the comparators")
    return [_group(*key, grouped[key], count_abandoned) for key in keys]


def in_groups(runs: Iterable[Run], by_origin: bool = True) -> dict[Planned, list[Run]]:
    """The runs of each player and set-up, oldest first.

    With `by_origin`, each reported model has its own group, and so has each colleague's import.
    """
    runs = _oldest_first(runs)
    latest = {(run.player, run.setup, run.source): run.answerer for run in runs if run.calls}
    grouped: dict[Planned, list[Run]] = defaultdict(list)
    for run in runs:
        answerer = run.answerer
        if run.never_answered:  # which is no cause for a group of its own
            answerer = latest.get((run.player, run.setup, run.source), answerer)
        grouped[answerer if by_origin else run.player, run.setup].append(run)
    return grouped


def _group(player: Player, setup: Setup, runs: Sequence[Run], count_abandoned: bool) -> Group:
    """Build one player's group: choose the runs that count, and pair them with the comparators."""
    setup = setup.joined(run.setup for run in runs)
    ended = {run.id: played_out(run) for run in runs if has_ended(run, count_abandoned)}
    complete = list(ended.values())
    counted = _counted(complete)
    counting = {run.id for run in counted}
    left_out = Counter(
        _why_left_out(run, run.id in ended) for run in runs if run.id not in counting
    )
    rejected = [run for run in complete if run.decision == "rejected"]
    more = {}
    if rejected:
        more[REJECTED] = (*counted, *rejected)
    if len(complete) > len(counted) + len(rejected):
        more[EVERY_RUN] = tuple(complete)
    return Group(
        player=player,
        setup=setup,
        runs=counted,
        left_out=left_out,
        paired=paired_with_comparators(setup, counted),
        control=against_control(player, setup, counted),
        what_if={
            counting: WhatIf(
                case_runs,
                paired_with_comparators(setup, case_runs),
                against_control(player, setup, case_runs),
            )
            for counting, case_runs in more.items()
        },
        training=training_runs(complete),
    )


def counted_runs(runs: Iterable[Run]) -> tuple[Run, ...]:
    """Pick which of one group's runs count, without playing any comparator."""
    return _counted([played_out(run) for run in _oldest_first(runs) if has_ended(run)])


def _oldest_first(runs: Iterable[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (run.created_at, run.id))


def _counted(ended: Sequence[Run]) -> tuple[Run, ...]:
    """Each seed's latest accepted run, up to the first that its player quit.

    A run that was quit needs no accepting, once any run is accepted. Nothing that is played later
    replaces it, since the player has then seen how the seed begins.
    """
    if not any(run.decision == "accepted" for run in ended):
        return ()
    by_seed: dict[int, Run] = {}
    closed: set[int] = set()
    for run in ended:
        if run.seed in closed or run.decision == "rejected":
            continue
        if run.was_quit:
            closed.add(run.seed)
            by_seed.setdefault(run.seed, run)
        elif run.decision == "accepted":
            by_seed[run.seed] = run
    return tuple(by_seed[seed] for seed in sorted(by_seed))


def _why_left_out(run: Run, ended: bool) -> str:
    if ended and run.decision:
        return "superseded" if run.decision == "accepted" else "rejected"
    if run.abandoned or run.ended_early:
        return "abandoned"
    if run.status != "complete":
        return "partial and rejected" if run.decision else "partial"
    return "not reviewed" if ended else "played on another episode"


def has_ended(run: AnyRun, count_abandoned: bool = True) -> bool:
    """Whether the run is complete or quit, and was on the episode that comparators play."""
    over = run.status == "complete" or (count_abandoned and run.was_quit)
    return over and run.fingerprint == run.setup.fingerprint(run.seed)


def is_whole(run: Run) -> bool:
    """Whether the run is complete, and was on the episode that the comparators play."""
    return has_ended(run, count_abandoned=False)


def training_runs(runs: Iterable[Run]) -> tuple[Run, ...]:
    """The runs that twins are fitted to: the latest run of each of the ten lowest seeds.

    Review has no say, or a decision on one seed would move the estimates of the others.
    """
    latest = {run.seed: run for run in runs}
    return tuple(latest[seed] for seed in sorted(latest)[:TRAINING_SEEDS])


def paired_with_comparators(setup: Setup, runs: Sequence[Run]) -> dict[str, Paired]:
    """For each comparator, the runs' regret less its own on the same seeds."""
    if not (by_seed := regret_by_seed(runs)):
        return {}
    regret = np.array([*by_seed.values()])
    seeds = list(by_seed)
    return {
        id_: paired(regret - total_regret(id_, setup, seeds), COMPARATORS[id_].reference)
        for id_ in comparators_for(setup)
    }


def estimated(
    store: Store, group: Group, estimator: Estimator, only: Container[str] = COMPARATORS
) -> Group:
    """The group, with its verdicts by this estimator, or paired ones where that is unfit.

    It may take seconds the first time, and less with `only` some of the comparators.
    """
    rivals = [id_ for id_ in group.paired if id_ in only]
    estimator = PAIRED if estimator.why_unfit(group.setup) else estimator

    def estimate(runs: Sequence[Run], rivals: Collection[str]) -> dict[str, Estimates]:
        return estimator.of_runs(store, runs, group.training, rivals) if runs else {}

    def against(id_: str, ours: Estimates) -> Difference:
        if id_ == group.player.comparator and group.player.installed:
            return estimator.test(as_played(ours.seeds, np.zeros(len(ours.seeds))))
        return estimator.against(ours, id_, group.setup)

    def differences(estimates: Mapping[str, Estimates]) -> dict[str, Difference]:
        return {id_: against(id_, ours) for id_, ours in estimates.items()}

    all_runs = chain(group.runs, *(case.runs for case in group.what_if.values()))
    estimator.prepare(rivals, group.setup, sorted({run.seed for run in all_runs}))
    what_if = {
        counting: replace(case, verdicts=differences(estimate(case.runs, case.verdicts)))
        for counting, case in group.what_if.items()
    }
    estimates = estimate(group.runs, rivals)
    return replace(
        group,
        estimator=estimator,
        estimates=estimates,
        differences=differences(estimates),
        what_if=what_if,
    )
