"""Which finished runs a study takes over. Only the user knows that a model has not changed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from bandit_core.analysis.player_names import reported_models
from bandit_core.analysis.verdicts.compare import has_ended
from bandit_core.analysis.verdicts.design import Design, RunCounts
from bandit_core.analysis.verdicts.looks import judge_looks
from bandit_core.analysis.verdicts.planned import pairings
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.errors import InputError
from bandit_core.models.messages import now
from bandit_core.players.player import model_key
from bandit_core.policies.comparators import is_own
from bandit_core.store import Store
from bandit_core.store.records import Adoption, AnyRun, Reuse, Run
from bandit_core.studies.frozen import first_players_name
from bandit_core.studies.plan import Plan, thaw

REPLICATION = " (replication)"  # after a name


def reuse_of(store: Store, plan: Plan) -> Reuse:
    """Say whose finished runs the plan adopts. A study keeps a choice that the user has made."""
    if plan.id in store.studies.ids():
        if (kept := store.studies.get(plan.id).reuse) != "comparators":
            return kept
        if plan.fields.fresh and not all(map(cannot_change, on_offer(store, plan))):
            return "nothing"  # for the rest of it. With no such choice to make, it is replicated
        return "everything" if plan.fields.reuse else kept
    if plan.fields.fresh:
        return "nothing"
    return "everything" if plan.fields.reuse else "comparators"


def cannot_change(run: AnyRun) -> bool:
    """Whether the run's player is a built-in comparator, which plays the same today."""
    return bool(run.player.comparator) and not is_own(run.player.comparator or "")


def reusable(store: Store, plan: Plan, design: Design | None = None) -> list[AnyRun]:
    """List the runs that the plan's study has adopted, or would: for its design, or another."""
    places = (design or plan.design).places
    adopted = store.studies.adoptions(plan.id)
    held = [run for run in store.all_runs(plan.id) if run.id in adopted and run.place in places]
    if (reuse := reuse_of(store, plan)) == "nothing":
        return held
    offered = on_offer(store, plan, design)
    return held + [run for run in offered if reuse == "everything" or cannot_change(run)]


def on_offer(store: Store, plan: Plan, design: Design | None = None) -> list[AnyRun]:
    """Find the finished runs that could stand in for those that the study lacks.

    For each, it is the first that finished, whatever its result or review. One that its player quit
    has finished, or quitting a bad start would earn another try. An imported run is never taken,
    since nothing shows who played it.
    """
    held = store.all_runs(plan.id)
    places = (design or plan.design).places - {run.place for run in held}
    models = {model_key(player) for player, _, _ in places}
    by_model = defaultdict[object, list[AnyRun]](list)
    for run in _own_runs(store, plan):
        if model_key(run.player) in models:
            by_model[model_key(run.player)].append(run)
    first: dict[object, AnyRun] = {}
    for model, runs in by_model.items():
        current = _since_last_played_again(store, runs, as_one=bool(plan.fields.test))
        ended = [run for run in current if run.place in places and has_ended(run)]
        # Never two reported models: the study's own, or else the latest.
        own = [run for run in held if model_key(run.player) == model]
        reported = reported_models(own) or reported_models(ended[-1:])
        for run in ended:
            if run.answered_by == reported and len(reported) <= 1:
                other = first.setdefault(run.place, run)
                if other is not run and _ended_at(store, run) < _ended_at(store, other):
                    first[run.place] = run
    return sorted(first.values(), key=lambda run: run.id)


def _own_runs(store: Store, plan: Plan) -> list[AnyRun]:
    """List the runs that were played here, and not imported.

    For a standard test, only those on its seeds and under its player's name: two names are two
    players.
    """
    runs = [run for run in store.all_runs() if not run.recording]
    if not plan.fields.test:
        return runs
    name_in = cache(lambda study: study and first_players_name(store.studies.get(study).frozen))
    name = plan.fields.players[0].get("name")
    seeds = {job.seed for job in plan.design.jobs}
    return [run for run in runs if run.seed in seeds and (name_in(run.study) or None) == name]


def _since_last_played_again(store: Store, runs: Sequence[AnyRun], as_one: bool) -> list[AnyRun]:
    """Leave out the runs from before a study last played their group again, as after a change.

    A standard test's groups count `as_one`.
    """

    def group_of(run: AnyRun) -> object:
        return as_one or run.place[:2]

    began = cache(lambda study: store.studies.get(study).created_at)
    finished = set[object]()
    since = dict[object, str]()
    for run in runs:
        if run.study and run.place in finished and not run.never_answered:
            since[group_of(run)] = max(since.get(group_of(run), ""), began(run.study))
        if run.status == "complete" or run.was_quit:
            finished.add(run.place)
    return [run for run in runs if run.created_at >= since.get(group_of(run), "")]


def _ended_at(store: Store, run: AnyRun) -> str:
    """Return the time of the call for the run's last move, or else of the run's creation."""
    return max(
        (call.at for call in store.calls_for_round(run.id, run.rounds)), default=run.created_at
    )


def _to_buy(store: Store, plan: Plan) -> set[object]:
    """Find the places of the models' runs that the study would begin; none if it adopts nothing."""
    if reuse_of(store, plan) == "nothing":
        return set()
    held = {run.place for run in (*store.all_runs(plan.id), *on_offer(store, plan))}
    return {place for place in plan.design.places - held if place[0].server}


