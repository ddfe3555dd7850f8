"""A study takes over the runs that the store already holds, so that none is paid for twice."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from functools import cache

from bandit_core.analysis.verdicts.compare import has_ended
from bandit_core.analysis.verdicts.design import Design, RunCounts
from bandit_core.analysis.verdicts.planned import pairings
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.errors import InputError
from bandit_core.models.messages import now
from bandit_core.store import Store
from bandit_core.store.records import Adoption, AnyRun
from bandit_core.studies.plan import Plan, thaw

REPLICATION = " (replication)"  # after a name


def first_finished(store: Store, places: Container[object]) -> list[AnyRun]:
    """One run for each of these players, set-ups and seeds, whatever its result or its review.

    One that its player quit has finished, or quitting a bad start would earn another try. An
    imported run is never taken, since nothing shows who played it.
    """
    first: dict[object, AnyRun] = {}
    for run in store.all_runs():
        if run.place in places and not run.recording and has_ended(run):
            other = first.setdefault(run.place, run)
            if other is not run and _ended_at(store, run) < _ended_at(store, other):
                first[run.place] = run
    return list(first.values())


def _ended_at(store: Store, run: AnyRun) -> str:
    return max((it.at for it in store.calls_for_round(run.id, run.rounds)), default=run.created_at)


def adopts(store: Store, plan: Plan) -> bool:
    """A study keeps the choice that it began with."""
    known = plan.id in store.studies.ids()
    return store.studies.get(plan.id).adopts if known else not plan.fields.fresh


def reusable(store: Store, plan: Plan, design: Design | None = None) -> list[AnyRun]:
    """The runs that the plan's study has adopted, or would: for its design, or for another."""
    places, adopted = (design or plan.design).places, store.studies.adoptions(plan.id)
    held = {run.place: run for run in store.all_runs(plan.id)}
    offered = first_finished(store, places - held.keys()) if adopts(store, plan) else []
    return [it for it in held.values() if it.id in adopted and it.place in places] + offered


def _to_buy(store: Store, plan: Plan) -> set[object]:
    """The places of the models' runs that it would begin, unless it is to play them all afresh."""
    held = {run.place for run in (*store.all_runs(plan.id), *reusable(store, plan))}
    return {it for it in plan.design.places - held if it[0].server and adopts(store, plan)}


def half_played(store: Store, plan: Plan) -> list[AnyRun]:
    """Unfinished runs from elsewhere, whose calls it would make again."""
    places = _to_buy(store, plan)
    return [it for it in store.all_runs() if it.place in places and it.calls and not it.recording]


def refuse_to_race(store: Store, plan: Plan) -> None:
    """Raises if another study is about to pay for the same runs."""
    places = _to_buy(store, plan)
    for other in map(store.studies.get, store.studies.ids()):
        if other.active and other.id != plan.id and places & thaw(other.frozen).design.places:
            raise InputError(
                f"Study {other.id} is playing some of the same runs, so they would be paid for "
                "twice. Let it finish first, and this study will adopt them."
            )


def left_to_play(design: Design, reused: Iterable[AnyRun]) -> RunCounts:
    """How many runs each player has on each set-up, beyond those that are reused."""
    return design.run_counts - Counter(it.place[:2] for it in reused)


def adopt(store: Store, plan: Plan) -> None:
    """The plan's study takes every run that it can, or none."""
    with store.db.transaction():  # so that an outside agent cannot begin one of them meanwhile
        runs = reusable(store, plan)
        for run, adoption in zip(runs, adoptions_of(store, plan, runs), strict=True):
            store.studies.adopt(run.id, adoption)


def adoptions_of(store: Store, plan: Plan, runs: Iterable[AnyRun]) -> Iterator[Adoption]:
    """On what terms the plan's study holds each of these runs, or would."""
    plan_of = cache(lambda study: study and thaw(store.studies.get(study).frozen))
    plan = replace(plan, registered_as=plan.id)  # or its id would be worked out for every run
    known = plan.id in store.studies.ids()
    frozen_at = store.studies.get(plan.id).created_at if known else now()
    for run in runs:
        yield Adoption(
            plan.id, run.study, is_second_look(store, run, plan_of(run.study), plan, frozen_at)
        )


def is_second_look(
    store: Store, run: AnyRun, origin: Plan | None, plan: Plan, frozen_at: str
) -> bool:
    """Whether the run was played before its seeds, looks, primary and analysis were fixed.

    `origin` is the plan that it was played for, which may have fixed the same ones. Leaving out
    one of its groups or comparisons is a second look too, since fewer are more easily settled.
    """

    def terms(of: Plan) -> tuple[object, ...]:
        return of.seeds, of.design.looks, of.fields.primary, of.fields.analysis

    def tested(of: Plan) -> set[object]:
        rule = store.studies.get(of.id).rule if of.id in store.studies.ids() else of.rule
        return {*of.groups, *map(frozenset, pairings(of.design, RULES[rule]))}

    foreseen = origin and terms(origin) == terms(plan) and tested(origin) <= tested(plan)
    return run.created_at < frozen_at and not foreseen


def as_replication(store: Store, plan: Plan) -> Plan:
    """A fresh plan needs another name where it is already a study that adopts."""
    if not (plan.fields.fresh and adopts(store, plan)):
        return plan
    fields = plan.fields.model_copy(update={"name": plan.fields.name[:86] + REPLICATION})
    return replace(plan, fields=fields, registered_as="", source="")
