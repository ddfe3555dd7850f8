"""Makes a live run's calls to its model and its sandbox, within its dollar cap."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bandit_core.agent.sandbox import run_code
from bandit_core.errors import StoreError
from bandit_core.models.client import Attempt, Client
from bandit_core.models.faults import Fault, address_advice
from bandit_core.models.messages import Call, Request
from bandit_core.play.calling.dialect_finder import DialectFinder
from bandit_core.play.calling.server_check import ServerCheck
from bandit_core.play.calling.thinking_trial import ThinkingTrial
from bandit_core.play.caps import Reservation
from bandit_core.play.session import Session
from bandit_core.players.player import ServedModel
from bandit_core.store import CallFilter, Store
from bandit_core.store.records import Waiting

SLOW_S = 5  # a call that takes longer is shown as waited for


class Trial(Exception):
    """The call only tested the server's dialect, so the turn is taken again."""


class NoCaller:
    """The caller of a player with no model: it makes no calls, and only commits moves."""

    system = ""
    call: Call | None = None

    def __init__(self, session: Session) -> None:
        self._session = session

    def earlier(self) -> Iterator[Call]:
        return iter(())

    def ask(self, request: Request) -> Call:
        raise AssertionError("only a player with a server asks")

    def run_code(self, sandbox: str, code: str) -> tuple[str, bool]:
        raise AssertionError("only a player with a server runs code")

    def roll_back(self) -> None:
        self._session.roll_back()

    def commit(self, call: Call | None) -> None:
        self._session.commit(call)

    def close(self) -> None:
        pass


class LiveCaller(NoCaller):
    """Calls a run's model and sandbox, and holds what a turn used until the turn is committed."""

    def __init__(
        self, store: Store, session: Session, server: ServedModel, key: str, timeout_s: float | None
    ) -> None:
        super().__init__(session)
        self._store = store
        self._run = session.run
        self._server = server
        self._client = Client(server, key, timeout_s)
        self._kept = store.servers.dialect(server)
        self._finder = DialectFinder(self._kept, self._client.body, not self._run.calls)
        self._files = self._stored_files = store.files(self._run.id)
        self._server_check = ServerCheck(store, self._run, server)
        is_new = not (self._kept or self._run.calls)
        self._thinking = ThinkingTrial(
            is_new and not (server.hosted or self._run.is_a_conversation)
        )
        self._failures = 0
        self._answered = bool(self._run.calls)
        self.system = self._run.system_prompt

    def earlier(self) -> Iterator[Call]:
        """The run's stored calls."""
        return (call for _, call in self._store.calls(CallFilter([self._run.id])))

    def ask(self, request: Request) -> Call:
        """Send the request within the run's cap, and return the answered call.

        Raises Trial if it only tested the server, and Fault if it failed. Whatever it raises,
        `call` is left as it must be logged.
        """
        self._store.db.require_room()
        request = replace(request, dialect=self._thinking.dialect or self._finder.dialect)
        self._reservation = Reservation(self._store, self._run, self._server, self._client, request)
        self._started = time.time()
        self._shown = False
        attempt = self._client.call(request, self._session.played + 1, self._poll)
        self._attempt = attempt = self._server_check.failed_if_empty(request, attempt)
        self.call = replace(attempt.call, outcome="trial")
        if self._is_trial(request, attempt):
            raise Trial
        self.call = attempt.call
        if (
            fault := self._advised(attempt.fault)
            if attempt.fault
            else self._server_check.fault_in(request, attempt)
        ):
            self._failures += 1
            self.call = replace(self.call, error=str(fault))
            if not request.conversation:  # there, a failed call has no answer but in its error
                self.call = replace(self.call, answer="", ending="")
            raise fault
        self._failures = 0
        self._answered = True
        return self.call

    def _is_trial(self, request: Request, attempt: Attempt) -> bool:
        """Pass the attempt to the search under way. Return whether it only tested the server."""
        if not self._thinking.dialect:
            return self._finder.is_trial(request, attempt)
        taken = self._thinking.takes(attempt)
        if self._thinking.schema_stops_thinking:
            self._finder.drop_the_schema()
        return taken

    def _advised(self, fault: Fault) -> Fault:
        """The fault, with a corrected address if that looks mistyped and has never answered."""
        if self._answered or fault.status not in (200, 404, 405):
            return fault
        advice = address_advice(self._server)
        return Fault(advice + str(fault)) if advice else fault

    def _poll(self) -> bool:
        """Show a slow call in flight as waited for, and return whether to abandon it."""
        with suppress(StoreError):  # which is no reason to drop a paid call
            if not self._shown and time.time() - self._started > SLOW_S:
                self._shown = True
                self._store.set_waiting(self._run.id, Waiting(self._started, self._failures + 1))
            return self._store.command(self._run.id) == "abandon"
        return False

    def run_code(self, sandbox: str, code: str) -> tuple[str, bool]:
        """Run code on the run's files. Return its output, and whether it failed."""
        outcome = run_code(sandbox, code, self._files)
        self._files = outcome.files
        return outcome.output, outcome.failed

    def roll_back(self) -> None:
        """Drop the pulls and the changes to files that are not committed."""
        super().roll_back()
        self._files = self._stored_files

    def commit(self, call: Call | None) -> None:
        """Store the call with its pulls, cost, files and what was learnt of the server."""
        proven = self._finder.proven

        def also() -> None:
            self._reservation.settle(self._attempt)
            if (fault := self._attempt.fault) and fault.tokens_a_minute:
                self._store.servers.set_tokens_a_minute(self._server, fault.tokens_a_minute)
            if self._files != self._stored_files:
                self._store.set_files(self._run.id, self._files)
            if proven and proven != self._kept:
                self._store.servers.set_dialect(self._server, proven)

        self._session.commit(call, also)
        self._stored_files = self._files
        self._kept = proven
        self.call = None

    def close(self) -> None:
        self._client.close()
