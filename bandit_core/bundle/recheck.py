"""Playing a logged run again from its raw answers, through the code that played it live."""

import json
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from bandit_core.bundle.mismatch import Mismatch, expect
from bandit_core.errors import InputError
from bandit_core.models.client import wire_of
from bandit_core.models.dialect import GLIMPSE, Dialect, is_dialect
from bandit_core.models.exchange import UNREADABLE
from bandit_core.models.messages import Call, Ending, Request
from bandit_core.models.sent import whole
from bandit_core.play.session import Session
from bandit_core.players.player import instructions
from bandit_core.prompts.judges import JUDGES, said_by
from bandit_core.settings import Json
from bandit_core.worlds.playable import Move


class _EndOfTheLog(Exception):
    """Raised when the player asks for a call and the log has no more."""


def recheck(session: Session, calls: Sequence[Call], moves: Sequence[Move]) -> None:
    """Replay a run's logged calls, and raise Mismatch if they do not give its logged moves.

    Each turn is committed to the session once it agrees with the log.
    """
    run = session.run
    player = run.player
    where = f"Run {run.uid} (seed {run.seed})"
    expect(where, "system prompt", run.system_prompt, instructions(player, run.setup))
    log = LoggedRun(where, session, calls, moves)
    take_turn = player.replay(run.setup, session, log)
    with suppress(_EndOfTheLog):
        while not session.over and (session.played < len(moves) or log.left):
            if call := take_turn():
                log.compare(call)
            if session.played > len(moves):
                break
            _compare_moves(where, session, moves)
            session.commit(call)
    expect(where, "number of moves", len(moves), session.played)
    expect(where, "number of calls", len(calls), len(calls) - len(log.left))


def _compare_moves(where: str, session: Session, moves: Sequence[Move]) -> None:
    """Raise Mismatch unless the session's uncommitted moves equal the logged ones."""
    for move in session.uncommitted:
        for name, value in vars(move).items():
            expect(
                f"{where}, round {move.round}", name, getattr(moves[move.round - 1], name), value
            )


class LoggedRun:
    """A stand-in for a player's server and sandbox, which answers from a run's log.

    A stranger's code is never run: its output is taken from the log too.
    """

    def __init__(
        self, run_name: str, session: Session, calls: Sequence[Call], moves: Sequence[Move]
    ) -> None:
        self._run_name = run_name
        self._session = session
        self._run = session.run
        self._moves = moves
        self.system = self._run.system_prompt
        self.left = deque(enumerate(calls, start=1))
        self._body: Json = {}

    def earlier(self) -> tuple[Call, ...]:
        """The calls to resume from: none, since a replay starts at the beginning."""
        return ()

    def ask(self, request: Request) -> Call:
        """Return the next scored call, to be judged anew, checking and committing any before it."""
        searching = False
        while True:
            call = self._next(request)
            if call.is_an_answer:
                return self._unjudged(call)
            # Or an unwelcome answer could be passed off as a fault or a trial, and asked again.
            if call.outcome == "trial" and Dialect.read(call.dialect).cap == GLIMPSE:
                expect(self._where, "round of a trial of thinking", call.round, 1)
            elif call.outcome == "trial":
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

    def run_code(self, sandbox: str, code: str) -> tuple[str, bool]:
        """Return the next logged output and whether that code failed, without running anything."""
        return next(self._outputs, ("", True))

    def next_arm(self) -> int:
        """The arm that the log has for the coming round."""
        played = self._session.played
        where = f"{self._run_name}, round {played + 1}"
        if played == len(self._moves):
            raise Mismatch(f"{where}: the log has a call for it, and no move.")
        if (arm := self._moves[played].arm) not in range(self._run.setup.arms):
            raise Mismatch(f"{where}: there is no arm {arm}.")
        return arm

    def next_request(self) -> Call:
        """Take the next call from the log, numbered for the coming round."""
        if not self.left:
            raise _EndOfTheLog
        number, self._logged = self.left.popleft()
        self._where = f"{self._run_name}, call {number}"
        return replace(self._logged, number=number, round=self._session.played + 1)

    def compare(self, call: Call) -> None:
        """Raise Mismatch unless the call equals the one last taken from the log."""
        for name, value in vars(call).items():
            expect(self._where, name, getattr(self._logged, name), value)

    def _next(self, request: Request) -> Call:
        """Take the next logged call, checking its date, judge, dialect and prompt."""
        logged = self.next_request()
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
        return replace(logged, conversation=request.conversation)

    def _check_sent(self, sent: str, request: Request) -> None:
        """Raise Mismatch unless the recorded request holds the system prompt and the prompt.

        The rest of a request is its provider's business, and is not checked.
        """
        with suppress(*UNREADABLE):
            self._body = whole(self._body, sent)
            body = json.dumps(self._body)
            if all(json.dumps(text)[1:-1] in body for text in (request.system, request.prompt)):
                return
        raise Mismatch(f"{self._where}: the request that it records does not hold its prompt.")

    def _unjudged(self, call: Call) -> Call:
        """The call as its server answered it, ready to be judged again."""
        if call.ending not in get_args(Ending):
            raise Mismatch(
                f"{self._where}: the ending {call.ending[:40]!r} is not one that a reply can have."
            )
        if not call.conversation:
            return replace(call, tool_uses=(), error="")
        assert self._run.player.server, "only a player with a server asks"
        wire = wire_of(self._run.player.server)
        try:
            answer, uses = wire.unpack(json.loads(call.native))
        except UNREADABLE:
            raise Mismatch(
                f"{self._where}: the raw answer is not in the provider's form."
            ) from None
        return replace(call, answer=answer, tool_uses=uses, arm=None, reason="", error="")
