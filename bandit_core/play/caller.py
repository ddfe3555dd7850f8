"""A live run's way to its model and its sandbox, inside its cap."""

from collections.abc import Iterator
from contextlib import suppress

from bandit_core.agent.sandbox import run_code
from bandit_core.errors import StoreError
from bandit_core.models.client import Client
from bandit_core.models.messages import Call, Request
from bandit_core.play.caps import AtTheCap
from bandit_core.play.session import Session
from bandit_core.store import CallFilter, Store


class LiveCaller:
    """It holds what a turn has used until that is committed with the turn."""

    def __init__(self, store: Store, session: Session, key: str) -> None:
        self._store, self._session, self._run = store, session, session.run
        server = self._run.player.server
        self._client = Client(server, key) if server else None
        self._files = self._stored_files = store.files(self._run.id)
        self._reserved = 0.0
        self.system = self._run.system_prompt
        self.call: Call | None = None  # this turn's, as it came back

    def earlier(self) -> Iterator[Call]:
        return (call for _, call in self._store.calls(CallFilter([self._run.id])))

    def ask(self, request: Request) -> Call:
        assert self._client, "only a player with a server asks"
        self._store.db.require_room()
        if self._run.budget is not None:
            self._reserved = self._client.most_usd(request) or 0.0
            if not self._store.budgets.reserve(self._run.budget, self._reserved):
                raise AtTheCap
        self.call, fault = self._client.call(request, self._session.played + 1, self._abandoned)
        if fault:
            raise fault
        return self.call

    def _abandoned(self) -> bool:
        with suppress(StoreError):  # which is no reason to drop a paid call
            return self._store.command(self._run.id) == "abandon"
        return False

    def run_code(self, sandbox: str, code: str) -> tuple[str, bool]:
        outcome = run_code(sandbox, code, self._files)
        self._files = outcome.files
        return outcome.output, outcome.failed

    def roll_back(self) -> None:
        self._files = self._stored_files

    def commit(self, call: Call | None) -> None:
        def also() -> None:
            if self._files != self._stored_files:
                self._store.set_files(self._run.id, self._files)
            # A call of unknown cost keeps its whole reservation.
            if call and call.cost_usd is not None and self._run.budget is not None:
                self._store.budgets.release(self._run.id, self._reserved - call.cost_usd)

        self._session.commit(call, also)
        self._stored_files, self.call = self._files, None

    def close(self) -> None:
        if self._client:
            self._client.close()
