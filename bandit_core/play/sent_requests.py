"""Recovering the request that was sent for a stored call."""

from dataclasses import replace
from functools import reduce

from bandit_core.errors import InputError
from bandit_core.models.client import wire_of
from bandit_core.models.dialect import Dialect
from bandit_core.models.messages import Call
from bandit_core.models.sent import whole
from bandit_core.play.replay import require_its_episode
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import AnyRun


def request_body(store: Store, run: AnyRun, number: int) -> Json:
    """The JSON body that was sent for the run's call `number`, counting from 1."""
    calls = store.calls_of(run.id) if run.player.server else []
    if not 1 <= number <= len(calls):
        raise InputError(f"Run {run.id} made {len(calls)} calls, so it has no call {number}.")
    if not calls[number - 1].sent:
        return _rebuilt(store, run, calls[: number - 1], calls[number - 1].round)
    return reduce(whole, (call.sent for call in calls[:number] if call.sent), Json())


def _rebuilt(store: Store, run: AnyRun, earlier: list[Call], round_: int) -> Json:
    """Write again, by the run's prompt version, a request from before they were recorded."""
    require_its_episode(run)
    rounds = run.setup.start(run.seed, run.player.shuffled, run.player.naming)
    server = run.player.server
    for move in store.moves(run.id)[: round_ - 1]:
        rounds.move(move.arm)
    assert server, "a run with calls has one"
    request = server.request(run.setup, run.system_prompt, rounds.observe(), earlier)
    request = replace(request, dialect=Dialect(history="unrecorded"))
    body: Json = wire_of(server).write(server, request)
    return body