def half_played(store: Store, plan: Plan) -> list[AnyRun]:
    """List the unfinished runs from elsewhere whose calls the study would make again."""
    places = _to_buy(store, plan)
    unfinished = (run for run in _own_runs(store, plan) if run.status != "complete")
    return [run for run in unfinished if run.place in places and run.calls]


def refuse_to_race(store: Store, plan: Plan) -> None:
    """Raises if another study is about to pay for the same runs."""
    places = _to_buy(store, plan)
    for other in map(store.studies.get, store.studies.ids()):
        if other.active and other.id != plan.id and places & thaw(other.frozen).design.places:
            raise InputError(
                f"Study {other.id} is playing some of the same runs, so they would be paid for "
                "twice. Let it finish first, and this study can reuse them."
            )


def left_to_play(design: Design, reused: Iterable[AnyRun]) -> RunCounts:
    """How many runs each player has on each set-up, beyond those that are reused."""
    return design.run_counts - Counter(run.place[:2] for run in reused)


def adopt(store: Store, plan: Plan) -> None:
    """Record that the plan's study adopts every run that it can, in one transaction."""
    with store.db.transaction():  # so that an outside agent cannot begin one of them meanwhile
        runs = reusable(store, plan)
        for run, adoption in zip(runs, adoptions_of(store, plan, runs), strict=True):
            store.studies.adopt(run.id, adoption)


def adoptions_of(store: Store, plan: Plan, runs: Iterable[AnyRun]) -> Iterator[Adoption]:
    """Yield the record of adoption that the plan's study has, or would have, for each run."""
    plan_of = cache(lambda study: study and thaw(store.studies.get(study).frozen))
    plan = replace(plan, registered_as=plan.id)  # or its id would be worked out for every run
    known = plan.id in store.studies.ids()
    frozen_at = store.studies.get(plan.id).created_at if known else now()
    was_foreseen = cache(lambda study: foresees(store, plan_of(study), plan))
    for run in runs:
        yield Adoption(
            plan.id, run.study, run.created_at < frozen_at and not was_foreseen(run.study)
        )


def seen_before(store: Store, plan: Plan) -> list[int]:
    """The indices of a new plan's groups that play seeds again whose results have been seen.

    With nothing said of a change, that is as much a second look as adopting them would be.
    """
    runs = on_offer(store, plan) if reuse_of(store, plan) == "comparators" else []
    terms = zip(runs, adoptions_of(store, plan, runs), strict=True)
    seen = {
        run.place[:2] for run, adoption in terms if adoption.second_look and not cannot_change(run)
    }
    return [at for at, group in enumerate(plan.groups) if group in seen]


def foresees(store: Store, origin: Plan | None, plan: Plan) -> bool:
    """Whether `origin`, which a run was played for, fixed this plan's seeds, looks and analysis.

    If not, adopting the run is a second look. Leaving out one of its groups or comparisons is a
    second look too, since fewer are more easily settled.
    """

    def terms(of: Plan) -> tuple[object, ...]:
        return of.seeds, of.design.looks, of.fields.primary, of.fields.analysis

    def tested(of: Plan) -> set[object]:
        rule = store.studies.get(of.id).rule if of.id in store.studies.ids() else of.rule
        return {*of.groups, *map(frozenset, pairings(of.design, RULES[rule]))}

    return bool(origin and terms(origin) == terms(plan) and tested(origin) <= tested(plan))


def as_replication(store: Store, plan: Plan) -> Plan:
    """Rename a `fresh` plan as a replication, if it is already a study that adopts runs."""
    if not plan.fields.fresh or reuse_of(store, plan) == "nothing":
        return plan
    fields = plan.fields.model_copy(update={"name": plan.fields.name[:86] + REPLICATION})
    return replace(plan, fields=fields, registered_as="", source="")


def second_looks(store: Store, plan: Plan, runs: Sequence[AnyRun]) -> set[int]:
    """The ids of those of the study's runs whose seeds had been seen before it fixed its terms."""
    adoptions = store.studies.adoptions(plan.id)
    again = [plan.groups[at] for at in store.studies.get(plan.id).seen_groups]
    adopted = {
        id_ for id_, found in adoptions.items() if found.second_look and not found.is_its_own
    }
    return {run.id for run in runs if run.id in adopted or run.place[:2] in again}


def design_after_adopting(store: Store, plan: Plan, runs: Sequence[AnyRun]) -> Design:
    """The plan's design, with the stops that its looks would make at once on these runs."""
    games = [run for run in runs if isinstance(run, Run)]
    if not (plan.design.looks and games):
        return plan.design
    terms = zip(games, adoptions_of(store, plan, games), strict=True)
    seen = {run.id for run, adoption in terms if adoption.second_look and run.study != plan.id}
    rule = plan.rule
    if plan.id in store.studies.ids():
        rule = store.studies.get(plan.id).rule
        seen |= second_looks(store, plan, games)
    result = judge_looks(store, plan.design, RULES[rule], games, seen)
    return replace(plan.design, stops=result.stops)
