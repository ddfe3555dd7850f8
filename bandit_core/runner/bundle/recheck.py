"""Playing a logged run again from its raw answers, through the code that played it live."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import isclose
from typing import get_args

from bandit_core.models.client import provider_of
from bandit_core.models.exchange import UNREADABLE
from bandit_core.models.messages import Call, Ending
from bandit_core.runner.bundle.read import Mismatch
from bandit_core.runner.players import model_play, system_prompt
from bandit_core.runner.replay import replay
from bandit_core.runner.turns import comparator_moves
from bandit_core.store.records import Run
from bandit_core.worlds.game import Move

TOLERANCE = 1e-9  # a sine's last bits vary between machines


def expect(where: str, what: str, logged: object, found: object) -> None:
    if logged == found:
        return
    if (
        isinstance(logged, float)
        and isinstance(found, float)
        and isclose(logged, found, abs_tol=TOLERANCE)
    ):
        return
    one, other = repr(logged), repr(found)
    first = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
    start = max(0, first - 40)
    raise Mismatch(
        f"{where}: the {what} is {one[start : start + 120]} in the bundle, but works out as "
        f"{other[start : start + 120]}."
    )


def recheck(run: Run, calls: Sequence[Call], moves: Sequence[Move]) -> None:
    where = f"Run {run.uid} (seed {run.seed})"
    if run.player.is_model:
        expect(where, "system prompt", run.system_prompt, system_prompt(run.setup, run.player))
        found = list(_model_moves(where, run, calls))
    elif run.player.provider == "person":
        expect(where, "number of calls", len(calls), 0)
        game, possible = replay(run), range(run.setup.arms)
        found = [game.move(it.arm) for it in moves[: run.setup.horizon] if it.arm in possible]
    else:
        expect(where, "number of calls", len(calls), 0)
        found = list(islice(comparator_moves(run), len(moves)))
    for logged, move in zip(moves, found, strict=False):
        for name, value in vars(move).items():
            expect(f"{where}, round {move.round}", name, getattr(logged, name), value)
    expect(where, "number of moves", len(moves), len(found))


def _model_moves(run_name: str, run: Run, calls: Sequence[Call]) -> Iterator[Move]:
    # A stranger's code is never run: the sandbox's output is taken from the log.
    uses = (use for call in calls for use in call.tool_uses if call.outcome != "failed")
    outputs = ((use.result, use.outcome == "code_failed") for use in uses if use.ran_code)
    game, play = replay(run), model_play(run, lambda code: next(outputs, ("", True)))
    for number, logged in enumerate(calls, start=1):
        where = f"{run_name}, call {number}"
        if not run.created_at <= logged.at:
            raise Mismatch(f"{where}: it is dated before its run began.")
        if game.over:
            raise Mismatch(f"{where}: the episode was over before this call.")
        request = play.request(game)
        call = replace(logged, number=number, round=game.played + 1)
        call = replace(call, prompt=request.prompt, conversation=request.conversation)
        if logged.outcome == "failed":
            # Or an unwelcome answer could be passed off as a fault, and asked again.
            expect(where, "presence of an error", bool(logged.error), True)
            if not logged.conversation:  # there, a broken sandbox can fail an answered call
                call = replace(call, answer="", ending="", arm=None, reason="")
        else:
            call, moves = play.settle(_unjudged(where, run, call), game)
            yield from moves
        for name, value in vars(call).items():
            expect(where, name, getattr(logged, name), value)


def _unjudged(where: str, run: Run, call: Call) -> Call:
    if call.ending not in get_args(Ending):
        raise Mismatch(
            f"{where}: the ending {call.ending[:40]!r} is not one that a reply can have."
        )
    if not call.conversation:
        return replace(call, tool_uses=(), error="")
    try:
        answer, uses = provider_of(run.player).unpack(json.loads(call.native))
    except UNREADABLE:
        raise Mismatch(f"{where}: the raw answer is not in the provider's form.") from None
    return replace(call, answer=answer, tool_uses=uses, arm=None, reason="", error="")
