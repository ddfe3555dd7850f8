"""Estimating a run's calls and cost, from the player's earlier runs or else from its prompt."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from bandit_core.models.prices import Estimate, cost_usd, with_a_price
from bandit_core.players.player import Player, ServedModel, set_fields
from bandit_core.store import Store
from bandit_core.store.records import AnyRun
from bandit_core.worlds.playable import Playable

MOST_RUNS = 40  # the newest, since a model may change behind its name


def estimate(
    store: Store, player: Player, setup: Playable, among: Sequence[AnyRun] | None = None
) -> Estimate:
    """The calls and cost of one run, going by the player's runs in the store, or `among` these."""
    if not (server := player.server):
        return Estimate(0, 0, 0)
    runs = _runs_to_go_by(player, setup, store.all_runs() if among is None else among)
    if priced := [run for run in runs if run.cost_usd is not None]:
        return _measured(server, setup, priced, sum(run.cost_usd or 0 for run in priced))
    return _measured(server, setup, runs, None)


def estimate_for_a_cap(
    store: Store, player: Player, setup: Playable, among: Sequence[AnyRun] | None = None
) -> float:
    """One run's likely cost in dollars, taking an unknown price to be a high one."""
    if (likely_usd := estimate(store, player, setup, among).likely_usd) is not None:
        return likely_usd
    runs = _runs_to_go_by(player, setup, store.all_runs() if among is None else among)
    assert player.server, "any other player is free"
    priced = with_a_price(player.server)
    counted = [run for run in runs if run.tokens]
    spent = cost_usd(priced, store.usage(counted)) if counted else None
    return _measured(priced, setup, counted or runs, spent).likely_usd or 0


def _runs_to_go_by(player: Player, setup: Playable, runs: Sequence[AnyRun]) -> list[AnyRun]:
    """The player's own runs of this set-up, or else those of others that it can be scaled from."""
    unshuffled = cache(lambda other: set_fields(other.varied({"shuffle_labels": False})))
    own = [
        run
        for run in runs
        if run.calls and not run.recording and unshuffled(run.player) == unshuffled(player)
        if run.setup.tools == setup.tools
    ]
    # An agent's context is emptier in a shorter run, and the fallback's pulls cost nothing.
    own = [run for run in own if not run.is_a_conversation or _is_whole(run, setup.horizon)]
    return ([run for run in own if run.setup == setup] or own)[-MOST_RUNS:]


def _is_whole(run: AnyRun, rounds: int) -> bool:
    return run.status == "complete" and not run.invalid and run.rounds >= rounds


def _measured(
    model: ServedModel, setup: Playable, runs: Sequence[AnyRun], spent_usd: float | None
) -> Estimate:
    """The prompt's estimate, corrected by these runs and what they cost."""
    assumed = model.estimate(setup)
    if not runs:
        return assumed
    calls = sum(run.calls for run in runs)
    if model.converses:  # only an agent chooses how many calls to make
        scale = setup.horizon / sum(run.rounds for run in runs)
        assumed = replace(assumed, calls=round(scale * calls))
    else:
        scale = assumed.calls / calls
        # Another set-up's prompts are of another length, which the assumed costs allow for.
        assumed_on = cache(model.estimate)
        theirs = sum(run.calls * assumed_on(run.setup).usd_a_call for run in runs)
        if theirs and assumed.likely_usd:
            scale = assumed.likely_usd / theirs
    if spent_usd is None:
        return assumed
    likely_usd = scale * spent_usd
    ceiling_usd = max(assumed.ceiling_usd, likely_usd) if assumed.ceiling_usd else None
    return Estimate(assumed.calls, likely_usd, ceiling_usd, from_calls=calls)
