"""Testing a player on a set-up, in a throwaway store: its first turns, and its hardest requests."""

from contextlib import closing
from dataclasses import dataclass, replace

from bandit_core.errors import BanditError
from bandit_core.models.dialect import Dialect
from bandit_core.models.faults import Fault
from bandit_core.models.messages import Call, Request
from bandit_core.play.calling.caller import LiveCaller, Trial
from bandit_core.play.session import Session
from bandit_core.play.start import create_run
from bandit_core.play.turns import turns
from bandit_core.play.waste import is_wasted, likely_cause
from bandit_core.players.player import Player
from bandit_core.store import Store
from bandit_core.worlds.playable import Playable

TIMEOUT_S = 60
MOST_ANSWERS, MOST_FAILURES = 4, 3


@dataclass(frozen=True)
class Checked:
    """The result of a connection test: any problems, the dialect found, and the calls made."""

    problems: list[str]
    dialect: Dialect
    calls: list[Call]
    rounds: int  # that its scored calls played
    tokens_a_minute: int = 0  # the account's limit, where that lowered the token cap

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def spent_usd(self) -> float | None:
        """What the test cost, or None if the cost of any call is unknown."""
        return _total(self.calls)

    @property
    def seconds_a_round(self) -> float | None:
        seconds = sum(call.latency_s for call in self.calls if call.is_an_answer)
        return seconds / self.rounds if self.rounds else None

    @property
    def usd_a_round(self) -> float | None:
        total = _total([call for call in self.calls if call.is_an_answer])
        return total / self.rounds if self.rounds and total is not None else None


def _total(calls: list[Call]) -> float | None:
    """The calls' total cost in dollars, or None if any one's is unknown."""
    costs = [call.cost_usd for call in calls if call.cost_usd is not None]
    return sum(costs) if len(costs) == len(calls) else None


def check(
    store: Store, setup: Playable, player: Player, key: str, cap_usd: float | None = None
) -> Checked:
    """Test the player by playing its first turns and sending its hardest requests.

    It searches for the dialect afresh. What it learns, and its calls, are kept in `store`.
    """
    player = player.on(setup)
    with store.db.transaction():  # which fails if its calls could not be logged
        store.db.require_room()
    with Store.temporary() as scratch:
        try:
            player.check_ready(setup, key)
        except BanditError as error:
            return Checked([str(error)], Dialect(), [], 0)
        run_id = create_run(scratch, setup, player, setup.seeds[0], key, cap_usd)
        if player.server:
            scratch.servers.raise_markup(player.server, store.servers.markup(player.server))
        try:
            problem = _first_turns(scratch, run_id, key) or _later_requests(scratch, run_id, key)
        finally:
            dialect = _keep(store, scratch, player, run_id)
        rounds = scratch.any_run(run_id).rounds
        limit = scratch.servers.tokens_a_minute(player.server) if player.server else 0
        problems = [problem] if problem else []
        return Checked(problems, dialect, scratch.calls_of(run_id), rounds, limit)


def _first_turns(scratch: Store, run_id: int, key: str) -> str:
    """Play the run's first turns, and return the problem met, or "".

    A conversation takes two answers, so that its history is sent back to the server.
    """
    answers = list[Call]()
    failures = 0
    try:
        with closing(turns(scratch, run_id, key, TIMEOUT_S)) as played:
            for turn in played:
                turn.commit()
                if not turn.call:
                    break
                if fault := turn.fault:
                    failures += 1
                    if turn.call.latency_s >= TIMEOUT_S:
                        return f"{fault} A run waits longer than this test, so it may still play."
                    if fault.retry_after != 0 or failures == MOST_FAILURES:
                        return str(fault)
                elif turn.call.is_an_answer:
                    answers.append(turn.call)
                    if not all(map(is_wasted, answers)):
                        if len(answers) > bool(turn.call.conversation):
                            break
                    elif len(answers) == MOST_ANSWERS or turn.last:
                        return f"Its {len(answers)} answers were invalid. {likely_cause(answers)}"
    except BanditError as error:
        return str(error)
    return ""


def _later_requests(scratch: Store, run_id: int, key: str) -> str:
    """Send the requests that a run would reach only later, and return the problem met, or ""."""
    run = scratch.any_run(run_id)
    server = run.player.server
    if not (server and (requests := server.hardest_requests(run.setup, scratch.calls_of(run_id)))):
        return ""
    caller = LiveCaller(scratch, Session(scratch, run), server, key, timeout_s=None)
    try:
        with closing(caller):
            for request in requests:
                _try(caller, request)
    except BanditError as error:
        return str(error)
    return ""


def _try(caller: LiveCaller, request: Request) -> None:
    """Send the request, and raise unless the server takes it in some dialect.

    What the model answers is not judged.
    """
    failures = 0
    while True:
        try:
            caller.commit(replace(caller.ask(request), outcome="trial"))
            return
        except Trial:
            caller.commit(caller.call)
        except Fault as fault:
            caller.commit(caller.call)
            if fault.retry_after != 0 or (failures := failures + 1) == MOST_FAILURES:
                raise


def _keep(store: Store, scratch: Store, player: Player, run_id: int) -> Dialect:
    """Copy the test's calls and what it learnt of the server to `store`. Return the dialect."""
    if not (server := player.server):
        return Dialect()
    dialect = scratch.servers.dialect(server)
    with store.db.transaction():
        store.servers.add_check(player.label, scratch.calls_of(run_id))
        store.servers.raise_markup(server, scratch.servers.markup(server))
        store.servers.set_tokens_a_minute(server, scratch.servers.tokens_a_minute(server))
        if dialect:
            store.servers.set_dialect(server, dialect)
    return dialect or Dialect()
