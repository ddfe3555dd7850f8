"""Playing a logged run again from its raw answers, through the code that played it live."""

import json
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from bandit_core.bundle.mismatch import Mismatch, expect
from bandit_core.errors import InputError
from bandit_core.models.client import provider_of
from bandit_core.models.dialect import is_dialect
from bandit_core.models.exchange import UNREADABLE
from bandit_core.models.messages import Call, Ending, Request
from bandit_core.models.sent import whole
from bandit_core.play.session import Session
from bandit_core.players.player import TakeTurn
from bandit_core.prompts.judges import JUDGES, said_by
from bandit_core.settings import Json
from bandit_core.worlds.playable import Move


class _EndOfTheLog(Exception):
    pass


def recheck(session: Session, calls: Sequence[Call], moves: Sequence[Move]) -> None:
    """Each turn is committed once it agrees with the log."""
    run, player = session.run, session.run.player
    where = f"Run {run.uid} (seed {run.seed})"
    expect(where, "system prompt", run.system_prompt, player.instructions(run.setup))
    if player.outside:
        _recheck_outside(where, session, calls, moves)
        return
    caller = LoggedCaller(where, session, calls)
    if player.unattended:
        take_turn = player.join(run.setup, session, caller)
    else:
        take_turn = _as_logged(where, session, moves)
    with suppress(_EndOfTheLog):
        while not session.over and (session.played < len(moves) or (caller.left and player.server)):
            if call := take_turn():
                caller.compare(call)
            if session.played > len(moves):
                break
            _compare_moves(where, session, moves)
            session.commit(call)
    expect(where, "number of moves", len(moves), session.played)
    expect(where, "number of calls", len(calls), len(calls) - len(caller.left))


def _compare_moves(where: str, session: Session, moves: Sequence[Move]) -> None:
    for move in session.uncommitted:
        for name, value in vars(move).items():
            expect(
                f"{where}, round {move.round}", name, getattr(moves[move.round - 1], name), value
            )


def _recheck_outside(
    where: str, session: Session, calls: Sequence[Call], moves: Sequence[Move]
) -> None:
    """Its choices follow from nothing that is logged, but each must have its request."""
    pulled = [call.arm for call in calls if call.outcome != "bad_arm"]
    expect(
        where, "list of pulls", pulled, [move.arm for move in moves][: session.run.setup.horizon]
    )
    take_turn = _as_logged(where, session, moves)
    for number, call in enumerate(calls, start=1):
        outcome = "bad_arm" if call.arm is None else "pulled"
        logged, found = (
            (call.number, call.round, call.outcome),
            (number, session.played + 1, outcome),
        )
        expect(f"{where}, call {number}", "place and outcome", logged, found)
        if call.arm is not None:
            take_turn()
        _compare_moves(where, session, moves)
        session.commit(call)
    expect(where, "number of moves", len(moves), session.played)


def _as_logged(where: str, session: Session, moves: Sequence[Move]) -> TakeTurn:
    """A person's choices follow from nothing, but their rewards do."""

    def take_turn() -> None:
        if (arm := moves[session.played].arm) not in range(session.run.setup.arms):
            raise Mismatch(f"{where}, round {session.played + 1}: there is no arm {arm}.")
        session.pull(arm)

    return take_turn


class LoggedCaller:
    """Answers from the log. A stranger's code is never run: its output is taken from there too."""

    def __init__(self, run_name: str, session: Session, calls: Sequence[Call]) -> None:
        self._run_name, self._session, self._run = run_name, session, session.run
        self.system = self._run.system_prompt
        self.left = deque(enumerate(calls, start=1))
        self._body: Json = {}

    def earlier(self) -> tuple[Call, ...]:
        return ()

    def ask(self, request: Request) -> Call:
        searching = False
        while self.left:
            call = self._next(request)
            if call.scored:
                return self._unjudged(call)
            # Or an unwelcome answer could be passed off as a fault or a trial, and asked again.
            if call.outcome == "trial":
                begun = call.error or not (call.conversation or said_by(call.judge, call.answer))
                expect(
                    self._where, "cause for a trial", True, searching := searching or bool(begun)
                )
                expect(self._where, "judge of a trial", call.judge, max(call.judge, 2))
            else:
                expect(self._where, "presence of an error", bool(call.error), True)
                if not call.conversation:  # there, a broken sandbox can fail an answered call
                    call = replace(call, answer="", ending="", arm=None, reason="")
            self.compare(call)
            self._session.commit(call)
        raise _EndOfTheLog

    def run_code(self, sandbox: str, code: str) -> tuple[str, bool]:
        return next(self._outputs, ("", True))

    def compare(self, call: Call) -> None:
        for name, value in vars(call).items():
            expect(self._where, name, getattr(self._logged, name), value)

    def _next(self, request: Request) -> Call:
        number, logged = self.left.popleft()
        self._logged, self._where = logged, f"{self._run_name}, call {number}"
        ran = (use for use in logged.tool_uses if use.ran_code)
        self._outputs = ((use.result, use.outcome == "code_failed") for use in ran)
        if not self._run.created_at <= logged.at:
            raise Mismatch(f"{self._where}: it is dated before its run began.")
        if logged.judge not in JUDGES:
            raise InputError(
                f"{self._where}: it names judge {logged.judge}, which this version lacks. Upgrade "
                "LLM Bandit to open it."
            )
        if not is_dialect(logged.dialect):
            raise Mismatch(f"{self._where}: it names a dialect that this version lacks.")
        expect(self._where, "prompt", logged.prompt, request.prompt)
        if logged.sent:
            self._check_sent(logged.sent, request)
        round_ = self._session.played + 1
        return replace(logged, number=number, round=round_, conversation=request.conversation)

    def _check_sent(self, sent: str, request: Request) -> None:
        """Only for the prompt: the rest of a request is its provider's business."""
        with suppress(*UNREADABLE):
            self._body = whole(self._body, sent)
            body = json.dumps(self._body)
            if all(json.dumps(text)[1:-1] in body for text in (request.system, request.prompt)):
                return
        raise Mismatch(f"{self._where}: the request that it records does not hold its prompt.")

    def _unjudged(self, call: Call) -> Call:
        if call.ending not in get_args(Ending):
            raise Mismatch(
                f"{self._where}: the ending {call.ending[:40]!r} is not one that a reply can have."
            )
        if not call.conversation:
            return replace(call, tool_uses=(), error="")
        assert self._run.player.server, "only a player with a server asks"
        provider = provider_of(self._run.player.server)
        try:
            answer, uses = provider.unpack(json.loads(call.native))
        except UNREADABLE:
            raise Mismatch(
                f"{self._where}: the raw answer is not in the provider's form."
            ) from None
        return replace(call, answer=answer, tool_uses=uses, arm=None, reason="", error="")
